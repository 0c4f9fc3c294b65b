package parse

import (
	"time"

	"ratetop/model/call"
	"ratetop/parse/stamp"
)

const (
	// jump is a step in time that the calls after it have to bear out.
	jump = 5 * time.Minute
	// zoneJump is one that a wrong zone could make: zones differ by 30 minutes or more.
	zoneJump = 25 * time.Minute
	// disorder is how far out of order the lines of an orderly log can be.
	disorder = time.Minute
	// maxStrays is the longest run of stray times, and fewStrays the longest where it could well be a log of its own.
	maxStrays, fewStrays = 64, 4
	// witnesses is how many calls after a run show that time has come back.
	witnesses = 16
)

// A timeline takes a source's calls oldest first. It fills in what their times leave open, and gives a stray time the
// previous call's. After a real gap time goes on, and in logs joined end to end it starts again; after strays it comes
// back to where it was.
type timeline struct {
	out     []call.Call
	pending []call.Call // from a jump on, until enough have come to judge it
	reader  stamp.Reader
	written call.Instant // no line so far was written after this; zero if unknown
	arrived call.Instant // when the lines at hand came, once the source is followed

	previous, latest call.Instant
	passed, falls    int64 // calls with a good time, and the jumps back among them
	strays, inRow    int64
	firstStray       int64 // the line of the first stray time
}

func (t *timeline) pass(c *call.Call, doubt stamp.Doubt) {
	if doubt != (stamp.Doubt{}) && c.Time != 0 {
		c.Time = t.place(c.Time, doubt)
	}
	switch {
	case c.Time == 0:
		t.out = append(t.out, *c)
	case len(t.pending) == 0 && c.Time.Sub(t.previous).Abs() <= jump:
		t.accept(c)
	default:
		t.pending = append(t.pending, *c)
		for len(t.pending) >= maxStrays+witnesses {
			t.judge(0)
		}
	}
}

func (t *timeline) place(at call.Instant, doubt stamp.Doubt) call.Instant {
	if later := doubt.Later(at); later.Sub(t.arrived).Abs() <= disorder {
		return later
	}
	n := len(t.pending)
	if t.previous != 0 {
		placed := t.reader.Follow(t.previous, at, doubt)
		if n == 0 || n <= witnesses && t.passed > witnesses && placed.Sub(t.previous).Abs() <= disorder { // after strays
			return placed
		}
	}
	if n == 0 {
		return at
	}
	return t.reader.Follow(t.pending[n-1].Time, at, doubt)
}

func (t *timeline) accept(c *call.Call) {
	t.previous, t.latest = c.Time, max(t.latest, c.Time)
	t.passed++
	t.inRow = 0
	if n := len(t.out); n < cap(t.out) && &t.out[:n+1][n] == c {
		t.out = t.out[:n+1]
	} else {
		t.out = append(t.out, *c)
	}
}

func (t *timeline) mend(c *call.Call, at call.Instant) {
	if t.strays == 0 {
		t.firstStray = c.Line
	}
	t.strays++
	t.inRow++
	c.Time = at
	c.Traits |= call.CoarseTime
	t.out = append(t.out, *c)
}

// judgeAll judges every pending call, as no more are coming for now.
func (t *timeline) judgeAll(now call.Instant) {
	for len(t.pending) > 0 {
		t.judge(now)
	}
}

// judge passes on the pending calls up to the next jump. now is zero while more calls can come.
func (t *timeline) judge(now call.Instant) {
	n := 0
	if t.previous == 0 {
		for run := t.straysAtStart(); n < run; n++ {
			t.mend(&t.pending[n], t.pending[run].Time)
		}
	}
	switch c := &t.pending[n]; {
	case t.previous != 0 && (t.comesBack() || now != 0 && t.strayAtEnd(now)):
		t.mend(c, t.previous)
	case c.Time < t.previous:
		t.falls++
		fallthrough
	default:
		t.accept(c)
	}
	for n++; n < len(t.pending) && t.pending[n].Time.Sub(t.previous).Abs() <= jump; n++ {
		t.accept(&t.pending[n])
	}
	t.pending = t.pending[n:]
	if len(t.pending) == 0 {
		t.pending = nil
	}
}

