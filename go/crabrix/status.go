package crabrix

import (
	"context"
	"time"
)

// StatusOptions narrows a status to what is new, or waits for something new.
type StatusOptions struct {
	// Since is an earlier [Status.Cursor]. Only what others did after it is listed.
	Since string `json:"since,omitempty"`
	// Wait is how long to wait for someone else to act, at most [MaxWait].
	Wait time.Duration `json:"-"`
	// IncludeDiff adds what changed in the source since the cursor.
	IncludeDiff bool `json:"includeDiff,omitempty"`
}

// Status is a room's files, people and events. It holds no link.
type Status struct {
	Listing
	Presence
	// Revision names the project's content, and is the same on every client.
	Revision string `json:"revision"`
	// Connected is false while reconnecting; the rest is then the last state known.
	Connected bool   `json:"connected"`
	Mode      Mode   `json:"mode"`
	Format    int    `json:"format"`
	Name      string `json:"name"`
	// EntryFile is empty when the project has none.
	EntryFile  string    `json:"entryFile"`
	Edition    Edition   `json:"edition"`
	ExpiresAt  time.Time `json:"expiresAt"`
	CanEndRoom bool      `json:"canEndRoom"`
	Events     []Event   `json:"events"`
	// EventsIncomplete says that Since was too old or from another connection.
	EventsIncomplete bool `json:"eventsIncomplete"`
	// Cursor is the next call's [StatusOptions.Since].
	Cursor string `json:"cursor"`
	Diff   string `json:"diff"`
}

// Presence is who is in the room, and what they have selected.
type Presence struct {
	Participants []Participant `json:"participants"`
	Selections   []Selection   `json:"selections"`
}

// Participant is someone in the room. A name is a label, not an identity.
type Participant struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Mode Mode   `json:"mode"`
	Self bool   `json:"self"`
}

// EventKind says what an [Event] is, and so which of its fields are set.
type EventKind string

// The kinds of event.
const (
	EventEdit    EventKind = "edit"    // Paths
	EventMessage EventKind = "message" // Text
	EventJoin    EventKind = "join"
	EventLeave   EventKind = "leave"
	EventRun     EventKind = "run" // Outcome, Diagnostics and Preview, as that participant reports them
)

// Event is something that a participant did.
type Event struct {
	Kind        EventKind `json:"kind"`
	By          string    `json:"by"`
	At          time.Time `json:"at"`
	Paths       []string  `json:"paths"`
	Text        string    `json:"text"`
	Outcome     Outcome   `json:"outcome"`
	Diagnostics int       `json:"diagnostics"`
	Preview     string    `json:"preview"`
}

// Status describes the room. With Wait, it first waits for someone else to do
// something; typing counts once it pauses.
func (c *Client) Status(ctx context.Context, options StatusOptions) (*Status, error) {
	return call[Status](ctx, c, "status", struct {
		StatusOptions
		WaitMs int64 `json:"waitMs"`
	}{options, options.Wait.Milliseconds()})
}
