package sources

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"ratetop/model"
	"ratetop/parse"
)

// pastSpan is how much time the counts of an earlier moment cover.
const pastSpan = 10 * time.Minute

// At returns the state at an earlier moment, by reading the time before it through a fresh engine.
func (s *Session) At(ctx context.Context, t time.Time) (*model.Snapshot, error) {
	e, plan, err := s.rerun(ctx, model.Query{From: t.Add(-pastSpan), To: t}, false)
	if err != nil {
		return nil, err
	}
	snapshot := e.Snapshot(t)
	snapshot.Mode, snapshot.Simulated = model.PastMode, s.cfg.Demo
	if plan.base != nil {
		snapshot.Sources = plan.base.Sources
	}
	if !plan.whole {
		snapshot.Notices = append(snapshot.Notices, notRetained)
	}
	return snapshot, nil
}

const notRetained = "some calls of this time are not retained: they came from a pipe or from a file that is gone"

// WhatIf replays a key's demand from one time to another. With no changes, it ranks candidates.
func (s *Session) WhatIf(ctx context.Context, key model.KeyID, from, to time.Time, changes []model.Change) (model.WhatIf, error) {
	e, plan, err := s.rerun(ctx, model.Query{From: from, To: to, Key: &key}, true)
	if err != nil {
		return model.WhatIf{}, err
	}
	result, err := e.WhatIf(ctx, "", changes)
	if !plan.whole {
		result.Caveats = append(result.Caveats, notRetained)
	}
	return result, err
}

// Engine returns the engine, for use once Run has returned.
func (s *Session) Engine() *model.Engine { return s.engine }

func (s *Session) rerun(ctx context.Context, q model.Query, demand bool) (*model.Engine, revisit, error) {
	opts := s.cfg.Model
	opts.Since, opts.Until, opts.Demand, opts.History = q.From, q.To, demand, !demand
	if !q.From.IsZero() {
		q.From = q.From.Add(-warmUp)
	}
	plan := s.history.plan(&q)
	if plan.base != nil && plan.whole && !plan.base.From.IsZero() {
		opts.Watched = slices.MaxFunc([]time.Time{q.From, plan.base.From}, time.Time.Compare)
	}
	e := model.NewEngine(opts)
	err := s.visit(ctx, &plan, &q, e.Add)
	for _, m := range plan.metrics {
		if m.Time >= model.InstantOf(q.From) && !demand {
			e.AddMetrics(m)
		}
	}
	e.Finish()
	return e, plan, err
}

// maxListed is the most calls that Calls returns.
const maxListed = 5000

// Calls returns the latest calls that q selects, oldest first. whole is false when some of the span is no longer
// retained. With no q.From, it looks as far back as is cheap, and at least 10 minutes from q.To.
func (s *Session) Calls(ctx context.Context, q model.Query) (calls []model.Call, whole bool, err error) {
	if q.From.IsZero() {
		if q.From = s.history.cheapFrom(); !q.To.IsZero() && q.To.Add(-pastSpan).Before(q.From) {
			q.From = q.To.Add(-pastSpan)
		}
	}
	latest := func() {
		slices.SortStableFunc(calls, func(a, b model.Call) int { return cmp.Compare(a.Time, b.Time) })
		calls = slices.Delete(calls, 0, max(len(calls)-maxListed, 0))
	}
	plan := s.history.plan(&q)
	err = s.visit(ctx, &plan, &q, func(batch []model.Call) {
		for _, c := range batch {
			c.Limits = slices.Clone(c.Limits) // or each would keep its neighbours' alive
			calls = append(calls, c)
		}
		if len(calls) > 2*maxListed {
			latest()
		}
	})
	latest()
	return calls, plan.whole, err
}

// visit passes on the calls of a plan that q selects, in time order.
func (s *Session) visit(ctx context.Context, plan *revisit, q *model.Query, take func([]model.Call)) error {
	kept := plan.calls
	slices.SortStableFunc(kept, func(a, b model.Call) int { return cmp.Compare(a.Time, b.Time) })
	if len(plan.files) == 0 {
		take(kept)
		return ctx.Err()
	}
	var feeds []*feed
	for _, p := range plan.files {
		f := s.reopen(p)
		if f == nil {
			plan.whole = false
			continue
		}
		defer f.close()
		f.text, f.segment = io.LimitReader(f.text, p.end-f.splitter.Offset()), nil
		feeds = append(feeds, &feed{stream: &f.stream, assembler: s.parser.NewAssembler()})
		if !q.To.IsZero() {
			feeds[len(feeds)-1].until = model.InstantOf(q.To.Add(disorder))
		}
	}
	c := s.newCrew(ctx)
	defer c.dismiss()
	var twins twins
	selected := func(calls []model.Call) {
		calls = slices.DeleteFunc(calls, func(c model.Call) bool { return !q.Matches(&c) })
		if len(calls) > 0 {
			n, _ := slices.BinarySearchFunc(kept, calls[0].Time, func(c model.Call, t model.Instant) int { return cmp.Compare(c.Time, t) })
			take(kept[:n])
			kept = kept[n:]
			take(calls)
		}
	}
	c.guard(func() {
		s.merge(c, feeds, func(*feed, *parse.Block) {}, func(calls []model.Call) bool {
			selected(twins.filter(calls, len(feeds) > 1, func(string) {}))
			return c.ctx.Err() == nil
		})
		selected(twins.flush())
		take(kept)
	})
	return context.Cause(c.ctx)
}

// reopen finds a segment's file, under its own name or a rotated one, and moves to the place. It returns nil if the
// file is gone.
func (s *Session) reopen(p place) *file {
	for _, path := range append([]string{p.path}, siblings(p.path)...) {
		if info, err := os.Stat(path); err != nil || !os.SameFile(info, p.info) {
			continue
		}
		f, err := s.openFile(path, p.source)
		if err != nil {
			return nil
		}
		if err := f.skip(p.from.offset, p.from.line); err != nil && !errors.Is(err, io.EOF) {
			f.close()
			return nil
		}
		return f
	}
	return nil
}
