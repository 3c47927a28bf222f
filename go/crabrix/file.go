package crabrix

import "context"

// Listing is a project's files, without their texts.
type Listing struct {
	Files []File `json:"files"`
	// Recovery holds deleted files until they are purged.
	Recovery []RecoveryFile `json:"recovery"`
	// Blocked says why the project cannot run, if it cannot.
	Blocked []Blocker `json:"blocked"`
}

// File is a row of a [Listing].
type File struct {
	// ID stays the same when the file is moved.
	ID    string `json:"id"`
	Path  string `json:"path"`
	Bytes int    `json:"bytes"`
	// Conflict says that the file lost its path to one that claimed it at the same time.
	Conflict bool `json:"conflict"`
}

// RecoveryFile is a deleted file.
type RecoveryFile struct {
	File
	// Orphan says that it has no usable path.
	Orphan bool `json:"orphan"`
	// Text is set only with [SnapshotOptions.IncludeRecoveryText].
	Text string `json:"text"`
}

// Blocker is a reason why a project cannot run.
type Blocker struct {
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Path    string `json:"path"`
}

// SnapshotOptions widens a snapshot.
type SnapshotOptions struct {
	IncludeRecoveryText bool `json:"includeRecoveryText,omitempty"`
}

// Snapshot is the whole project at one revision.
type Snapshot struct {
	Listing
	Revision string   `json:"revision"`
	Format   int      `json:"format"`
	Document Document `json:"document"`
	// Ended says that the room is gone, and this is its last state.
	Ended bool `json:"ended"`
}

// Document is a project's settings and source.
type Document struct {
	Name      string  `json:"name"`
	EntryFile string  `json:"entryFile"`
	Edition   Edition `json:"edition"`
	// Files maps paths to texts.
	Files map[string]string `json:"files"`
}

// FileRef names a file by one of its fields. Make one with [Path] or [ID].
type FileRef struct {
	ID   string `json:"id,omitempty"`
	Path string `json:"path,omitempty"`
}

// Path names the file that has this path now.
func Path(path string) FileRef { return FileRef{Path: path} }

// ID names a file wherever it has moved, the recovery list included.
func ID(id string) FileRef { return FileRef{ID: id} }

// LineRange is part of a file. Lines count from 1, and the zero value is all
// of them.
type LineRange struct {
	StartLine int `json:"startLine,omitempty"`
	LineCount int `json:"lineCount,omitempty"`
}

// FileText is a file's text, or the lines of it that were asked for.
type FileText struct {
	LineRange
	Revision   string `json:"revision"`
	ID         string `json:"id"`
	Path       string `json:"path"`
	TotalLines int    `json:"totalLines"`
	Text       string `json:"text"`
}

// Snapshot gives every file's text. It still answers after the room has ended.
func (c *Client) Snapshot(ctx context.Context, options SnapshotOptions) (*Snapshot, error) {
	return call[Snapshot](ctx, c, "snapshot", options)
}

// Read gives the whole of one file.
func (c *Client) Read(ctx context.Context, file FileRef) (*FileText, error) {
	return c.ReadLines(ctx, file, LineRange{})
}

// ReadLines gives part of one file.
func (c *Client) ReadLines(ctx context.Context, file FileRef, lines LineRange) (*FileText, error) {
	return call[FileText](ctx, c, "read_file", struct {
		FileRef
		LineRange
	}{file, lines})
}
