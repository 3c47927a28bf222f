// The same steps as scenario.mjs and scenario.rs. All three print transcript.txt.
package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"crabrix"
)

const source = `fn main() {
    let line = std::io::stdin().lines().next().unwrap().unwrap();
    println!("{} {}", line.to_uppercase(), 6 * 9);
}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func refusal(_ any, err error) (refused *crabrix.Error) {
	errors.As(err, &refused)
	return refused
}

func write(revision, path, text string) crabrix.ApplyOptions {
	return crabrix.ApplyOptions{ExpectedRevision: revision, Changes: []crabrix.Change{crabrix.Write(path, text)}}
}

func main() {
	ctx := context.Background()
	ada := must(crabrix.New(ctx, crabrix.Options{Name: "Ada", AllowRun: true}))
	defer ada.Close()
	room := must(ada.Create(ctx, crabrix.CreateOptions{Name: "Scenario", Files: map[string]string{"main.rs": source}}))
	fmt.Printf("created %s with %s\n", room.Name, room.EntryFile)

	bo := must(crabrix.New(ctx, crabrix.Options{Name: "Bo"}))
	defer bo.Close()
	joined := must(bo.Connect(ctx, room.Link))
	fmt.Printf("joined to %s with %d people\n", joined.Mode, len(joined.Participants))

	first := must(ada.Apply(ctx, write(room.Revision, "notes.md", "Notes\n")))
	fix := crabrix.ApplyOptions{
		ExpectedRevision: joined.Revision,
		Changes:          []crabrix.Change{crabrix.Edit("main.rs", crabrix.Replacement{Old: "9", New: "7"})},
	}
	stale := refusal(bo.Apply(ctx, fix))
	isCurrent := stale.Details["revision"] == first.Revision
	fmt.Printf("stale edit: %s, retryable %t, names the current revision %t\n", stale.Code, stale.Retryable, isCurrent)
	fix.Merge = true
	merged := must(bo.Apply(ctx, fix)).Files[0]
	fmt.Printf("merged: %s %s +%d -%d\n", merged.Kind, merged.Path, merged.LinesAdded, merged.LinesRemoved)

	plan := must(bo.PlanChanges(ctx, crabrix.OpMove(crabrix.Path("main.rs"), "src/main.rs")))
	fmt.Printf("planned: %s %s to %s\n", plan.Files[0].Kind, plan.Files[0].From, plan.After.EntryFile)
	moved := must(bo.ApplyOperations(ctx, plan, crabrix.ApplyOperationsOptions{OperationID: "move"}))
	again := must(bo.ApplyOperations(ctx, plan, crabrix.ApplyOperationsOptions{OperationID: "move"}))
	fmt.Printf("applied: already %t, then already %t\n", moved.AlreadyApplied, again.AlreadyApplied)

	large := strings.Repeat("\"\n", 32*1024)
	last := must(bo.Apply(ctx, write(moved.Revision, "large.txt", large)))
	text := must(bo.Read(ctx, crabrix.Path("large.txt"))).Text
	fmt.Printf("large file: %d bytes, intact %t\n", len(text), text == large)

	missing := refusal(bo.Read(ctx, crabrix.Path("missing.rs")))
	fmt.Printf("missing file: %s, retryable %t, has a next step %t\n", missing.Code, missing.Retryable, missing.Action != "")

	must(0, bo.Say(ctx, "ready"))
	for cursor, heard := room.Cursor, false; !heard; {
		status := must(ada.Status(ctx, crabrix.StatusOptions{Since: cursor, Wait: crabrix.MaxWait}))
		for _, event := range status.Events {
			if event.Kind == crabrix.EventMessage {
				fmt.Printf("heard %s: %s\n", event.By, event.Text)
				heard = true
			}
		}
		cursor = status.Cursor
	}

	run := crabrix.StartOptions{Target: crabrix.Self, Operation: crabrix.Run, SourceRevision: last.Revision, Stdin: "hello\n"}
	job := must(ada.Wait(ctx, must(ada.Start(ctx, run)).Job))
	isSame := job.SourceRevision == last.Revision
	fmt.Printf("ran that revision %t, ok %t, exit %d: %s", isSame, job.Outcome == crabrix.OutcomeOK, *job.ExitCode, job.Stdout)

	must(0, ada.EndRoom(ctx))
	kept := must(ada.Snapshot(ctx, crabrix.SnapshotOptions{})).Files
	fmt.Printf("after the end: %s, %d files kept\n", refusal(ada.Status(ctx, crabrix.StatusOptions{})).Code, len(kept))
}
