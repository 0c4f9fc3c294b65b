package ui

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// callPage shows one call, its source line and its retry chain.
type callPage struct {
	document
	task
	call  call.Call
	asked bool
	chain []engine.Try
	err   error
}

func openCall(s *scene, c *call.Call) page {
	p := &callPage{call: *c}
	p.document = document{name: s.Say("line %d", c.Line), text: p.lines}
	return p
}

func (p *callPage) load(ctx context.Context, feed Feed, _ *scene) tea.Cmd {
	if p.asked || p.call.Time == 0 {
		return nil
	}
	p.asked = true
	call := p.call
	return start(ctx, &p.task, func(ctx context.Context) ([]engine.Try, error) { return findChain(ctx, feed, call) },
		func(chain []engine.Try, err error) {
			p.chain, p.err = chain, err
		})
}

// findChain returns nil when the calls around target are gone. It looks across keys first, since a retry can swap
// its key, and narrows the search when a busy job's later calls crowd the target out of the feed's answer.
func findChain(ctx context.Context, feed Feed, target call.Call) ([]engine.Try, error) {
	who, at := target.Caller.Value(), target.Time.Time()
	key := who.KeyID()
	q := call.Query{Job: who.Job, Endpoint: target.Endpoint.Value()}
	for _, reach := range []time.Duration{15 * time.Minute, 5 * time.Minute, 20 * time.Second} {
		q.From, q.To = at.Add(-reach), at.Add(reach)
		calls, _, err := feed.Calls(ctx, q)
		switch {
		case err != nil:
			return nil, err
		case slices.ContainsFunc(calls, func(c call.Call) bool { return callID(&c) == callID(&target) }):
			return engine.Chain(calls, target), nil
		case len(calls) < call.MaxQueried:
			return nil, nil
		}
		q.Key = &key
	}
	return nil, nil
}

// place is the call's index in its chain, or -1.
func (p *callPage) place() int {
	return slices.IndexFunc(p.chain, func(t engine.Try) bool { return callID(&t.Call) == callID(&p.call) })
}

func (p *callPage) lines(s *scene, width int) []draw.Line {
	c, who := &p.call, p.call.Caller.Value()
	title := draw.Join(classTone(c.Class).Text(s.Status(c)+" "+s.Word(c.Class)), draw.Strong.Text(" "+s.Endpoint(c.Endpoint.Value())))
	lines := []draw.Line{draw.Rule(title, nil, width)}
	add := func(label message.Template, text string) {
		lines = append(lines, s.labelled(label, draw.Plain, text, width)...)
	}

	when := callTime(s.zone, c, time.DateTime)
	if c.Time != 0 {
		when += phrase.Time(c.Time.Time(), s.zone, " MST")
	}
	if c.Duration >= 0 {
		when += s.Say(", took %s", phrase.Duration(c.Duration))
	}
	if c.Wait >= 0 {
		when += s.Say(", told to wait %s", phrase.Duration(c.Wait))
	}
	add("time ", when) // with the space, it is translated differently from the limit named "time"
	add("caller", s.Say("%s on %s", s.Job(who.Job), s.Key(who.KeyID())))
	add("env", who.Env)
	add("refused by", s.LimitName(c.Cause))
	source := draw.Faint.Wrap(s.Say("The line's text was not kept."), width)
	if c.Detail != nil {
		add("url", c.Detail.URL())
		add("request id", cmp.Or(c.Detail.RequestID(), phrase.Unknown))
		label := message.Template("headers")
		for _, h := range c.Detail.Headers() {
			add(label, h.Name+": "+h.Value)
			label = ""
		}
		source = draw.Plain.Fold(c.Detail.Text(), width)
	}
	place := draw.Strong.Text(phrase.Place(c)).Shorten(width - 3)
	source = slices.Insert(source, 0, draw.Rule(place, draw.Faint.Text(s.Say("redacted")), width))
	// Whichever is shorter comes first, so that neither pushes the other off the screen for no need.
	chain := p.chainLines(s, width)
	if len(chain) > len(source) {
		return slices.Concat(lines, source, chain)
	}
	return slices.Concat(lines, chain, source)
}

func (p *callPage) chainLines(s *scene, width int) []draw.Line {
	c, why := &p.call, ""
	switch {
	case p.working():
		why = s.spinner + " " + s.Say("looking…")
	case p.err != nil:
		why = s.Say("unknown: %s", p.err.Error())
	case c.Time == 0, c.Endpoint.Value() == "":
		why = s.Say("unknown: the log has no time or no URL")
	case p.chain == nil:
		why = s.Say("unknown: the calls around it are not retained")
	case len(p.chain) == 1 && c.Class == call.OK:
		why = s.Say("none: it succeeded at the first try")
	case len(p.chain) == 1:
		why = s.Say("none seen")
	}
	if why != "" {
		return s.labelled("retries", draw.Plain, why, width)
	}
	rows := make([][]draw.Line, len(p.chain))
	for i, try := range p.chain {
		rows[i] = []draw.Line{
			draw.Plain.Text(strconv.Itoa(i + 1)), draw.Plain.Text(callTime(s.zone, &try.Call, phrase.Clock)),
			classTone(try.Class).Text(s.Status(&try.Call)), draw.Plain.Text(try.Caller.Value().Key),
			columns.Known(draw.Plain, phrase.Duration(try.Wait)), columns.Known(draw.Plain, phrase.Duration(try.Paused)), verdictOn(s, try),
			draw.Faint.Text(strconv.FormatInt(try.Line, 10)),
		}
	}
	columns := []draw.Column{
		{Title: "TRY", Right: true, Drop: 3}, {Title: "TIME", Drop: 2}, {Title: "STATUS"}, {Title: "KEY", Least: 10, Drop: 5},
		{Title: "WAIT ASKED", Right: true}, {Title: "TAKEN", Right: true}, {Drop: 1}, {Title: "LINE", Right: true, Drop: 4},
	}
	title := draw.Strong.Text(s.Say("retry chain: try %d of %d", p.place()+1, len(p.chain)))
	return append([]draw.Line{draw.Rule(title, nil, width)}, draw.Table(s, columns, rows, p.place(), width)...)
}

func verdictOn(s *scene, try engine.Try) draw.Line {
	slack := 100 * time.Millisecond
	if try.Traits.Has(call.CoarseTime | call.CoarseWait) {
		slack = time.Second
	}
	if try.Paused >= 0 && try.Paused+slack < try.Wait {
		return draw.Bad.Text(s.Say("too early"))
	}
	return nil
}
