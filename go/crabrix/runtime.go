package crabrix

import (
	"context"
	"time"
)

// Self is the target that means this machine. It needs [Options.AllowRun].
const Self = "self"

// RuntimeOperation is something that a host can do with the code.
type RuntimeOperation string

// The runtime operations.
const (
	Check RuntimeOperation = "check"
	Build RuntimeOperation = "build"
	Run   RuntimeOperation = "run"
	Test  RuntimeOperation = "test"
	Debug RuntimeOperation = "debug"
)

// RuntimeClients lists the hosts that offer to run the room's code.
type RuntimeClients struct {
	// Controller is your own fingerprint, which a person sees when you ask.
	Controller string          `json:"controller"`
	Source     RuntimeSource   `json:"source"`
	Clients    []RuntimeClient `json:"clients"`
	// Action says how to get a host, when there is none.
	Action string `json:"action"`
}

// RuntimeSource is what a job would run.
type RuntimeSource struct {
	Revision string   `json:"revision"`
	Paths    []string `json:"paths"`
}

// RuntimeClient is a host: a browser tab, a runner or this machine.
type RuntimeClient struct {
	// Fingerprint is the target of other calls.
	Fingerprint string `json:"fingerprint"`
	// Name is a label, not an identity.
	Name string `json:"name"`
	// Engine is wasm or native, and Version that of its rustc.
	Engine     string             `json:"engine"`
	Version    string             `json:"version"`
	Operations []RuntimeOperation `json:"operations"`
	// Ready says that the engine is loaded. If it is not, the first job loads it.
	Ready bool   `json:"ready"`
	Busy  bool   `json:"busy"`
	Grant *Grant `json:"grant"`
	// Pending says that a request of yours is waiting for the host's person.
	Pending  bool      `json:"pending"`
	Download *Download `json:"download"`
}

// Grant is what a host lets you do.
type Grant struct {
	Operations []RuntimeOperation `json:"operations"`
	// ExpiresAt is zero for the standing approval of [Options.AllowRun].
	ExpiresAt time.Time `json:"expiresAt"`
}

// Download is how far an engine has loaded.
type Download struct {
	// Step is fetching, downloading or starting. The first two count bytes.
	Step   string `json:"step"`
	Loaded int64  `json:"loaded"`
	Total  int64  `json:"total"`
}

// RequestState is the answer so far to a [RuntimeRequest].
type RequestState string

// The states of a request.
const (
	RequestPending RequestState = "pending"
	RequestGranted RequestState = "granted"
	RequestDenied  RequestState = "denied"
)

// RuntimeRequest is a request to use a host.
type RuntimeRequest struct {
	State      RequestState `json:"state"`
	Target     string       `json:"target"`
	Controller string       `json:"controller"`
	Grant      *Grant       `json:"grant"`
	// Action is the next step, unless granted.
	Action string `json:"action"`
}

// RuntimeClients lists where the room's code can run.
func (c *Client) RuntimeClients(ctx context.Context) (*RuntimeClients, error) {
	return call[RuntimeClients](ctx, c, "runtime_clients", nil)
}

// RequestRuntime asks the person at a host to allow the operations, and waits
// at most [MaxWait] for the answer. While that is pending, the same call goes
// on waiting and does not ask again.
func (c *Client) RequestRuntime(ctx context.Context, target string, operations []RuntimeOperation, wait time.Duration) (*RuntimeRequest, error) {
	input := fields{"target": target, "operations": operations, "waitMs": wait.Milliseconds()}
	return call[RuntimeRequest](ctx, c, "runtime_request", input)
}
