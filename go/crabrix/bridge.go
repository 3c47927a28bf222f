package crabrix

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"
)

const (
	protocol     = 1
	maxLineBytes = 32 << 20
	startAnew    = "Start a new client and connect again."
)

type reply struct {
	ID     int64
	Result json.RawMessage
	Error  *Error
	Notice *Notice
}

// bridge is the child process, and the calls that await its replies.
type bridge struct {
	cmd         *exec.Cmd
	stdin       io.Closer
	stderr      tail
	lines       chan []byte
	lastID      atomic.Int64
	pending     sync.Map // ID to chan reply
	subscribers subscribers

	// ended is done once no reply can come, and its cause says why.
	ended  context.Context
	end    context.CancelCauseFunc
	exited chan struct{}
}

func startBridge(cmd *exec.Cmd) (*bridge, error) {
	b := &bridge{cmd: cmd, lines: make(chan []byte), exited: make(chan struct{})}
	cmd.Stderr, cmd.WaitDelay = &b.stderr, grace
	var stdout io.Reader
	stdin, err := cmd.StdinPipe()
	if err == nil {
		stdout, err = cmd.StdoutPipe()
	}
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, closedError("The bridge could not start: "+err.Error()+".", startAnew, err)
	}
	b.stdin = stdin
	b.ended, b.end = context.WithCancelCause(context.Background())
	go b.write(stdin)
	go b.supervise(stdout)
	return b, nil
}

// write has a goroutine to itself, so that a full pipe holds no caller past
// its context. A failed write means that the process is going, which supervise
// reports.
func (b *bridge) write(stdin io.Writer) {
	for {
		select {
		case line := <-b.lines:
			_, _ = stdin.Write(append(line, '\n'))
		case <-b.ended.Done():
			return
		}
	}
}

func (b *bridge) supervise(stdout io.Reader) {
	cause := b.read(stdout)
	_ = b.cmd.Process.Kill()
	_ = b.cmd.Wait()
	message := fmt.Sprintf("The bridge process ended (%v).", b.cmd.ProcessState)
	if cause != nil {
		message = fmt.Sprintf("The bridge process sent something unreadable (%v).", cause)
	}
	b.end(closedError(b.stderr.after(message), startAnew, cause))
	close(b.exited)
}

func (b *bridge) read(stdout io.Reader) error {
	scanner := bufio.NewScanner(stdout)
	scanner.Buffer(nil, maxLineBytes+1)
	// Half a line from a dying process is no reply.
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	for scanner.Scan() {
		var r reply
		if err := json.Unmarshal(scanner.Bytes(), &r); err != nil {
			return err
		}
		if r.Notice != nil {
			b.subscribers.publish(*r.Notice)
		} else if waiting, ok := b.pending.LoadAndDelete(r.ID); ok {
			waiting.(chan reply) <- r
		}
	}
	return scanner.Err()
}

// call decodes the answer into result, unless that is nil.
func (b *bridge) call(ctx context.Context, name string, input, result any) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	id := b.lastID.Add(1)
	line, err := encodeRequest(id, name, input)
	if err != nil {
		return err
	}
	replies := make(chan reply, 1)
	b.pending.Store(id, replies)
	defer b.pending.Delete(id)
	if err := b.send(ctx, line); err != nil {
		return err
	}
	select {
	case r := <-replies:
		return r.decode(result)
	case <-ctx.Done():
		go b.send(context.Background(), fmt.Appendf(nil, `{"id":%d,"cancel":true}`, id))
		return ctx.Err()
	case <-b.ended.Done():
		// A reply that came just before the end still counts.
		if len(replies) > 0 {
			return (<-replies).decode(result)
		}
		return context.Cause(b.ended)
	}
}

func (b *bridge) send(ctx context.Context, line []byte) error {
	if b.ended.Err() != nil {
		return context.Cause(b.ended)
	}
	select {
	case b.lines <- line:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-b.ended.Done():
		return context.Cause(b.ended)
	}
}

func (b *bridge) close() {
	b.end(closedError("This client is closed.", startAnew, nil))
	// The end of its input tells the process to leave the room and exit.
	_ = b.stdin.Close()
	impatience := time.AfterFunc(grace, func() { _ = b.cmd.Process.Kill() })
	defer impatience.Stop()
	<-b.exited
}

func (r reply) decode(result any) error {
	if r.Error != nil {
		return r.Error
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(r.Result, result); err != nil {
		return &Error{
			Code:    OperationFailed,
			Message: "The bridge's reply has an unexpected shape: " + err.Error() + ".",
			Action:  "Check the status, then try again.",
			cause:   err,
		}
	}
	return nil
}
