// Package headroom records the highest use of each key's limits in each step of time, such as each hour.
package headroom

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
)

// Caps on a table: its steps, and its cells over all limits.
const maxSteps, maxCells = 10_000, 5_000_000

// maxQuietest is as many quiet steps as one sentence can name.
const maxQuietest = 3

// ErrTooManyCells says that the step is too short for the input.
var ErrTooManyCells = errors.New("that makes too many cells (the most is 10,000 steps, or 5 million over all limits): take a longer step, or a shorter span")

// A Table is the peaks of every key that has a limit, the tightest first.
type Table struct {
	Step     time.Duration
	Steps    []time.Time // the start of each, from the input's first to its last
	Keys     []Key
	Quietest []int // the steps with the most room on the fullest key, the best first
	NoLimit  int   // keys that are left out, since no limit of theirs is known
}

// A Key is one key's limits.
type Key struct {
	call.KeyID
	Limits []Limit
	Peaks  []float64 // of all its limits
	Peak   float64
	total  float64 // of Peaks
}

// A Limit is the most that one limit was used in each step: 1 is full, and Unknown where the input does not tell.
type Limit struct {
	Name, Model string
	Learned     bool
	AtLeast     bool // the peaks are lower bounds, since the logs lack calls or costs
	Peaks       []float64
}

// A Recorder is an observer that keeps the peaks.
type Recorder struct {
	step time.Duration
	zone *time.Location

	keys    [][]*series // by the key's Number
	covered map[int64]bool
	cells   int

	// The step of the latest call, by its start.
	current     int64
	from, until call.Instant
}

// A series is one limit's steps that had calls, in order.
type series struct {
	limit *limit.Limit
	cells []cell
}

type cell struct {
	step       int64
	peak, last float32
	lastAt     call.Instant
}

// NewRecorder counts steps from midnight in a zone.
func NewRecorder(step time.Duration, zone *time.Location) *Recorder {
	return &Recorder{step: step, zone: zone, covered: map[int64]bool{}}
}

// stepOf returns the start of the step that holds t.
func (r *Recorder) stepOf(t call.Instant) call.Instant {
	_, offset := t.Time().In(r.zone).Zone()
	local := t.Add(time.Duration(offset) * time.Second)
	start := t - local%call.Instant(r.step)
	if changed, _ := t.Time().In(r.zone).ZoneBounds(); r.step >= 24*time.Hour && start.Time().Before(changed) {
		_, before := start.Time().In(r.zone).Zone()
		start = start.Add(time.Duration(offset-before) * time.Second) // the day began on the other clock
	}
	return start
}

// See implements engine.Observer.
func (r *Recorder) See(c *engine.Facts) {
	if !c.Counted || c.At == 0 || c.Call.Class == call.NoResponse || r.cells > maxCells || len(r.covered) > maxSteps {
		return
	}
	if c.At < r.from || c.At >= r.until {
		r.from = r.stepOf(c.At)
		r.current = int64(r.from)
		// The step is looked up again after a minute, since a change of the clocks can end it early.
		r.until = r.from.Add(min(r.step, c.At.Sub(r.from)+time.Minute))
		r.covered[r.current] = true
	}
	if missing := c.Key.Number + 1 - len(r.keys); missing > 0 {
		r.keys = append(r.keys, make([][]*series, missing)...)
	}
	own := &r.keys[c.Key.Number]
	for _, l := range c.Key.Limits {
		if l.Fill < 0 {
			continue
		}
		i := slices.IndexFunc(*own, func(s *series) bool { return s.limit == l })
		if i < 0 {
			i = len(*own)
			*own = append(*own, &series{limit: l})
		}
		fill := l.Fill
		if l == c.Blamed && !l.Costed() {
			fill = max(fill, 1)
		}
		r.note((*own)[i], fill, c.At)
	}
}

// Forget implements engine.Observer.
func (r *Recorder) Forget(k *engine.Key) {
	if k.Number >= len(r.keys) {
		return
	}
	for _, s := range r.keys[k.Number] {
		r.cells -= len(s.cells)
	}
	r.keys[k.Number] = nil
}

func (r *Recorder) note(s *series, fill float32, at call.Instant) {
	i := len(s.cells)
	for i > 0 && s.cells[i-1].step > r.current {
		i--
	}
	if i == 0 || s.cells[i-1].step < r.current {
		s.cells = slices.Insert(s.cells, i, cell{step: r.current})
		r.cells++
		i++
	}
	c := &s.cells[i-1]
	c.peak = max(c.peak, fill)
	c.last, c.lastAt = fill, at
}

