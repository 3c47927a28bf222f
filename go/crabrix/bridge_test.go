package crabrix

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"
)

// waiting starts a call that waits for others, and returns once it is in flight.
func waiting(ctx context.Context, client *Client, cursor string) <-chan error {
	done := make(chan error, 1)
	sent := client.bridge.lastID.Load()
	go func() { done <- errorOf(client.Status(ctx, StatusOptions{Since: cursor, Wait: MaxWait})) }()
	for client.bridge.lastID.Load() == sent {
		time.Sleep(time.Millisecond)
	}
	must(client.Status(context.Background(), StatusOptions{}))
	return done
}

// standIn is a bridge whose process runs this script.
func standIn(t *testing.T, script string) *bridge {
	b := must(startBridge(exec.Command("node", "-e", script)))
	t.Cleanup(b.close)
	return b
}

func TestAWaitingCallBlocksNoOther(t *testing.T) {
	defer guard(t)
	ada, room := newRoom(t, "")
	done := waiting(ctx, ada, room.Cursor)
	var group sync.WaitGroup
	for i := range 12 {
		group.Add(1)
		go func() {
			defer group.Done()
			path := fmt.Sprintf("f%d.rs", i)
			options := ApplyOptions{ExpectedRevision: room.Revision, Merge: true, Changes: []Change{Write(path, path)}}
			if applied, err := ada.Apply(ctx, options); err != nil || applied.Files[0].Path != path {
				t.Errorf("%s: got %+v, %v", path, applied, err)
			}
		}()
	}
	group.Wait()
	equal(t, len(done), 0)
	must(newClient(t, "Bo").Connect(ctx, room.Link))
	check(<-done)
}

func TestAContextEndsItsOwnCallOnly(t *testing.T) {
	defer guard(t)
	ada, room := newRoom(t, "")
	impatient, cancel := context.WithCancel(ctx)
	done := waiting(impatient, ada, room.Cursor)
	cancel()
	equal(t, <-done, context.Canceled)
	equal(t, errorOf(ada.Apply(impatient, ApplyOptions{ExpectedRevision: room.Revision, Name: "x"})), context.Canceled)
	equal(t, errorOf(New(impatient, Options{})), context.Canceled)
	equal(t, must(ada.Status(ctx, StatusOptions{})).Revision, room.Revision)
}

func TestCloseFailsWaitingCallsAndLeavesNoProcess(t *testing.T) {
	defer guard(t)
	ada, room := newRoom(t, "")
	done := waiting(ctx, ada, room.Cursor)
	ada.Close()
	equal(t, ada.bridge.cmd.ProcessState.ExitCode(), 0)
	refused(t, <-done, BridgeClosed)
	refused(t, ada.Say(ctx, "anyone?"), BridgeClosed)
}

func TestAKilledBridgeFailsItsCalls(t *testing.T) {
	defer guard(t)
	ada, room := newRoom(t, "")
	done := waiting(ctx, ada, room.Cursor)
	check(ada.bridge.cmd.Process.Kill())
	refused(t, <-done, BridgeClosed)
	refused(t, errorOf(ada.Subscribe(ctx)), BridgeClosed)
}

func TestADyingBridgeLeavesTheEndOfItsStderr(t *testing.T) {
	defer guard(t)
	b := standIn(t, `process.stdin.once('data', () => {
		process.stdout.write('{"id":1,"res');
		process.stderr.write('x'.repeat(1e5) + 'last words', () => process.exit(3));
	})`)
	for range 2 {
		message := refused(t, b.call(ctx, "status", nil, nil), BridgeClosed).Message
		if !strings.Contains(message, "status 3") || !strings.HasSuffix(message, "last words") || len(message) > 3000 {
			t.Fatal(message)
		}
	}
}

func TestABridgeThatStopsReadingHoldsNeitherACallNorClose(t *testing.T) {
	defer guard(t)
	b := standIn(t, `setTimeout(() => {}, 60000)`)
	for range 2 {
		brief, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		equal(t, errors.Is(b.call(brief, "x", strings.Repeat("x", 1<<20), nil), context.DeadlineExceeded), true)
		cancel()
	}
	b.close()
	equal(t, b.cmd.ProcessState.Success(), false)
}

func TestLinesAreBoundedBothWays(t *testing.T) {
	defer guard(t)
	b := standIn(t, `process.stdin.once('data', () => process.stdout.write('x'.repeat(33 << 20)))`)
	refused(t, b.call(ctx, "x", strings.Repeat("x", maxLineBytes), nil), LimitExceeded)
	equal(t, strings.Contains(refused(t, b.call(ctx, "x", nil, nil), BridgeClosed).Message, "too long"), true)
}

func TestASubscriberThatFallsBehindIsClosedAndHoldsUpNoCall(t *testing.T) {
	defer guard(t)
	b := standIn(t, `process.stdin.on('data', () => console.log('{"notice":{"kind":"change"}}\n'.repeat(2000) + '{"id":1}'))`)
	received := 0
	for range must((&Client{b}).Subscribe(ctx)) {
		received++
	}
	equal(t, received, noticeBuffer)
}

func TestAMissingNodeIsNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	err := errorOf(New(ctx, Options{}))
	equal(t, refused(t, err, BridgeClosed).Action, installNode)
	equal(t, errors.Is(err, exec.ErrNotFound), true)
}
