package main

import (
	"context"
	"encoding/json"
	"os"
	"time"

	"crabrix"
)

type request struct {
	Tool, Link, Path, Match, Job, Operation, SourceRevision string
	Files                                                   map[string]string
	Operations                                              []crabrix.Operation
	Breakpoints                                             []crabrix.Location
	crabrix.ApplyOptions
}

func call(ctx context.Context, client *crabrix.Client, r request) (any, error) {
	switch r.Tool {
	case "create":
		return client.Create(ctx, crabrix.CreateOptions{Name: r.Name, Files: r.Files, EntryFile: r.EntryFile, Edition: r.Edition})
	case "connect":
		return client.Connect(ctx, r.Link)
	case "status":
		return client.Status(ctx, crabrix.StatusOptions{})
	case "read_file":
		return client.Read(ctx, crabrix.Path(r.Path))
	case "apply_changes":
		return client.Apply(ctx, r.ApplyOptions)
	case "plan_changes":
		return client.PlanChanges(ctx, r.Operations...)
	case "select":
		return client.SelectMatch(ctx, r.Path, r.Match)
	case "handoff":
		return client.Share(ctx, crabrix.ModeEdit)
	case "snapshot":
		return client.Snapshot(ctx, crabrix.SnapshotOptions{})
	case "runtime_start":
		job, err := client.Start(ctx, crabrix.StartOptions{
			Target: crabrix.Self, Operation: crabrix.RuntimeOperation(r.Operation),
			SourceRevision: r.SourceRevision, Breakpoints: r.Breakpoints,
		})
		if err != nil {
			return nil, err
		}
		return client.Wait(ctx, job.Job)
	}
	if r.Operation == "step" {
		return client.Step(ctx, r.Job, crabrix.StepOver, crabrix.MaxWait)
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
