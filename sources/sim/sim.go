// Package sim simulates jobs that call a Cafe24-like API, and writes their log. It drives the demo, and gives tests
// incidents whose truth is known. It shares no code with the model, so that each can check the other.
package sim

import (
	"container/heap"
	"iter"
	"math/rand/v2"
	"time"
)

// A Scenario is some jobs and the server that they call.
type Scenario struct {
	Jobs   []Job
	Server Server
	Start  time.Time
	Seed   uint64
}

// A Line is one logged call.
type Line struct {
	Time   time.Time
	Key    string
	Status int
	Text   string // JSON, with its newline
}

// world is a running scenario. Each worker is a coroutine that yields how long it sleeps.
type world struct {
	Scenario
	rng      *rand.Rand
	now      time.Duration
	sleepers sleepers
	spawned  int
	server   *server
	logged   []Line
	serial   int
}

type sleeper struct {
	until time.Duration
	order int
	wake  func() (time.Duration, bool)
	stop  func()
}

// Lines runs the scenario. The same scenario gives the same lines, in time order.
func (s Scenario) Lines() iter.Seq[Line] {
	return func(yield func(Line) bool) {
		w := &world{Scenario: s, rng: rand.New(rand.NewPCG(s.Seed, 1))}
		w.server = newServer(s.Server, rand.New(rand.NewPCG(s.Seed, 2)))
		defer func() {
			for _, s := range w.sleepers {
				s.stop()
			}
		}()
		for i := range s.Jobs {
			w.spawn(s.Jobs[i].Start, w.schedule(&s.Jobs[i]))
		}
		for len(w.sleepers) > 0 {
			next := heap.Pop(&w.sleepers).(*sleeper)
			w.now = next.until
			if d, more := next.wake(); more {
				next.until += max(d, 0)
				heap.Push(&w.sleepers, next)
			}
			for _, line := range w.logged {
				if !yield(line) {
					return
				}
			}
			w.logged = w.logged[:0]
		}
	}
}

// Log returns the whole log of a scenario that ends.
func (s Scenario) Log() (log []byte) {
	for line := range s.Lines() {
		log = append(log, line.Text...)
	}
	return log
}

func (w *world) spawn(after time.Duration, worker iter.Seq[time.Duration]) {
	w.spawned++
	s := &sleeper{until: w.now + after, order: w.spawned}
	s.wake, s.stop = iter.Pull(worker)
	heap.Push(&w.sleepers, s)
}

// about varies d by up to a share either way.
func (w *world) about(d time.Duration, share float64) time.Duration {
	return time.Duration(float64(d) * (1 + share*(2*w.rng.Float64()-1)))
}

type sleepers []*sleeper

func (s sleepers) Len() int      { return len(s) }
func (s sleepers) Swap(i, j int) { s[i], s[j] = s[j], s[i] }
func (s *sleepers) Push(x any)   { *s = append(*s, x.(*sleeper)) }

func (s sleepers) Less(i, j int) bool {
	return s[i].until < s[j].until || s[i].until == s[j].until && s[i].order < s[j].order
}

func (s *sleepers) Pop() any {
	last := (*s)[len(*s)-1]
	*s = (*s)[:len(*s)-1]
	return last
}
