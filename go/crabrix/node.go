package crabrix

import (
	"bytes"
	"compress/gzip"
	"context"
	_ "embed"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"time"
)

// archive is a script that unpacks Crabrix into a private cache, checks each
// file's hash, and prints where it is.
//
//go:embed bridge.js.gz
var archive []byte

// grace is how long a child process gets to finish by itself.
const grace = 2 * time.Second

const installNode = "Install Node.js 20.19, or 22.12 or later, and put it first on the PATH."

// Command prepares the crabrix command line with these arguments. With none,
// it serves MCP on its standard input and output. The context bounds the
// unpacking only.
func Command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	return nodeCommand(ctx, "cli.js", args...)
}

func nodeCommand(ctx context.Context, script string, args ...string) (*exec.Cmd, error) {
	source, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, closedError("The embedded bridge is damaged: "+err.Error(), "Get the module again.", err)
	}
	var stderr tail
	unpack := exec.CommandContext(ctx, "node", "-")
	unpack.Stdin, unpack.Stderr, unpack.WaitDelay = source, &stderr, grace
	output, err := unpack.Output()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var answer struct {
		Result struct{ Node, Folder string }
		Error  *Error
	}
	if err == nil {
		err = json.Unmarshal(output, &answer)
	}
	if err != nil {
		return nil, closedError(stderr.after("Node.js could not be run: "+err.Error()+"."), installNode, err)
	}
	if answer.Error != nil {
		return nil, answer.Error
	}
	entry := filepath.Join(answer.Result.Folder, script)
	return exec.Command(answer.Result.Node, append([]string{entry}, args...)...), nil
}
