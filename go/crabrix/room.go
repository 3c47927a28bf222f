package crabrix

import "context"

// Create makes a room and enters it. If that fails, the current room stays
// connected.
func (c *Client) Create(ctx context.Context, options CreateOptions) (*Created, error) {
	return call[Created](ctx, c, "create", options.input())
}

// Connect enters the room of a link. If that fails, the current room stays
// connected.
func (c *Client) Connect(ctx context.Context, link string) (*Status, error) {
	return c.ConnectWith(ctx, link, ConnectOptions{})
}

// ConnectAsCreator is like [Client.Connect], and gives a restarted creator
// back the rights to end the room and to make view links.
func (c *Client) ConnectAsCreator(ctx context.Context, link, creatorKey string) (*Status, error) {
	return c.ConnectWith(ctx, link, ConnectOptions{CreatorKey: creatorKey})
}

// ConnectWith is like [Client.Connect], with options.
func (c *Client) ConnectWith(ctx context.Context, link string, options ConnectOptions) (*Status, error) {
	return call[Status](ctx, c, "connect", struct {
		ConnectOptions
		Link string `json:"link"`
	}{options, link})
}

// Share gives a link to the room; the empty mode means your own. Of the
// editors, only the creator can make a view link.
func (c *Client) Share(ctx context.Context, mode Mode) (*Handoff, error) {
	return call[Handoff](ctx, c, "handoff", fields{"mode": mode})
}

// Lock keeps anyone new out, while those present can still reconnect, or lets
// them in again. Only the creator can.
func (c *Client) Lock(ctx context.Context, locked bool) error {
	return c.bridge.call(ctx, "lock", fields{"locked": locked}, nil)
}

// Remove puts a participant out and locks the room. What they have seen stays
// with them. Only the creator can.
func (c *Client) Remove(ctx context.Context, participantID string) error {
	return c.bridge.call(ctx, "remove", fields{"participantId": participantID}, nil)
}

// Disconnect leaves the room, which lives on. The client can enter another.
func (c *Client) Disconnect(ctx context.Context) error {
	return c.bridge.call(ctx, "disconnect", nil, nil)
}

// EndRoom ends the room for everyone. Only its creator can.
func (c *Client) EndRoom(ctx context.Context) error {
	return c.bridge.call(ctx, "end_room", nil, nil)
}
