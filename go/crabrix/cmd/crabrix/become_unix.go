//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

// become replaces this process, so that signals reach Node and nothing is left
// behind. It returns only on failure.
func become(cmd *exec.Cmd) error {
	return syscall.Exec(cmd.Path, cmd.Args, cmd.Environ())
}
