package crabrix

import (
	"context"
	"time"
)

// Mode is what a link allows.
type Mode string

// The modes.
const (
	ModeEdit Mode = "edit"
	ModeView Mode = "view"
)

// Reach says where a link works.
type Reach string

// The reaches.
const (
	ReachThisMachine Reach = "this-machine"
	ReachNetwork     Reach = "network"
)

// Edition is a Rust edition.
type Edition string

// The editions.
const (
	Edition2021 Edition = "2021"
	Edition2024 Edition = "2024"
)

// CreateOptions describes a new room. Only Name is needed.
type CreateOptions struct {
	Name string `json:"name"`
	// Files maps paths to texts.
	Files map[string]string `json:"files,omitempty"`
	// EntryFile defaults to main.rs, else src/main.rs.
	EntryFile string `json:"entryFile,omitempty"`
	// Lifetime defaults to an hour, and cannot be extended.
	Lifetime time.Duration `json:"-"`
	// Edition defaults to 2021.
	Edition Edition `json:"edition,omitempty"`
}

// Created is a new room's status, with its edit link.
type Created struct {
	Status
	Invitation
	// CreatorKey is in no link. Keep it for [Client.ConnectAsCreator].
	CreatorKey string `json:"creatorKey"`
	// Normalized lists the paths whose line ends or byte order mark changed.
	Normalized []string `json:"normalized"`
}

// Invitation is a link and where it works.
type Invitation struct {
	// Link is a secret: whoever has it gets in.
	Link  string `json:"link"`
	Reach Reach  `json:"reach"`
	// ReachNote says what to do about a link for this machine only.
	ReachNote string `json:"reachNote"`
}

// Handoff is an [Invitation], with what it allows and until when.
type Handoff struct {
	Invitation
	Mode      Mode      `json:"mode"`
	ExpiresAt time.Time `json:"expiresAt"`
}

// Create makes a room and enters it. If that fails, the current room stays
// connected.
func (c *Client) Create(ctx context.Context, options CreateOptions) (*Created, error) {
	return call[Created](ctx, c, "create", struct {
		CreateOptions
		LifetimeMinutes float64 `json:"lifetimeMinutes,omitempty"`
	}{options, options.Lifetime.Minutes()})
}

// Connect enters the room of a link. If that fails, the current room stays
// connected.
func (c *Client) Connect(ctx context.Context, link string) (*Status, error) {
	return call[Status](ctx, c, "connect", fields{"link": link})
}

// ConnectAsCreator is like [Client.Connect], and gives a restarted creator
// back the rights to end the room and to make view links.
func (c *Client) ConnectAsCreator(ctx context.Context, link, creatorKey string) (*Status, error) {
	return call[Status](ctx, c, "connect", fields{"link": link, "creatorKey": creatorKey})
}

// Share gives a link to the room; the empty mode means your own. Of the
// editors, only the creator can make a view link.
func (c *Client) Share(ctx context.Context, mode Mode) (*Handoff, error) {
	return call[Handoff](ctx, c, "handoff", fields{"mode": mode})
}

// Disconnect leaves the room, which lives on. The client can enter another.
func (c *Client) Disconnect(ctx context.Context) error {
	return c.bridge.call(ctx, "disconnect", nil, nil)
}

// EndRoom ends the room for everyone. Only its creator can.
func (c *Client) EndRoom(ctx context.Context) error {
	return c.bridge.call(ctx, "end_room", nil, nil)
}
