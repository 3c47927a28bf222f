package crabrix

import (
	"bufio"
	"context"
	"errors"
	"log"
	"os"
	"reflect"
	"regexp"
	"runtime/debug"
	"testing"
)

var (
	ctx      = context.Background()
	relayURL string
)

func TestMain(m *testing.M) {
	if os.Getenv("CRABRIX_HOME") == "" {
		home := must(os.MkdirTemp("", "crabrix-"))
		defer os.RemoveAll(home)
		os.Setenv("CRABRIX_HOME", home)
	}
	// Enough rooms for any -count.
	relay := must(Command(ctx, "relay", "--port", "0", "--max-rooms-per-address", "10000"))
	stdout := must(relay.StdoutPipe())
	if err := relay.Start(); err != nil {
		log.Fatal(err)
	}
	defer relay.Wait()
	defer relay.Process.Kill()
	relayURL = regexp.MustCompile(`http://\S+`).FindString(must(bufio.NewReader(stdout).ReadString('\n')))
	m.Run()
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// guard turns the panic of a must into a failure, so that the relay is still stopped.
func guard(t *testing.T) {
	if cause := recover(); cause != nil {
		t.Fatalf("%v\n%s", cause, debug.Stack())
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func refused(t *testing.T, err error, code Code) *Error {
	t.Helper()
	var refusal *Error
	if !errors.Is(err, code) || !errors.As(err, &refusal) || refusal.Action == "" {
		t.Fatalf("got %v, want %s with a next step", err, code)
	}
	return refusal
}

func errorOf[T any](_ T, err error) error { return err }

func newClient(t *testing.T, name string) *Client {
	client := must(New(ctx, Options{Name: name, Relay: relayURL, AllowRun: true}))
	t.Cleanup(func() { client.Close() })
	return client
}

func newRoom(t *testing.T, source string) (*Client, *Created) {
	ada := newClient(t, "Ada")
	return ada, must(ada.Create(ctx, CreateOptions{Name: "Demo", Files: map[string]string{"main.rs": source}}))
}
