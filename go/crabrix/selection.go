package crabrix

import "context"

// Select shows others a range of a file, in UTF-16 offsets at that revision.
func (c *Client) Select(ctx context.Context, path string, anchor, head int, revision string) (*Selected, error) {
	input := fields{"path": path, "anchor": anchor, "head": head, "expectedRevision": revision}
	return call[Selected](ctx, c, "select", input)
}

// SelectMatch shows others the first place in a file that holds the text.
func (c *Client) SelectMatch(ctx context.Context, path, text string) (*Selected, error) {
	return call[Selected](ctx, c, "select", fields{"path": path, "match": text})
}
