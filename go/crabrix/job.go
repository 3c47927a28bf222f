package crabrix

import (
	"context"
	"time"
)

// Latest is the source revision that means whatever the host has.
const Latest = "latest"

// AtRest reports whether nothing more happens by itself: the job has ended or
// is paused.
func (s JobState) AtRest() bool { return s == JobPaused || s == JobFinished || s == JobStopped }

// PageOptions picks a page.
type PageOptions struct {
	// Cursor is a next cursor, or the End of a page to wait for what follows it.
	Cursor int
	// Wait is how long to wait for more, at most [MaxWait].
	Wait time.Duration
}

// Start has a host run exactly one revision. What it returns is not a result
// until its state is at rest: see [Client.Wait].
func (c *Client) Start(ctx context.Context, options StartOptions) (*JobStatus, error) {
	return call[JobStatus](ctx, c, "runtime_start", options.input())
}

// Inspect gives a job's status, after waiting at most [MaxWait] for it to come
// to rest.
func (c *Client) Inspect(ctx context.Context, job string, wait time.Duration) (*JobStatus, error) {
	input := fields{"job": job, "operation": "status", "waitMs": wait.Milliseconds()}
	return call[JobStatus](ctx, c, "runtime_inspect", input)
}

// Wait gives a job's status once it has ended or paused, however long that
// takes. The job goes on if the context ends first.
func (c *Client) Wait(ctx context.Context, job string) (*JobStatus, error) {
	for {
		if status, err := c.Inspect(ctx, job, MaxWait); err != nil || status.State.AtRest() {
			return status, err
		}
	}
}

// Page gives a page of a job's output, diagnostics or locals.
func (c *Client) Page(ctx context.Context, job string, part Part, options PageOptions) (*JobPage, error) {
	input := fields{"job": job, "operation": part, "cursor": options.Cursor, "waitMs": options.Wait.Milliseconds()}
	return call[JobPage](ctx, c, "runtime_inspect", input)
}

// Input types text, with its line end, into a job that was started as
// [StartOptions.Interactive]. It waits at most [MaxWait] for an answer.
func (c *Client) Input(ctx context.Context, job, text string, wait time.Duration) (*JobStatus, error) {
	return c.control(ctx, fields{"job": job, "operation": "input", "text": text, "waitMs": wait.Milliseconds()})
}

// CloseInput ends an interactive job's standard input.
func (c *Client) CloseInput(ctx context.Context, job string) (*JobStatus, error) {
	return c.control(ctx, fields{"job": job, "operation": "input", "close": true})
}

// Stop ends a job, in any state.
func (c *Client) Stop(ctx context.Context, job string) (*JobStatus, error) {
	return c.control(ctx, fields{"job": job, "operation": "stop"})
}

func (c *Client) control(ctx context.Context, input fields) (*JobStatus, error) {
	return call[JobStatus](ctx, c, "runtime_control", input)
}
