package crabrix

import (
	"context"
	"time"
)

// Location is a path in the project, and a line counted from 1.
type Location struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

// Frame is a call of the function Name that has not returned.
type Frame struct {
	Location
	Name string `json:"name"`
}

// Local is a variable of a paused job.
type Local struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Value string `json:"value"`
}

// StepMode says how far [Client.Step] goes.
type StepMode string

// The step modes.
const (
	StepInto StepMode = "into"
	StepOver StepMode = "over"
	StepOut  StepMode = "out"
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
	return c.control(ctx, fields{"job": job, "operation": "breakpoints", "breakpoints": breakpoints})
}
