package crabrix

import (
	"context"
	"time"
)

// Self is the target that means this machine. It needs [Options.AllowRun].
const Self = "self"

// RuntimeClients lists where the room's code can run.
func (c *Client) RuntimeClients(ctx context.Context) (*RuntimeClients, error) {
	return call[RuntimeClients](ctx, c, "runtime_clients", nil)
}

// RequestRuntime asks the person at a host to allow the operations, and waits
// at most [MaxWait] for the answer. While that is pending, the same call goes
// on waiting and does not ask again.
func (c *Client) RequestRuntime(ctx context.Context, target string, operations []RuntimeOperation, wait time.Duration) (*RuntimeRequest, error) {
	input := fields{"target": target, "operations": operations, "waitMs": wait.Milliseconds()}
	return call[RuntimeRequest](ctx, c, "runtime_request", input)
}
