package model

import (
	"slices"
	"time"
)

// writes holds a key's successful writes of the last rewriteWithin, oldest first.
type writes struct {
	recent  []write
	repeats int32 // with onRewrite, how often this write has been repeated in a row
}

type write struct {
	request, idempotency uint64
	at                   Instant
	repeats              int32
}

const (
	rewriteWithin = 2 * time.Second
	maxWrites     = 64
)

func (s *step) followWrite() {
	w := write{idempotency: s.call.Idempotency, at: s.at}
	if s.lane.endpoint.item && s.call.Request != 0 {
		w.request = s.call.Request ^ s.lane.endpoint.methodID
	}
	if w.request == 0 && w.idempotency == 0 {
		return
	}
	if s.key.writes == nil {
		s.key.writes = new(writes)
	}
	ws, within := s.key.writes, rewriteWithin
	if s.call.Traits.Has(CoarseTime) {
		within = time.Second
	}
	ws.recent = slices.DeleteFunc(ws.recent, func(old write) bool {
		if s.start.Sub(old.at) > within {
			return true
		}
		same := w.request != 0 && w.request == old.request || w.idempotency != 0 && w.idempotency == old.idempotency
		if same {
			s.events |= onRewrite
			w.repeats = old.repeats + 1
		}
		return same
	})
	ws.repeats = w.repeats
	if len(ws.recent) < maxWrites {
		ws.recent = append(ws.recent, w)
	}
}
