package pipeline

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/parse"
)

// Options say how a Pipeline runs. Those that sources.Config has too mean the same here.
type Options struct {
	Parser            *parse.Parser
	Model             model.Options
	Follow, WallClock bool
	Replay            float64
	OnCalls           func([]call.Call) error
	OnSnapshot        func(*snapshot.Snapshot)
	Simulated         bool
	Recorder          Recorder

	// PlaceSpan returns the span, given where the input starts and ends. That is looked up only for a RelativeSpan.
	PlaceSpan    func(first, end time.Time) (Span, error)
	RelativeSpan bool

	Workers, BlockSize int // zero for what suits the machine and the input
}

// A Recorder is shown what goes into the engine, and the snapshots that come out.
type Recorder interface {
	KeepCalls([]call.Call)
	KeepMetrics(*call.Metrics)
	KeepSnapshot(*snapshot.Snapshot)
	// Forget says that the stored logs are about to be read again from their start.
	Forget()
}

// A Pipeline reads sources into one engine.
type Pipeline struct {
	Options
	sources    []Source
	clockShift atomic.Int64
	delay      atomic.Int64 // the Duration that was given to ExpectDelay
	disordered atomic.Bool  // some stored log had to be sorted
	pool       *pool        // nil until Run
	posts      chan func()  // tasks that other goroutines hand to Run's
	snapshots  chan *snapshot.Snapshot

	// The rest belongs to Run's goroutine.
	engine     *model.Engine
	span       Span
	rows       []*Row
	folded     snapshot.Source // the sum of the rows that were folded away
	duplicates duplicates
	running    int       // sources whose Run has not returned
	loading    bool      // the stored logs are not read yet
	past       []*Log    // the stored logs, until they have been read
	replayed   time.Time // the clock of --replay
	steps      stepping
	publishing
}

// New returns a pipeline with no sources.
func New(o Options) *Pipeline {
	if o.Workers == 0 {
		o.Workers = min(runtime.GOMAXPROCS(0), runtime.NumCPU(), maxWorkers)
	}
	return &Pipeline{Options: o, loading: true, posts: make(chan func(), 16), snapshots: make(chan *snapshot.Snapshot, 1)}
}

// Add takes a source, before Run.
func (p *Pipeline) Add(s Source) { p.sources = append(p.sources, s) }

// Close closes the sources. Run does so by itself.
func (p *Pipeline) Close() {
	for _, s := range p.sources {
		if open, ok := s.(interface{ Close() }); ok {
			open.Close()
		}
	}
}

// Now is the time on the session's clock.
func (p *Pipeline) Now() time.Time { return time.Now().Add(time.Duration(p.clockShift.Load())) }

// ShiftClock moves the session's clock.
func (p *Pipeline) ShiftClock(by time.Duration) { p.clockShift.Add(int64(by)) }

// Engine returns the engine, for use once Run has returned.
func (p *Pipeline) Engine() *model.Engine { return p.engine }

// Release lets go of the engine, once Run has returned.
func (p *Pipeline) Release() { p.engine, p.duplicates = nil, duplicates{} }

// Detach runs a task that may block for ever, as a read of stdin does. Run does not wait for it, but ends if it panics.
func (p *Pipeline) Detach(task func()) { go p.pool.guard(task) }

// Run reads the sources to their end or, with Follow, until ctx ends. It returns the last snapshot.
func (p *Pipeline) Run(ctx context.Context) (*snapshot.Snapshot, error) {
	defer close(p.snapshots)
	defer p.Close()
	p.pool = p.newPool(ctx)
	defer p.pool.close()

	var last *snapshot.Snapshot
	p.pool.guard(func() {
		p.engine = model.NewEngine(p.Model)
		p.publish() // finding the span can take a while
		if err := p.findSpan(); err != nil {
			p.pool.stop(err)
			return
		}
		p.engine = p.newEngine()
		p.load()
		p.serve()
		p.flush()
		last = p.snapshot()
	})
	if err := context.Cause(p.pool.ctx); err != nil && (!errors.Is(err, context.Cause(ctx)) || !p.Follow) {
		return nil, err
	}
	return last, nil
}

func (p *Pipeline) newEngine() *model.Engine {
	opts := p.Model
	opts.Since, opts.Until = p.span.Since, p.span.Until
	return model.NewEngine(opts)
}

func (p *Pipeline) start(s Source) {
	p.running++
	p.pool.spawn(func() {
		if err := s.Run(p.pool.ctx, p.span); err != nil && !p.Follow {
			p.pool.stop(err)
		}
		p.post(func() { p.running-- })
	})
}

// post runs a task on Run's goroutine, or at once before Run. It blocks while that is behind, so that no input is lost.
func (p *Pipeline) post(task func()) {
	if p.pool == nil {
		task()
		return
	}
	send(p.pool.ctx, p.posts, task)
}

// serve runs posts until the sources or the context end.
func (p *Pipeline) serve() {
	timer := time.NewTimer(0)
	defer timer.Stop()
	// A dashboard stays open on sources that have ended; a stream of events does not.
	for p.running > 0 || p.watched() {
		select {
		case task := <-p.posts:
			task()
			p.changed = true
			if !p.tickSoon {
				p.tickSoon = true
				timer.Reset(p.due.Sub(p.Now()))
			}
		case <-timer.C:
			if p.Follow { // a report must not depend on when lines came
				timer.Reset(p.tick())
			}
		case <-p.pool.ctx.Done():
			return
		}
	}
}

// take gives calls to the engine, once each.
func (p *Pipeline) take(calls []call.Call) {
	p.add(p.duplicates.filter(calls, p.intake()))
}

func (p *Pipeline) intake() *intake {
	in := &intake{sources: len(p.rows), dropped: p.countDropped}
	if p.Follow && !p.loading {
		in.now = call.InstantOf(p.Now())
	}
	return in
}

func (p *Pipeline) countDropped(c *call.Call, joined bool) {
	i := slices.IndexFunc(p.rows, func(r *Row) bool { return r.Name == c.Source })
	switch {
	case i < 0:
	case !joined:
		p.rows[i].unjoined++
	case c.Class != call.NoResponse || !c.Traits.Has(call.ProxyRefusal): // a delay or a dry run was never counted as a call
		p.rows[i].duplicates++
	}
}

func (p *Pipeline) add(calls []call.Call) {
	if len(calls) == 0 {
		return
	}
	p.changed = true
	if p.OnCalls == nil {
		p.engine.Add(calls)
		p.Recorder.KeepCalls(calls)
		return
	}
	if err := p.OnCalls(selected(calls, &call.Query{From: p.span.Since, To: p.span.Until})); err != nil {
		p.pool.stop(err)
	}
}

// selected filters calls in place.
func selected(calls []call.Call, q *call.Query) []call.Call {
	kept := calls[:0]
	for i := range calls {
		if q.Matches(&calls[i]) {
			kept = append(kept, calls[i])
		}
	}
	return kept
}

// flush gives the engine everything that is held back anywhere.
func (p *Pipeline) flush() {
	for _, r := range p.rows {
		r.flush()
	}
	if p.live && p.running > 0 && p.duplicates.nginx.joined {
		p.duplicates.nginx.lines = [actions]queue{} // their access lines are still in nginx's buffer
	}
	p.add(p.duplicates.flush(p.intake()))
	p.engine.Finish()
}
