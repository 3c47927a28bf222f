//go:build !unix

package main

import (
	"os"
	"os/exec"
	"os/signal"
)

// become runs the command and exits as it did. It returns only on failure.
func become(cmd *exec.Cmd) error {
	// Ctrl-C reaches Node as well, which decides when to stop.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if cmd.ProcessState != nil {
		os.Exit(cmd.ProcessState.ExitCode())
	}
	return err
}
