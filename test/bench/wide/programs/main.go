package main

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"crabrix"
)

type request struct {
	Tool, Link, Path, Match, Job, Operation, SourceRevision        string
	Files                                                          map[string]string
	Operations                                                     []crabrix.Operation
	Breakpoints                                                    []crabrix.Location
	Folder, Glob, Since, Pattern, Text, ParticipantID, OperationID string
	IncludeDiff, Locked, Interactive                               bool
	Args                                                           []string
	crabrix.LineRange
	crabrix.ApplyOptions
}

// The plan that apply_operations applies.
var plan *crabrix.Plan

func call(ctx context.Context, client *crabrix.Client, r request) (any, error) {
	switch r.Tool {
	case "create":
		if r.Folder != "" {
			return client.Create(ctx, crabrix.CreateOptions{Folder: r.Folder})
		}
		return client.Create(ctx, crabrix.CreateOptions{Name: r.Name, Files: r.Files, EntryFile: r.EntryFile, Edition: r.Edition})
	case "connect":
		return client.ConnectWith(ctx, r.Link, crabrix.ConnectOptions{Folder: r.Folder})
	case "status":
		return client.Status(ctx, crabrix.StatusOptions{Glob: r.Glob, Since: r.Since, IncludeDiff: r.IncludeDiff})
	case "read_file":
		return client.ReadLines(ctx, crabrix.Path(r.Path), r.LineRange)
	case "search":
		return client.Search(ctx, r.Pattern, crabrix.SearchOptions{Glob: r.Glob})
	case "apply_changes":
		return client.Apply(ctx, r.ApplyOptions)
	case "plan_changes":
		var err error
		plan, err = client.PlanChanges(ctx, r.Operations...)
		return plan, err
	case "apply_operations":
		return client.ApplyOperations(ctx, plan, crabrix.ApplyOperationsOptions{OperationID: r.OperationID})
	case "lock":
		return struct{}{}, client.Lock(ctx, r.Locked)
	case "remove":
		return struct{}{}, client.Remove(ctx, r.ParticipantID)
	case "ask":
		return struct{}{}, client.Ask(ctx, r.Text)
	case "sync_folder":
		return struct{}{}, client.SyncFolder(ctx)
	case "accept_held":
		held, err := client.HeldFiles(ctx)
		if err != nil {
			return nil, err
		}
		return client.AcceptHeld(ctx, held[0])
	case "select":
		return client.SelectMatch(ctx, r.Path, r.Match)
	case "handoff":
		return client.Share(ctx, crabrix.ModeEdit)
	case "snapshot":
		return client.Snapshot(ctx, crabrix.SnapshotOptions{Glob: r.Glob})
	case "runtime_start":
		job, err := client.Start(ctx, crabrix.StartOptions{
			Target: crabrix.Self, Operation: crabrix.RuntimeOperation(r.Operation),
			SourceRevision: r.SourceRevision, Breakpoints: r.Breakpoints,
			Args: r.Args, Interactive: r.Interactive, Wait: crabrix.MaxWait,
		})
		if err != nil || r.Interactive {
			return job, err
		}
		return client.Wait(ctx, job.Job)
	}
	if r.Operation == "step" {
		return client.Step(ctx, r.Job, crabrix.StepOver, crabrix.MaxWait)
	}
	if r.Operation == "input" {
		return client.Input(ctx, r.Job, r.Text, crabrix.MaxWait)
	}
	return client.Stop(ctx, r.Job)
}

func main() {
	ctx := context.Background()
	client, err := crabrix.New(ctx, crabrix.Options{Relay: os.Args[1], AllowRun: true})
	if err != nil {
		panic(err)
	}
	defer client.Close()
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	output.Encode(nil)
	for r := (request{}); input.Decode(&r) == nil; r = (request{}) {
		start := time.Now()
		result, err := call(ctx, client, r)
		if err != nil {
			panic(err)
		}
		output.Encode(map[string]any{"ms": time.Since(start).Seconds() * 1000, "result": result})
	}
}
