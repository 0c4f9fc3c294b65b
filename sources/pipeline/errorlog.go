package pipeline

import (
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
)

const (
	// nginx stamps its error log and its access log a moment apart, to the second.
	nginxSkew = time.Second
	// maxService is how long after a delay or a dry run a request may end: the delay itself, and nginx's 60 s for an upstream.
	maxService = 2 * time.Minute

	// maxPollGap is how much later one followed file may be read than another that was written at the same moment.
	maxPollGap = 500 * time.Millisecond
	// A followed error line waits for a buffered access log: maxFlushWait until the logs are known to be a pair, then maxBufferWait.
	maxFlushWait, maxBufferWait = time.Minute, 15 * time.Minute

	// maxWaiting caps the lines of one kind that wait, and maxCompared those of one URL that a line is compared with.
	maxWaiting, maxCompared = 1 << 16, 256
)

// An action is what a line of the error log says that a limit did.
type action uint8

const (
	refusal action = iota
	delay
	dryRun
	actions
)

func actionOf(c *call.Call) action {
	switch {
	case c.Class == call.Throttled || c.Gate == nil:
		return refusal
	case c.Gate.DelayedBy != "":
		return delay
	}
	return dryRun
}

// limit returns the field of a gate that names the limit which took the action.
func (a action) limit(g *call.Gate) *string {
	return [actions]*string{&g.RefusedBy, &g.DelayedBy, &g.WouldRefuse}[a]
}

// errorLog joins the lines of nginx's error log to those of its access log. Only the first know the zone, and only the
// second the key, the status and the exact time. An error line with no access line is a call only if it is a refusal.
type errorLog struct {
	lines  [actions]queue // of the error log
	access queue          // lines whose error line may still come
	passed queue          // followed failures that waited in vain, so that a late error line is no second call

	sources        []string // those with error lines
	sawOthers      bool     // some call was no error line
	joined         bool     // some error line had an access line
	addressesAgree bool     // and the same client, which it has not if the access log has X-Forwarded-For
	latest         call.Instant
}

// An intake says how the calls that are being joined were read.
type intake struct {
	now     call.Instant // zero for stored logs, which come in time order
	sources int
	dropped func(c *call.Call, joined bool) // learns of each call that is not passed on
}

// concerns says whether a call must go through join.
func (e *errorLog) concerns(c *call.Call, in *intake) bool {
	return len(e.sources) > 0 || e.access.size() > 0 || c.Traits.Has(call.ProxyRefusal) || e.holds(c, in)
}

// holds says whether an access line should wait for an error line. Stored logs give the error line first.
func (e *errorLog) holds(c *call.Call, in *intake) bool {
	if len(e.sources) > 0 && in.now != 0 {
		return true
	}
	if c.Status != 503 && c.Status != 429 || c.Gate != nil && strings.Contains(c.Gate.RefusedBy, ":") {
		return false
	}
	return len(e.sources) > 0 || c.Traits.Has(call.AccessLog) || in.now != 0 && addressOf(c) != ""
}

// join takes a call, and appends to out those that wait no longer.
func (e *errorLog) join(out []call.Call, c *call.Call, in *intake) []call.Call {
	if in.now == 0 && c.Time > e.latest {
		e.latest = c.Time
		out = e.expire(out, in)
	}
	switch {
	case c.Traits.Has(call.ProxyRefusal):
		e.takeErrorLine(c, in)
	case e.takeZones(c, in) && in.now == 0, !e.holds(c, in) && (in.now == 0 || e.access.size() == 0):
		out = append(out, *c)
	default:
		e.access.push(c, in.now)
	}
	if max(e.access.size(), e.lines[refusal].size(), e.lines[delay].size(), e.lines[dryRun].size()) > maxWaiting {
		out = e.expire(out, in)
	}
	return out
}

func (e *errorLog) takeErrorLine(c *call.Call, in *intake) {
	if !slices.Contains(e.sources, c.Source) {
		e.sources = append(e.sources, c.Source)
	}
	a := actionOf(c)
	judge := func(access *call.Call) match { return e.match(access, c, a) }
	access := e.access.find(c.Request, judge)
	if access == nil {
		access = e.passed.find(c.Request, judge)
	}
	if access == nil {
		e.lines[a].push(c, in.now)
		return
	}
	e.merge(&access.Call, c, a, in)
}

// takeZones gives an access line what its error lines say, and reports whether one of them is a refusal.
func (e *errorLog) takeZones(c *call.Call, in *intake) (refused bool) {
	e.sawOthers = true
	for a := range actions {
		if line := e.lines[a].find(c.Request, func(line *call.Call) match { return e.match(c, line, a) }); line != nil {
			e.merge(c, &line.Call, a, in)
			e.lines[a].remove(line)
			refused = refused || a == refusal
		}
	}
	return refused
}

