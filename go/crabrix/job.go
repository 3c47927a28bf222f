package crabrix

import (
	"context"
	"time"
)

// Latest is the source revision that means whatever the host has.
const Latest = "latest"

// JobState is where a job has got to.
type JobState string

// The states of a job.
const (
	JobPreparing JobState = "preparing"
	JobCompiling JobState = "compiling"
	JobRunning   JobState = "running"
	JobPaused    JobState = "paused"
	JobFinished  JobState = "finished"
	JobStopped   JobState = "stopped"
)

// AtRest reports whether nothing more happens by itself: the job has ended or
// is paused.
func (s JobState) AtRest() bool { return s == JobPaused || s == JobFinished || s == JobStopped }

// Outcome is how a job ended.
type Outcome string

// The outcomes.
const (
	OutcomeOK            Outcome = "ok"
	OutcomeCompileError  Outcome = "compile-error"
	OutcomeFailed        Outcome = "failed" // A panic, a failed test or another non-zero exit.
	OutcomeTimeout       Outcome = "timeout"
	OutcomeOutputLimit   Outcome = "output-limit"
	OutcomeMemoryLimit   Outcome = "memory-limit"
	OutcomeStackOverflow Outcome = "stack-overflow"
	OutcomeUnsupported   Outcome = "unsupported" // The engine lacks something; Message says what.
	OutcomeStopped       Outcome = "stopped"
	OutcomeEngineError   Outcome = "engine-error" // No fault of the program.
)

// StartOptions describes a job. The first three fields are needed.
type StartOptions struct {
	// Target is a host's fingerprint, or [Self].
	Target    string           `json:"target"`
	Operation RuntimeOperation `json:"operation"`
	// SourceRevision is the revision to run, or [Latest].
	SourceRevision string `json:"sourceRevision"`
	Stdin          string `json:"stdin,omitempty"`
	// Breakpoints are for [Debug]. With none, it pauses at the first statement.
	Breakpoints []Location `json:"breakpoints,omitempty"`
	// Wait is how long to wait for the job to come to rest, at most [MaxWait].
	Wait time.Duration `json:"-"`
}

// JobSummary is what every answer about a job holds.
type JobSummary struct {
	// Job is the ID that other calls take.
	Job            string   `json:"job"`
	Target         string   `json:"target"`
	SourceRevision string   `json:"sourceRevision"`
	State          JobState `json:"state"`
	// Outcome is empty until the job has finished or stopped.
	Outcome Outcome `json:"outcome"`
	// ExitCode is nil unless the program ran and exited by itself.
	ExitCode *int `json:"exitCode"`
}

// JobStatus is a job's state, with the first page of each of its parts.
type JobStatus struct {
	JobSummary
	Operation RuntimeOperation `json:"operation"`
	// Message says why it ended, where the outcome and the output do not.
	Message     string       `json:"message"`
	Stdout      string       `json:"stdout"`
	Stderr      string       `json:"stderr"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	// NextCursors has a [PageOptions.Cursor] for each part with more pages.
	NextCursors map[Part]int `json:"nextCursors"`
	// Download is set while preparing.
	Download *Download `json:"download"`
	// Location, Frames and Locals are set while paused: the line about to run,
	// the frames from the innermost out, and the innermost one's locals.
	Location *Location `json:"location"`
	Frames   []Frame   `json:"frames"`
	Locals   []Local   `json:"locals"`
	// Action is the next step, while the job is under way.
	Action string `json:"action"`
}

// Diagnostic is an error or warning from the compiler.
type Diagnostic struct {
	// Location is zero when it is about no place in the project.
	Location
	Level string `json:"level"`
	// Code is such as E0308 or unused_variables.
	Code    string `json:"code"`
	Message string `json:"message"`
	// Column counts code points from 1. The end is exclusive.
	Column    int `json:"column"`
	EndLine   int `json:"endLine"`
	EndColumn int `json:"endColumn"`
	// Rendered is as rustc prints it.
	Rendered string `json:"rendered"`
}

// Part is something of a job's that comes in pages.
type Part string

// The parts.
const (
	PartStdout      Part = "stdout"
	PartStderr      Part = "stderr"
	PartDiagnostics Part = "diagnostics"
	PartLocals      Part = "locals"
)

// PageOptions picks a page.
type PageOptions struct {
	// Cursor is a next cursor, or the End of a page to wait for what follows it.
	Cursor int
	// Wait is how long to wait for more, at most [MaxWait].
	Wait time.Duration
}

// JobPage is a stretch of one part. Positions count UTF-16 code units of
// output, or items of a list.
type JobPage struct {
	JobSummary
	Part        Part         `json:"part"`
	Text        string       `json:"text"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	Locals      []Local      `json:"locals"`
	Cursor      int          `json:"cursor"`
	End         int          `json:"end"`
	Total       int          `json:"total"`
	// NextCursor is nil when this page holds all that there is so far.
	NextCursor *int `json:"nextCursor"`
}

// Start has a host run exactly one revision. What it returns is not a result
// until its state is at rest: see [Client.Wait].
func (c *Client) Start(ctx context.Context, options StartOptions) (*JobStatus, error) {
	return call[JobStatus](ctx, c, "runtime_start", struct {
		StartOptions
		WaitMs int64 `json:"waitMs"`
	}{options, options.Wait.Milliseconds()})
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

// Stop ends a job, in any state.
func (c *Client) Stop(ctx context.Context, job string) (*JobStatus, error) {
	return c.control(ctx, fields{"job": job, "operation": "stop"})
}

func (c *Client) control(ctx context.Context, input fields) (*JobStatus, error) {
	return call[JobStatus](ctx, c, "runtime_control", input)
}
