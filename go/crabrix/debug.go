package crabrix

import (
	"context"
	"time"
)

// Step moves a paused job on by one step, and waits at most [MaxWait] for it
// to come to rest.
func (c *Client) Step(ctx context.Context, job string, mode StepMode, wait time.Duration) (*JobStatus, error) {
	return c.control(ctx, fields{"job": job, "operation": "step", "mode": mode, "waitMs": wait.Milliseconds()})
}

// Continue lets a paused job run to its next breakpoint, and waits at most
// [MaxWait] for it to come to rest.
func (c *Client) Continue(ctx context.Context, job string, wait time.Duration) (*JobStatus, error) {
	return c.control(ctx, fields{"job": job, "operation": "continue", "waitMs": wait.Milliseconds()})
}

// SetBreakpoints replaces all of a debug job's breakpoints.
func (c *Client) SetBreakpoints(ctx context.Context, job string, breakpoints ...Location) (*JobStatus, error) {
	all := append([]Location{}, breakpoints...) // Never nil, which would mean "as they are".
	return c.control(ctx, fields{"job": job, "operation": "breakpoints", "breakpoints": all})
}
