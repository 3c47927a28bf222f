package crabrix

import "context"

// Change is what to do to one file. Make one with [Write], [Edit] or [Delete].
type Change struct {
	Path   string        `json:"path"`
	Text   *string       `json:"text,omitempty"`
	Edits  []Replacement `json:"edits,omitempty"`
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

// Delete moves a file to the recovery list.
func Delete(path string) Change { return Change{Path: path, Delete: true} }

// ApplyOptions is one commit.
type ApplyOptions struct {
	// ExpectedRevision is the revision of your last read or edit.
	ExpectedRevision string   `json:"expectedRevision,omitempty"`
	Changes          []Change `json:"changes,omitempty"`
	// Merge keeps what others changed since then, unless it overlaps. Without
	// it, any change since is a [RevisionConflict].
	Merge bool `json:"merge,omitempty"`
	// Message is a summary that everyone sees.
	Message string `json:"message,omitempty"`
	// EntryFile, Name and Edition change the project's settings when set.
	EntryFile string  `json:"entryFile,omitempty"`
	Name      string  `json:"name,omitempty"`
	Edition   Edition `json:"edition,omitempty"`
}

// Applied is what a commit did.
type Applied struct {
	// Revision is the one to pass to your next edit or run.
	Revision string       `json:"revision"`
	Changed  bool         `json:"changed"`
	Files    []FileChange `json:"files"`
	// Normalized lists the paths whose line ends or byte order mark changed.
	Normalized []string `json:"normalized"`
	// Diff is, after a merge, what others had changed.
	Diff string `json:"diff"`
}

// FileChange is what happened to one file.
type FileChange struct {
	Path string `json:"path"`
	// Kind is created, modified, moved, deleted, restored or purged.
	Kind string `json:"kind"`
	// From is the earlier path, when it was another.
	From         string `json:"from"`
	LinesAdded   int    `json:"linesAdded"`
	LinesRemoved int    `json:"linesRemoved"`
}

// Apply makes all of the changes or none, and returns once the relay has them.
func (c *Client) Apply(ctx context.Context, options ApplyOptions) (*Applied, error) {
	return call[Applied](ctx, c, "apply_changes", options)
}

// Say sends a message to everyone in the room.
func (c *Client) Say(ctx context.Context, message string) error {
	_, err := c.Apply(ctx, ApplyOptions{Message: message})
	return err
}
