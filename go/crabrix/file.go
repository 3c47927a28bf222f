package crabrix

import "context"

// FileRef names a file by one of its fields. Make one with [Path] or [ID].
type FileRef struct {
	ID   string `json:"id,omitempty"`
	Path string `json:"path,omitempty"`
}

// Path names the file that has this path now.
func Path(path string) FileRef { return FileRef{Path: path} }

// ID names a file wherever it has moved, the recovery list included.
func ID(id string) FileRef { return FileRef{ID: id} }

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

// Search gives the lines of the project that match, a page at a time.
func (c *Client) Search(ctx context.Context, pattern string, options SearchOptions) (*SearchResult, error) {
	return call[SearchResult](ctx, c, "search", struct {
		SearchOptions
		Pattern string `json:"pattern"`
	}{options, pattern})
}
