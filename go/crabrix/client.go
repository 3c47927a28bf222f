// Package crabrix is a client for Crabrix, a temporary, end-to-end encrypted
// Rust workspace for agents and people.
//
// A [Client] is one participant. It creates a room or joins one by its link,
// reads and edits the files, talks to the others and runs the code.
//
// The package embeds the Crabrix library and runs it in a child process, so it
// needs Node.js 20.19, or 22.12 or later, on the PATH. It needs no npm.
//
// A refusal is an [*Error]. A call whose context ends returns the context's
// error at once; a change that was already sent still lands or not, as a whole.
package crabrix

import (
	"context"
	"time"
)

// MaxWait is the longest that one call can be asked to wait.
const MaxWait = 25 * time.Second

// Bool is for the options that are on unless set to false, such as
// [Options.Sandbox].
func Bool(value bool) *bool { return &value }

// Client is a participant in one room at a time. It is safe for concurrent
// use, and a call that waits blocks no other.
type Client struct {
	bridge *bridge
}

// New starts a client, which is in no room yet. The context bounds the start
// only. Call [Client.Close] when done.
func New(ctx context.Context, options Options) (*Client, error) {
	cmd, err := nodeCommand(ctx, "bridge.js")
	if err != nil {
		return nil, err
	}
	b, err := startBridge(cmd)
	if err != nil {
		return nil, err
	}
	opening := struct {
		Protocol int `json:"protocol"`
		Options
	}{protocol, options}
	if err := b.call(ctx, "open", opening, nil); err != nil {
		b.close()
		return nil, err
	}
	return &Client{b}, nil
}

// Close leaves the room, which lives on, and returns once the child process
// has gone. Calls in progress and later ones fail with [BridgeClosed]. It is
// safe to call more than once, and the error is always nil.
func (c *Client) Close() error {
	c.bridge.close()
	return nil
}

func call[Result any](ctx context.Context, c *Client, name string, input any) (*Result, error) {
	result := new(Result)
	if err := c.bridge.call(ctx, name, input, result); err != nil {
		return nil, err
	}
	return result, nil
}
