package crabrix

import "context"

// Change is what to do to one file. Make one with [Write], [Edit], [Move] or [Delete].
type Change struct {
	Path   string        `json:"path"`
	Text   *string       `json:"text,omitempty"`
	Edits  []Replacement `json:"edits,omitempty"`
	MoveTo string        `json:"moveTo,omitempty"`
	Delete bool          `json:"delete,omitempty"`
}

// Replacement swaps text in a file. Old must match exactly once, unless All.
type Replacement struct {
	Old string `json:"oldText"`
	New string `json:"newText"`
	All bool   `json:"replaceAll,omitempty"`
}

// Write sets a file's whole text, and creates the file if it is missing.
func Write(path, text string) Change { return Change{Path: path, Text: &text} }

// Edit replaces parts of a file.
func Edit(path string, edits ...Replacement) Change { return Change{Path: path, Edits: edits} }

// Move renames or moves a file. Later changes use the new path.
func Move(path, to string) Change { return Change{Path: path, MoveTo: to} }

// Delete moves a file to the recovery list.
func Delete(path string) Change { return Change{Path: path, Delete: true} }

// Apply makes all of the changes or none, and returns once the relay has them.
func (c *Client) Apply(ctx context.Context, options ApplyOptions) (*Applied, error) {
	return call[Applied](ctx, c, "apply_changes", options)
}

// Say sends a message to everyone in the room.
func (c *Client) Say(ctx context.Context, message string) error {
	_, err := c.Apply(ctx, ApplyOptions{Message: message})
	return err
}

// Ask puts a viewer's question to the room. It never enters the project.
func (c *Client) Ask(ctx context.Context, question string) error {
	return c.bridge.call(ctx, "ask", fields{"text": question}, nil)
}
