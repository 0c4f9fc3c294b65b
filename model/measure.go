package model

import (
	"slices"
	"time"
)

// maxCauses caps the names that replies can give to a key's refusals.
const maxCauses = 16

// doubted is the latest run of refusals that no limit explained. Refusals come back sooner than the accepted calls
// that started with them, so an estimate may show why only afterwards.
type doubted struct {
	count int64
	at    Instant
}

// measure moves the key's limits on by one step, and puts a refusal down to the limit that was full.
func (k *key) measure(s *step, inOrder, counted bool) {
	k.ordered += s.calls
	k.host.calls += s.calls
	refused, best, known := s.call.Class == Throttled, 0, false
	s.roomy = true
	quiet := inOrder && !refused && k.accepted
	for _, l := range k.limits {
		if quiet && l.idles(s) {
			known = l.idle(s, counted) || known
			continue
		}
		var own report
		read := false
		for i := range s.call.Limits {
			if r := &s.call.Limits[i]; r.Name == l.Name {
				l.convert(&own, r, s.call, s.lane.endpoint)
				read = true
			}
		}
		short := l.short()
		if inOrder {
			if short && s.rushTime().Sub(s.job.rush.second) >= time.Second {
				s.before = max(s.before, l.fillAt(k, s.start))
			}
			l.advance(s, &own, read)
		} else if s.at != 0 && k.at.Sub(s.at) < l.Window && l.Algorithm != LeakyBucket {
			l.count(s, read)
		}

		used, capacity, basis := own.used, own.capacity, Reported
		switch {
		case read:
		case !inOrder:
			continue
		case l.Algorithm == LeakyBucket:
			used, capacity, basis = l.use(k, &l.seen, s.start)
		default:
			used, capacity, basis = l.use(k, &l.seen, s.at)
		}
		if basis == NoBasis {
			continue
		}
		fill := used / capacity
		known, s.roomy = true, s.roomy && fill <= s.opts.NearLimit
		if track := l.Track(); fill > s.fills[track] {
			s.fills[track] = fill
		}
		if counted && used > l.peak {
			l.peak = used
		}
		if inOrder || s.at == 0 {
			if due := l.follow(used, s.at); fill > s.opts.NearLimit || due && fill > forecastFrom && l.Algorithm != LeakyBucket {
				l.press(s, Gauge{Used: used, Basis: basis}, capacity, due)
			}
		}
		if fill < 0.7 || !l.full(used, capacity, read) {
			continue
		}
		if short {
			s.events |= onFull
		}
		if rank := blameRank(l, read); refused && rank > best {
			s.blamed, best = l, rank
		}
		if d := &k.doubted; !refused && !read && d.count > 0 && s.start <= d.at {
			l.refusals, d.count, k.trouble.cause = l.refusals+d.count, 0, l.Name
		}
	}
	s.roomy = s.roomy && known
	if refused {
		k.blame(s, counted)
	}
}

// idles says that a limit is an estimated quota, far from full. Most are so for most calls, and need only idle.
func (l *limit) idles(s *step) bool {
	return l.profiled && l.Algorithm == SlidingWindow && !l.reported && l.Window > time.Minute && (l.Unit == InCalls || l.Unit == InSeconds) &&
		l.window.sum+l.amountOf(s) < l.Capacity*s.opts.quietBelow
}

// idle is all that measure comes to for such a limit. It reports whether the limit's use is known.
func (l *limit) idle(s *step, counted bool) bool {
	l.window.add(s.at, l.amountOf(s), l.Window)
	if l.countedAt = s.at; l.Unit == InSeconds && !s.key.timed {
		return false
	}
	if l.window.sum <= l.peak && s.at < l.trend.due && !s.opts.History {
		return true
	}
	used := l.window.at(s.at, l.Window)
	if counted && used > l.peak {
		l.peak = used
	}
	if s.at >= l.trend.due {
		l.follow(used, s.at)
	}
	if s.opts.History {
		s.fills[l.Track()] = max(s.fills[l.Track()], used/l.Capacity)
	}
	return true
}

// advance moves the estimate, the report and the audit on.
func (l *limit) advance(s *step, own *report, read bool) {
	l.count(s, read)
	if !read {
		own = nil
	} else {
		l.read(own)
		if l.audit == nil && s.key.Origin == FromLog && l.auditable(own) {
			l.audit = new(audit)
		}
	}
	if l.audit != nil && l.audit.check(l, s, own) {
		s.events |= onUnseen
		s.hidden = l
	}
}

// press raises onPressure for the fullest limit that is near. The forecast is only made once a horizon.
func (l *limit) press(s *step, g Gauge, capacity float64, due bool) {
	g.Limit, g.FullIn = l.Limit, Unknown
	g.Capacity = capacity
	if due {
		g.FullIn = l.fullIn(g.Used, capacity, s.at)
	}
	if l.presses(g, s.opts.NearLimit) && (s.events&onPressure == 0 || g.Fill() > s.gauge.Fill()) {
		s.events |= onPressure
		s.near, s.gauge = l, g
	}
}

// blameRank orders limits that are full together: what the reply states comes before an estimate, and a quota before
// a bucket, since it blocks for longer.
func blameRank(l *limit, read bool) int {
	rank := 1
	if l.Algorithm != LeakyBucket {
		rank++
	}
	if read {
		rank += 2
	}
	return rank
}

func (k *key) blame(s *step, counted bool) {
	cause := s.call.Cause
	if l := k.limit(cause); l != nil || cause != "" {
		s.blamed, s.roomy = l, false
	}
	if s.blamed != nil {
		cause = s.blamed.Name
	}
	k.trouble.cause = cause
	switch {
	case !counted:
	case s.blamed != nil:
		s.blamed.refusals += s.calls
	case cause == "":
		if s.at.Sub(k.doubted.at) > 2*time.Second {
			k.doubted.count = 0
		}
		k.doubted = doubted{k.doubted.count + s.calls, s.at}
	default:
		if i := slices.IndexFunc(k.causes, func(c Cause) bool { return c.Limit == cause }); i >= 0 {
			k.causes[i].Count += s.calls
		} else if len(k.causes) < maxCauses {
			k.causes = append(k.causes, Cause{cause, s.calls})
		}
	}
}