// Table returns the peaks of an engine's keys.
func (r *Recorder) Table(keys []*engine.Key) (Table, error) {
	t := Table{Step: r.step}
	steps := r.steps()
	limits := 0
	for _, own := range r.keys {
		limits += len(own)
	}
	if len(steps) > maxSteps || r.cells > maxCells || limits*len(steps) > maxCells {
		return t, ErrTooManyCells
	}
	for _, step := range steps {
		t.Steps = append(t.Steps, step.Time())
	}
	for _, k := range keys {
		if k.Number < len(r.keys) && len(r.keys[k.Number]) > 0 {
			t.Keys = append(t.Keys, r.key(k, steps))
		} else if k.Counted {
			t.NoLimit++
		}
	}
	t.rank()
	return t, nil
}

// rank puts the tightest keys first, and finds the quietest steps.
func (t *Table) rank() {
	slices.SortStableFunc(t.Keys, func(a, b Key) int {
		return cmp.Or(cmp.Compare(min(b.Peak, 1), min(a.Peak, 1)), cmp.Compare(b.total, a.total))
	})
	t.Quietest = quietest(t.Keys, len(t.Steps))
}

// steps lists the steps from the first that is covered to the last, and stops once they are too many.
func (r *Recorder) steps() (steps []call.Instant) {
	var first, last int64
	for step := range r.covered {
		first, last = min(cmp.Or(first, step), step), max(last, step)
	}
	for at := call.Instant(first); at != 0 && at <= call.Instant(last) && len(steps) <= maxSteps; {
		steps = append(steps, at)
		next := r.stepOf(at.Add(r.step))
		if next <= at { // a day of 25 hours
			next = r.stepOf(at.Add(r.step + time.Hour))
		}
		at = max(next, at+1)
	}
	return steps
}

func (r *Recorder) key(k *engine.Key, steps []call.Instant) Key {
	var limits []Limit
	for _, s := range r.keys[k.Number] {
		peaks := r.peaks(s.cells, steps, s.limit.Window)
		limits = append(limits, Limit{Name: s.limit.Name, Model: s.limit.Model(), Learned: s.limit.Learned != nil, AtLeast: k.AtLeast(s.limit), Peaks: peaks})
	}
	return newKey(k.KeyID, limits)
}

// peaks gives every step a share, from the cells of those that had calls.
func (r *Recorder) peaks(cells []cell, steps []call.Instant, window time.Duration) []float64 {
	peaks := make([]float64, len(steps))
	var before cell
	for i, step := range steps {
		peaks[i] = call.Unknown
		if r.covered[int64(step)] {
			peaks[i] = before.carried(step, window)
		}
		for ; len(cells) > 0 && cells[0].step <= int64(step); cells = cells[1:] {
			before = cells[0]
			peaks[i] = float64(before.peak)
		}
	}
	return peaks
}

// newKey takes at least one limit.
func newKey(id call.KeyID, limits []Limit) Key {
	k := Key{KeyID: id, Limits: limits, Peaks: slices.Clone(limits[0].Peaks)}
	for i := range k.Peaks {
		for _, l := range limits {
			k.Peaks[i] = max(k.Peaks[i], l.Peaks[i])
		}
		k.Peak = max(k.Peak, k.Peaks[i])
		k.total += max(k.Peaks[i], 0)
	}
	return k
}

// carried is about what is left of a step's last use when a later one begins, in which the key had no call.
func (c cell) carried(step call.Instant, window time.Duration) float64 {
	if c.lastAt == 0 || window <= 0 {
		return 0
	}
	return float64(c.last) * max(1-step.Sub(c.lastAt).Seconds()/window.Seconds(), 0)
}

// quietest ranks the steps by their fullest key, and then by all keys. It names the best third, up to three.
func quietest(keys []Key, steps int) (best []int) {
	most, sum := slices.Repeat([]float64{call.Unknown}, steps), make([]float64, steps)
	for _, k := range keys {
		for i, p := range k.Peaks {
			most[i] = max(most[i], p)
			sum[i] += p
		}
	}
	for i := range steps {
		if most[i] >= 0 {
			best = append(best, i)
		}
	}
	slices.SortStableFunc(best, func(a, b int) int { return cmp.Or(cmp.Compare(most[a], most[b]), cmp.Compare(sum[a], sum[b])) })
	return best[:min((len(best)+1)/3, maxQuietest)]
}
