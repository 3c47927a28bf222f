package crabrix

import "context"

// Selection is a range that the participant called Name has highlighted. The
// offsets count UTF-16 code units, not bytes.
type Selection struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Anchor int    `json:"anchor"`
	Head   int    `json:"head"`
}

// Selected is your own selection, and the revision that its offsets are for.
type Selected struct {
	Selection
	Revision string `json:"revision"`
}

// Select shows others a range of a file, in UTF-16 offsets at that revision.
func (c *Client) Select(ctx context.Context, path string, anchor, head int, revision string) (*Selected, error) {
	input := fields{"path": path, "anchor": anchor, "head": head, "expectedRevision": revision}
	return call[Selected](ctx, c, "select", input)
}

// SelectMatch shows others the first place in a file that holds the text.
func (c *Client) SelectMatch(ctx context.Context, path, text string) (*Selected, error) {
	return call[Selected](ctx, c, "select", fields{"path": path, "match": text})
}