// match says how surely an access line and an error line of one URL are of one request.
func (e *errorLog) match(access, line *call.Call, a action) match {
	after := access.Time.Sub(line.Time)
	switch {
	case a == refusal && (after < -nginxSkew || after >= 2*nginxSkew || !mayBeRefusal(access)):
		return noMatch
	case a != refusal && (after < 0 || after > maxService || access.Duration >= 0 && after-access.Duration >= 2*nginxSkew):
		return noMatch
	case access.Gate != nil && !agrees(access.Gate, line, a):
		return noMatch
	case addressOf(access) == addressOf(line):
		return sure
	case e.addressesAgree && addressOf(access) != "":
		return noMatch
	}
	return possible
}

// mayBeRefusal leaves out the statuses that mean something else, though limit_req_status takes any from 400 on.
func mayBeRefusal(c *call.Call) bool {
	return c.Class == call.Throttled || c.Status >= 400 && !slices.Contains([]call.Status{401, 404, 499, 500, 502, 504}, c.Status)
}

// agrees says whether what is known of a request leaves room for an error line.
func agrees(g *call.Gate, line *call.Call, a action) bool {
	if known := *a.limit(g); known != "" {
		return !strings.Contains(known, ":") // the status variable names no zone
	}
	// limit_req acts once on a request. limit_conn may act too, where only the other's status is logged.
	return a == refusal || strings.HasPrefix(*a.limit(line.Gate), "limit_conn")
}

func addressOf(c *call.Call) string {
	if who := c.Caller.Value(); who.Kind == call.ByAddress {
		return who.Key
	}
	return c.Caller.Value().Address
}

func (e *errorLog) merge(access, line *call.Call, a action, in *intake) {
	var gate call.Gate
	if access.Gate != nil {
		gate = *access.Gate
	}
	if a == refusal {
		access.Class, access.Cause, gate.RefusedBy = call.Throttled, line.Cause, line.Cause
	} else {
		*a.limit(&gate) = *a.limit(line.Gate)
	}
	access.Gate = &gate
	e.joined = true
	e.addressesAgree = e.addressesAgree || addressOf(access) == addressOf(line)
	in.dropped(line, true)
}

var letThrough = new(call.Gate)

// expire appends to out the lines that have waited long enough.
func (e *errorLog) expire(out []call.Call, in *intake) []call.Call {
	now, waits := e.latest, [actions]time.Duration{2 * nginxSkew, maxService, maxService}
	accessWait := 2 * nginxSkew
	if in.now != 0 {
		now, accessWait = in.now, maxPollGap
		waits = [actions]time.Duration{e.liveWait(in), maxBufferWait, maxBufferWait}
	}
	for c := range e.access.popBefore(now.Add(-accessWait)) {
		// The error log has every refusal, so a 503 that it lacks is the upstream's.
		if c.Status == 503 && c.Gate == nil && e.joined {
			c.Gate = letThrough
		}
		if in.now != 0 && mayBeRefusal(c) {
			e.passed.push(c, now)
		}
		out = append(out, *c)
	}
	for range e.passed.popBefore(now.Add(-maxFlushWait)) {
		continue
	}
	for a := range actions {
		for c := range e.lines[a].popBefore(now.Add(-waits[a])) {
			if a == refusal {
				out = append(out, *c)
			} else {
				in.dropped(c, false)
			}
		}
	}
	return out
}

// liveWait is how long a followed refusal waits for its access line.
func (e *errorLog) liveWait(in *intake) time.Duration {
	switch {
	case e.joined:
		return maxBufferWait
	case e.sawOthers || in.sources > len(e.sources):
		return maxFlushWait
	}
	return 0
}

// endOfPast appends to out the lines that wait. If the logs are followed, recent error lines go on waiting.
func (e *errorLog) endOfPast(out []call.Call, in *intake) []call.Call {
	if in.now == 0 {
		return e.flush(out, in)
	}
	for _, c := range e.access.calls {
		c.since = 0
	}
	for a := range actions {
		for _, c := range e.lines[a].calls {
			c.since = min(c.since, in.now) // the log's clock may be ahead
		}
	}
	return e.expire(out, in)
}

// flush appends every line that waits to out.
func (e *errorLog) flush(out []call.Call, in *intake) []call.Call {
	atEnd := *in
	atEnd.now = endOfTime
	out = e.expire(out, &atEnd)
	e.passed = queue{}
	return out
}

const endOfTime call.Instant = 1 << 62
