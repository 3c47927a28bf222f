package crabrix

import (
	"context"
	"sync"
)

const noticeBuffer = 1024

// Subscribe delivers notices from this room and later ones. The channel closes
// when the context ends, when the client does, or when the receiver falls
// 1,024 notices behind: it never skips one, and never holds up a call.
func (c *Client) Subscribe(ctx context.Context) (<-chan Notice, error) {
	b := c.bridge
	listening, stop := context.WithCancel(ctx)
	notices := b.subscribers.add(stop)
	go func() {
		select {
		case <-listening.Done():
		case <-b.ended.Done():
		}
		b.subscribers.remove(notices)
	}()
	if err := b.call(ctx, "subscribe", fields{"kinds": noticeKinds}, nil); err != nil {
		stop()
		return nil, err
	}
	return notices, nil
}

type subscribers struct {
	mu    sync.Mutex
	stops map[chan Notice]context.CancelFunc
}

func (s *subscribers) add(stop context.CancelFunc) chan Notice {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stops == nil {
		s.stops = map[chan Notice]context.CancelFunc{}
	}
	notices := make(chan Notice, noticeBuffer)
	s.stops[notices] = stop
	return notices
}

func (s *subscribers) remove(notices chan Notice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.removeLocked(notices)
}

func (s *subscribers) removeLocked(notices chan Notice) {
	if stop, ok := s.stops[notices]; ok {
		stop()
		delete(s.stops, notices)
		close(notices)
	}
}

func (s *subscribers) publish(notice Notice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for notices := range s.stops {
		select {
		case notices <- notice:
		default:
			s.removeLocked(notices)
		}
	}
}
