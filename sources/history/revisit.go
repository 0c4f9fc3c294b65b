package history

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/model/whatif"
	"ratetop/sources/pipeline"
)

// At returns the state at an earlier moment, by reading the time before it through a fresh engine.
func (h *History) At(ctx context.Context, t time.Time) (*snapshot.Snapshot, error) {
	e, plan, err := h.rerun(ctx, call.Query{From: t.Add(-call.Lookback), To: t}, false)
	if err != nil {
		return nil, err
	}
	s := e.Snapshot(t)
	s.Mode = snapshot.PastMode
	s.Simulated = h.Pipeline.Simulated
	if plan.present != nil {
		s.Sources = plan.present.Sources
	}
	if !plan.whole {
		s.Notices = append(s.Notices, notRetained.String())
	}
	return s, nil
}

const notRetained message.Template = "some calls of this time are not retained: they came from a pipe or from a file that is gone"

// WhatIf replays a key's demand from one time to another. With no changes, it ranks candidates. A limit is tried on
// every key.
func (h *History) WhatIf(ctx context.Context, key call.KeyID, from, to time.Time, changes []whatif.Change) (whatif.WhatIf, error) {
	q, name := call.Query{From: from, To: to}, ""
	switch {
	case whatif.TriesLimit(changes):
	case h.sharesLimit(key):
		name = key.Name
	default:
		q.Key = &key
	}
	e, plan, err := h.rerun(ctx, q, true)
	if err != nil {
		return whatif.WhatIf{}, err
	}
	result, err := e.WhatIf(ctx, name, changes)
	if !plan.whole {
		result.Caveats = append(result.Caveats, message.New(notRetained))
	}
	return result, err
}

// sharesLimit says whether other keys can draw on one of a key's limits.
func (h *History) sharesLimit(key call.KeyID) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	pooled := func(g snapshot.Gauge) bool { return g.Scope == call.PerAddress || g.Scope == call.Shared }
	return h.latest != nil && slices.ContainsFunc(h.latest.Keys, func(k *snapshot.Key) bool {
		return k.KeyID == key && slices.ContainsFunc(k.Limits, pooled)
	})
}

func (h *History) rerun(ctx context.Context, q call.Query, demand bool) (*model.Engine, *plan, error) {
	opts := h.Pipeline.Model
	opts.Since, opts.Until = q.From, q.To
	opts.Demand, opts.History = demand, !demand
	if !q.From.IsZero() {
		q.From = q.From.Add(-pipeline.WarmUp)
	}
	plan := h.plan(&q)
	if plan.present != nil && plan.whole && !plan.present.From.IsZero() {
		opts.Watched = slices.MaxFunc([]time.Time{q.From, plan.present.From}, time.Time.Compare)
	}
	if plan.present != nil { // a part of the input would teach less than all of it has
		opts.Knowledge, opts.NoLearn = plan.present.Knowledge, true
	}
	e := model.NewEngine(opts)
	err := h.visit(ctx, plan, &q, e.Add)
	for _, m := range plan.metrics {
		if m.Time >= call.InstantOf(q.From) && !demand {
			e.AddMetrics(m)
		}
	}
	e.Finish()
	return e, plan, err
}

// Calls returns the latest calls that q selects, oldest first, and whether all of the span is retained.
func (h *History) Calls(ctx context.Context, q call.Query) (calls []call.Call, whole bool, err error) {
	if q.From.IsZero() {
		q.From = h.cheapFrom()
		if !q.To.IsZero() && q.To.Add(-call.Lookback).Before(q.From) {
			q.From = q.To.Add(-call.Lookback)
		}
	}
	latest := func() {
		slices.SortStableFunc(calls, byTime)
		calls = slices.Delete(calls, 0, max(len(calls)-call.MaxQueried, 0))
	}
	plan := h.plan(&q)
	err = h.visit(ctx, plan, &q, func(batch []call.Call) {
		for _, c := range batch {
			c.Limits = slices.Clone(c.Limits) // or each would keep its neighbours' alive
			calls = append(calls, c)
		}
		if len(calls) > 2*call.MaxQueried {
			latest()
		}
	})
	latest()
	return calls, plan.whole, err
}

func byTime(a, b call.Call) int { return cmp.Compare(a.Time, b.Time) }

// visit passes on the calls of a plan that q selects, in time order.
func (h *History) visit(ctx context.Context, p *plan, q *call.Query, take func([]call.Call)) error {
	var logs []*pipeline.Log
	for _, part := range p.files {
		log, release := part.reopen(part.from.offset, part.from.line)
		if log == nil {
			p.whole = false
			continue
		}
		defer release()
		log.Text = io.LimitReader(log.Text, part.end-log.Splitter.Offset())
		logs = append(logs, log)
	}
	kept := p.calls
	slices.SortStableFunc(kept, byTime)
	err := ctx.Err()
	if len(logs) > 0 {
		err = h.Pipeline.Reread(ctx, logs, q, func(calls []call.Call) {
			if len(calls) > 0 {
				n, _ := slices.BinarySearchFunc(kept, calls[0], byTime)
				take(kept[:n])
				kept = kept[n:]
				take(calls)
			}
		})
	}
	take(kept)
	return err
}
