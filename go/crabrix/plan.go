package crabrix

import "context"

// Operation is one step of a plan. The functions named Op… make them.
type Operation struct {
	Kind    string   `json:"kind"`
	File    *FileRef `json:"file,omitempty"`
	Path    string   `json:"path,omitempty"`
	Text    *string  `json:"text,omitempty"`
	From    string   `json:"from,omitempty"`
	To      string   `json:"to,omitempty"`
	ID      string   `json:"id,omitempty"`
	Edition Edition  `json:"edition,omitempty"`
	Name    string   `json:"name,omitempty"`
}

// OpCreate adds a file.
func OpCreate(path, text string) Operation { return Operation{Kind: "create", Path: path, Text: &text} }

// OpCopy copies a file to a new path.
func OpCopy(file FileRef, path string) Operation {
	return Operation{Kind: "copy", File: &file, Path: path}
}

// OpWrite sets a file's whole text.
func OpWrite(file FileRef, text string) Operation {
	return Operation{Kind: "write", File: &file, Text: &text}
}

// OpMove gives a file another path.
func OpMove(file FileRef, path string) Operation {
	return Operation{Kind: "move", File: &file, Path: path}
}

// OpMoveFolder moves every file under a folder.
func OpMoveFolder(from, to string) Operation {
	return Operation{Kind: "moveFolder", From: from, To: to}
}

// OpDelete moves a file to the recovery list.
func OpDelete(file FileRef) Operation { return Operation{Kind: "delete", File: &file} }

// OpDeleteFolder moves every file under a folder to the recovery list.
func OpDeleteFolder(path string) Operation { return Operation{Kind: "deleteFolder", Path: path} }

// OpRestore brings a file back from the recovery list, to its old path if path is empty.
func OpRestore(id, path string) Operation { return Operation{Kind: "restore", ID: id, Path: path} }

// OpPurge drops a file from the recovery list for good.
func OpPurge(id string) Operation { return Operation{Kind: "purge", ID: id} }

// OpSetEntry chooses the file that is compiled.
func OpSetEntry(file FileRef) Operation { return Operation{Kind: "setEntry", File: &file} }

// OpSetEdition chooses the Rust edition.
func OpSetEdition(edition Edition) Operation { return Operation{Kind: "setEdition", Edition: edition} }

// OpSetName renames the room.
func OpSetName(name string) Operation { return Operation{Kind: "setName", Name: name} }

// ApplyOperationsOptions says how to apply a plan.
type ApplyOperationsOptions struct {
	// OperationID is any text of your own, and is needed. However often a call
	// is retried with the same one, the plan is applied at most once.
	OperationID string
	// Merge applies the plan to a project that has changed, as long as the
	// files that it names still exist.
	Merge bool
	// Message is a summary that everyone sees.
	Message string
}

// PlanChanges shows what the operations would do, and changes nothing.
func (c *Client) PlanChanges(ctx context.Context, operations ...Operation) (*Plan, error) {
	plan, err := call[Plan](ctx, c, "plan_changes", fields{"operations": operations})
	if err != nil {
		return nil, err
	}
	plan.Operations = operations
	return plan, nil
}

// ApplyOperations applies a plan in one update, or not at all.
func (c *Client) ApplyOperations(ctx context.Context, plan *Plan, options ApplyOperationsOptions) (*OperationsApplied, error) {
	return call[OperationsApplied](ctx, c, "apply_operations", fields{
		"operations":       plan.Operations,
		"expectedRevision": plan.Revision,
		"planHash":         plan.PlanHash,
		"operationId":      options.OperationID,
		"merge":            options.Merge,
		"message":          options.Message,
	})
}