// impossible says whether a time is after its line was written, although its neighbour's is not. If both are, it is the
// zone or the file's own time that is wrong.
func (t *timeline) impossible(at, neighbour call.Instant) bool {
	return t.written != 0 && at.Sub(t.written) > jump && neighbour.Sub(t.written) <= jump
}

// straysAtStart counts the strays that a source begins with.
func (t *timeline) straysAtStart() int {
	calls := t.pending
	run := 1
	for run < len(calls) && calls[run].Time.Sub(calls[run-1].Time).Abs() <= jump {
		run++
	}
	if run > maxStrays || len(calls)-run < min(2*run, witnesses) {
		return 0
	}
	ahead := calls[0].Time.Sub(calls[run].Time)
	rest := calls[run:min(run+witnesses, len(calls))]
	orderly := 2*rising(rest, rest[0].Time, calls[0].Time, ahead > 0) > len(rest)
	if orderly && (t.impossible(calls[0].Time, rest[0].Time) || run <= fewStrays && (ahead > zoneJump || ahead < -365*day)) {
		return run
	}
	return 0
}

// rising counts the calls that go on in order from a time. If the stray is ahead, they must stay well before it.
func rising(calls []call.Call, from, stray call.Instant, ahead bool) (n int) {
	for i := range calls {
		if at := calls[i].Time; at.Sub(from) >= -disorder && (!ahead || stray.Sub(at) > jump) {
			from = at
			n++
		}
	}
	return n
}

// comesBack says whether the first pending call starts a short run, after which time goes on from before it.
func (t *timeline) comesBack() bool {
	calls, at := t.pending, t.pending[0].Time
	step := at.Sub(t.previous)
	unsorted := t.falls > 2 && 20*t.falls > t.passed
	if unsorted || step < 0 && step >= -zoneJump {
		return false
	}
	run := 1
	for run < len(calls) && rising(calls[run:run+1], t.previous, at, step > 0) == 0 {
		run++
	}
	length := int64(run) + t.inRow
	if run == len(calls) || length > maxStrays {
		return false
	}
	if t.impossible(at, calls[run].Time) {
		return true
	}
	after := calls[run:min(run+witnesses, len(calls))]
	agree := rising(after, t.previous, at, step > 0)
	if 2*agree < len(after) || length > fewStrays && (4*length > t.passed || step.Abs() <= zoneJump) {
		return false
	}
	// The way back is about as long as the way there. Another log would have run on, or caught up.
	back := calls[run-1].Time.Sub(calls[run].Time).Abs()
	switch {
	case step.Abs() > day:
		return back > day/2 && (step > 0 || calls[run].Time.Sub(t.previous) < day)
	case step < 0:
		return back > -step/2 && back < -2*step && 2*agree >= witnesses && t.passed >= witnesses
	}
	return (back < 2*step || back > day) && (step > zoneJump || 2*agree >= witnesses)
}

// strayAtEnd judges a run that no call follows. Only the clock and the distant past can tell it from a real gap.
func (t *timeline) strayAtEnd(now call.Instant) bool {
	at, last := t.pending[0].Time, t.pending[len(t.pending)-1].Time
	step := at.Sub(t.previous)
	length := int64(len(t.pending)) + t.inRow
	switch {
	case length > maxStrays || length > t.passed && length > fewStrays || at.Sub(now).Abs() <= jump:
		return false
	case step < -365*day, step > day && at.Sub(now) > day:
		return length <= fewStrays || t.impossible(at, t.previous)
	}
	// A log that is read in the wrong zone ends after it was written too, but gets there in smaller steps.
	return t.impossible(at, t.previous) && step+jump >= last.Sub(t.written)
}
