package crabrix

import "context"

// Status describes the room. With Wait, it first waits for someone else to do
// something; typing counts once it pauses.
func (c *Client) Status(ctx context.Context, options StatusOptions) (*Status, error) {
	return call[Status](ctx, c, "status", options.input())
}
