package ui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// callsPage lists calls, newest first: those that the feed found, and the snapshot's recent ones after them.
type callsPage struct {
	*list[*call.Call]
	task
	scope  call.Query // which calls to list; its From and To are not set
	origin call.Origin
	aim    bool // select the latest failure when the calls arrive

	asked   question
	query   call.Query
	covered time.Time // the input's last call when the feed was asked
	found   foundCalls
	err     error
}

// A question holds all that a query of the feed depends on. The feed is asked again when it changes.
type question struct {
	moment                           time.Time // zero for the present
	asked, filtered, failed, loading bool
}

type foundCalls struct {
	calls []call.Call
	whole bool
}

// askEvery spaces out the re-reading that a list needs when calls outrun the snapshot's recent ones.
const askEvery = 5 * time.Second

func callsView() page { return newCallsPage(call.Query{}) }

func openCalls(name string, scope call.Query, origin call.Origin) page {
	p := newCallsPage(scope)
	p.name, p.origin, p.aim = name, origin, true
	return p
}

func newCallsPage(scope call.Query) *callsPage {
	p := &callsPage{scope: scope}
	p.list = callList(p.calls)
	p.empty, p.intro = p.whyNone, p.caveat
	return p
}

func (p *callsPage) load(ctx context.Context, feed Feed, s *scene) tea.Cmd {
	now := question{asked: true, filtered: len(s.filter.terms) > 0, failed: s.filter.onlyFailures(), loading: s.Loading}
	q := p.scope
	q.Failed, q.To = now.failed, s.To
	if s.Mode == snapshot.PastMode {
		now.moment, q.From, q.To = s.Now, s.Now.Add(-call.Lookback), s.Now
	}
	outrun := s.Mode != snapshot.PastMode && !s.Loading && len(s.Recent) > 0 &&
		s.Recent[0].Time > call.InstantOf(p.covered) && s.To.Sub(p.covered) > askEvery
	if p.origin == call.FromMetrics || now == p.asked && (!outrun || p.working()) {
		return nil
	}
	if now != p.asked {
		p.found, p.query, p.err = foundCalls{whole: true}, call.Query{}, nil
		p.invalidate()
	}
	p.asked, p.covered = now, s.To
	if p.scope == (call.Query{}) && !now.filtered && s.Mode != snapshot.PastMode {
		p.stop()
		return nil // the recent calls will do
	}
	if q.Key != nil && s.Mode != snapshot.PastMode {
		if k := findKey(s.Snapshot, *q.Key); k != nil {
			q.To = k.Last // a key that went quiet has its calls further back
		}
	}
	return start(ctx, &p.task, func(ctx context.Context) (f foundCalls, err error) {
		f.calls, f.whole, err = feed.Calls(ctx, q)
		if now.filtered {
			f.calls = makeSearchable(ctx, f.calls)
		}
		return f, err
	}, func(found foundCalls, err error) {
		p.found, p.query, p.err = found, q, err
		p.invalidate()
		if p.aim && !p.picked {
			p.selectFailure(s)
		}
	})
}

func (p *callsPage) selectFailure(s *scene) {
	rows := p.refresh(s)
	i := slices.IndexFunc(rows, func(c *call.Call) bool { return c.Class == call.Throttled })
	if i < 0 {
		i = slices.IndexFunc(rows, func(c *call.Call) bool { return failedTerm.isStatus(c.Status, c.Class) })
	}
	if i >= 0 {
		p.move(s, i-p.at)
	}
}

func (p *callsPage) calls(s *scene) []*call.Call {
	if p.origin == call.FromMetrics {
		return nil
	}
	rows, from := pointers(p.found.calls), call.InstantOf(p.query.To)
	have := map[rowID]bool{}
	for _, c := range rows {
		if c.Time >= from || c.Time == 0 {
			have[callID(c)] = true
		}
	}
	scope := p.scope
	scope.Knowledge = s.Knowledge
	for i := range s.Recent {
		if c := &s.Recent[i]; c.Time >= from && scope.Matches(c) && !have[callID(c)] {
			rows = append(rows, c)
		}
	}
	slices.Reverse(rows)
	return rows
}

func (p *callsPage) whyNone(s *scene) string {
	switch {
	case p.origin == call.FromMetrics, s.Total.Calls > 0 && !slices.ContainsFunc(s.Keys, fromLog):
		return s.Say("Metrics count calls but do not list them. Add a log as a source to see single calls.")
	case p.working():
		return s.spinner + " " + s.Say("Looking for the calls…")
	case p.err != nil:
		return s.Say("The calls cannot be read: %s", p.err.Error())
	case s.Total.Calls == 0:
		return waiting(s)
	case !p.found.whole:
		return s.Say("These calls are no longer retained: a pipe cannot be read twice.")
	}
	return s.Say("No such call in the stretch of log before this moment. n and p go to incidents.")
}

