package crabrix

import "context"

// SyncFolder returns once the live folder and the room are in step, apart from
// what is held or skipped. See [CreateOptions.Folder] and [ConnectOptions.Folder].
func (c *Client) SyncFolder(ctx context.Context) error {
	return c.bridge.call(ctx, "sync_folder", nil, nil)
}

// HeldFiles gives the room's changes that wait for the folder's owner.
func (c *Client) HeldFiles(ctx context.Context) ([]HeldFile, error) {
	var held []HeldFile
	err := c.bridge.call(ctx, "held_files", nil, &held)
	return held, err
}

// AcceptHeld writes a held change to the folder, unless it has changed since.
func (c *Client) AcceptHeld(ctx context.Context, held HeldFile) (*HeldAnswer, error) {
	return call[HeldAnswer](ctx, c, "accept_held", fields{"path": held.Path, "hash": held.Hash})
}

// RejectHeld puts the folder's version back in the room, unless the held change
// has changed since.
func (c *Client) RejectHeld(ctx context.Context, held HeldFile) (*HeldAnswer, error) {
	return call[HeldAnswer](ctx, c, "reject_held", fields{"path": held.Path, "hash": held.Hash})
}

// RereadSave takes a file's last stale, reverting or rewriting save the other way.
func (c *Client) RereadSave(ctx context.Context, path string) (*HeldAnswer, error) {
	return call[HeldAnswer](ctx, c, "reread_save", fields{"path": path})
}
