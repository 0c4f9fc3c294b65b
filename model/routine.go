package model

// routine notices a lane that repeats one URL even when it succeeds, as a poller or a client of one POST endpoint does.
type routine struct {
	request uint64
	at      Instant
	pace    float32 // seconds from a success to the next call
	repeats int32
}

func (r *routine) established() bool { return r.repeats >= 3 }

func (s *step) followRoutine(request uint64) {
	r, p := &s.lane.routine, s.job.program
	if request == r.request && request != 0 {
		r.repeats, r.pace = min(r.repeats+1, 8), float32(s.start.Sub(r.at).Seconds())
	} else if r.request != 0 && r.repeats > 0 {
		r.repeats--
	}
	if request == p.lastOK && p.lastOKKey != s.key && request != 0 {
		p.tours++
	}
	if s.call.Class != OK {
		request = 0
	}
	r.request, r.at, p.lastOK, p.lastOKKey = request, s.at, request, s.key
}