func fromLog(k *snapshot.Key) bool { return k.Origin == call.FromLog }

func (p *callsPage) caveat(s *scene, _ int) []draw.Line {
	switch {
	case len(p.refresh(s)) == 0:
	case p.err != nil:
		return []draw.Line{draw.Warn.Text(s.Say("Older calls cannot be read: %s", p.err.Error()))}
	case !p.found.whole:
		return []draw.Line{draw.Warn.Text(s.Say("Older calls are not retained."))}
	case len(p.found.calls) >= call.MaxQueried:
		return []draw.Line{draw.Faint.Text(s.Say("The latest %d calls. f keeps only failures; ← goes further back.", call.MaxQueried))}
	}
	return nil
}

func callList(rows func(*scene) []*call.Call) *list[*call.Call] {
	return &list[*call.Call]{columns: callColumns, rows: rows, id: callID, has: callHas, opens: openCall}
}

func callID(c *call.Call) rowID {
	return rowID{key: c.Caller.Value().KeyID(), name: c.Source, number: c.Line, at: c.Time}
}

var callColumns = []columns.Column[*call.Call]{
	{
		Column: draw.Column{Title: "TIME", Drop: 1},
		Cell: func(s columns.Context, c *call.Call) draw.Line {
			return columns.Known(draw.Plain, callTime(s.Zone, c, phrase.Clock))
		},
	},
	{
		Column: draw.Column{Title: "STATUS"},
		Cell:   func(s columns.Context, c *call.Call) draw.Line { return classTone(c.Class).Text(s.Status(c)) },
		Sort:   columns.Descending(func(c *call.Call) call.Status { return c.Status }),
	},
	columns.Text(draw.Column{Title: "KEY", Least: 8, Drop: 4}, func(c *call.Call) string { return c.Caller.Value().Key }),
	columns.Text(draw.Column{Title: "JOB", Least: 13, Drop: 2}, func(c *call.Call) string { return c.Caller.Value().Job }).
		When(func(c *call.Call) bool { return c.Caller.Value().Job != "" }),
	columns.Words(draw.Column{Title: "ENDPOINT", Least: 20, Path: true}, func(lang phrase.Lang, c *call.Call) string {
		return lang.Endpoint(c.Endpoint.Value())
	}),
	columns.Duration("TOOK", 5, func(c *call.Call) time.Duration { return c.Duration }),
	columns.Duration("WAIT", 3, func(c *call.Call) time.Duration { return c.Wait }),
	{Column: draw.Column{Title: "LIMIT", Drop: draw.Extra, Right: true}, Cell: func(_ columns.Context, c *call.Call) draw.Line {
		if len(c.Limits) == 0 {
			return columns.Known(draw.Plain, "")
		}
		return draw.Plain.Text(reading(c.Limits[0]))
	}, Filled: func(c *call.Call) bool { return len(c.Limits) > 0 }},
	{
		Column: draw.Column{Title: "LINE", Least: 18, Path: true, Drop: draw.Extra + 1},
		Cell:   func(_ columns.Context, c *call.Call) draw.Line { return draw.Faint.Text(phrase.Place(c)) },
	},
}

// callTime adds milliseconds to a layout that ends in seconds, if the log has them.
func callTime(zone *time.Location, c *call.Call, layout string) string {
	if !c.Traits.Has(call.CoarseTime) {
		layout += ".000"
	}
	return phrase.Time(c.Time.Time(), zone, layout)
}

func reading(r call.Reading) string {
	return phrase.Use(snapshot.Gauge{Limit: r.Limit, Used: r.Used, Basis: snapshot.Reported})
}

// A searchable holds what a filter looks at in a call's Detail, since redacting it for every key press takes too long.
type searchable struct {
	call.Detail
	lowerCase string
}

func searchedText(d call.Detail) string {
	if ready, ok := d.(*searchable); ok {
		return ready.lowerCase
	}
	return strings.ToLower(d.URL() + "\n" + d.RequestID())
}

func makeSearchable(ctx context.Context, calls []call.Call) []call.Call {
	calls = slices.Clone(calls)
	for i := 0; i < len(calls) && ctx.Err() == nil; i++ {
		if d := calls[i].Detail; d != nil {
			calls[i].Detail = &searchable{d, searchedText(d)}
		}
	}
	return calls
}

func callHas(c *call.Call, t term) bool {
	who := c.Caller.Value()
	return t.inKey(who.KeyID()) || t.in(jobField, who.Job) || t.in(endpointField, c.Endpoint.Value()) || t.isStatus(c.Status, c.Class) ||
		t.field == anyField && c.Detail != nil && strings.Contains(searchedText(c.Detail), strings.ToLower(t.word))
}
