package parse

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"time"
	"unique"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/parse/names"
	"ratetop/parse/provider"
	"ratetop/parse/record"
)

func from(n *float64, unit time.Duration) time.Duration {
	if n == nil || *n < 0 || *n*float64(unit) > 1e17 {
		return call.Unknown
	}
	return time.Duration(math.Round(*n * float64(unit)))
}

func (w *Worker) takeEvent(text string) {
	b := w.block
	var e event
	if err := json.Unmarshal([]byte(text), &e); err != nil || e.Format != eventFormat || e.Time != nil && e.Time.Year() > 2200 {
		b.problem(w.line, "broken event, or one from a later ratetop")
		return
	}
	who := call.Caller{
		Key: names.Tidy(e.Key), Host: names.Host(e.Host), Job: names.Tidy(cmp.Or(w.origin.Job, e.Job)), Env: names.Tidy(e.Env),
		Address: names.Tidy(e.Address), Kind: names.Constant(e.KeyKind, call.ByName), JobGuessed: e.JobGuessed && w.origin.Job == "",
	}
	if w.parser.opts.KeyBy == "host" && who.Host != "" {
		who.Key, who.Kind = who.Host, call.ByHost
	}
	who.Key = w.parser.namer.SavedKey(who.Key, who.Host)
	p := w.parser.namer.Providers.Named(e.Provider)
	if p == nil {
		p = cmp.Or(w.parser.namer.Providers.For(who.Host, "", false), w.parser.namer.Profile)
	}
	if p != nil {
		who.Provider = &p.Provider
	}
	c := call.Call{
		Time: instantOrZero(e.Time), Duration: from(e.Duration, time.Millisecond), Wait: from(e.Wait, time.Second),
		Date: instantOrZero(e.ServerDate), Caller: unique.Make(who), Endpoint: unique.Make(names.Tidy(e.Endpoint)),
		Cause: names.Tidy(e.Cause), Source: w.origin.Name, Line: w.line, Status: call.Status(e.Status), Class: names.Constant(e.Class, call.NoResponse),
		ID: hashOfID(e.RequestID), FirstTry: e.FirstTry, Attempt: e.Attempt,
	}
	var f figures
	cost := call.Cost{
		Model: w.models.Name(e.Model), Tokens: f.saved("tokens", e.Tokens), Points: f.saved("cost", e.Points),
		Input: f.saved("input tokens", e.InputTokens), Output: f.saved("output tokens", e.OutputTokens),
	}
	w.keepCost(&c, cost, f.bad)
	c.Request, _ = strconv.ParseUint(e.RequestHash, 16, 64)
	c.Idempotency, _ = strconv.ParseUint(e.IdempotencyHash, 16, 64)
	for bit, name := range traitNames {
		if slices.Contains(e.Traits, name) {
			c.Traits |= 1 << bit
		}
	}
	if u := e.Unsized; u != nil {
		c.Unsized = &call.Reading{Limit: call.Limit{Name: names.Tidy(u.Name)}, Reset: from(u.Reset, time.Second)}
	}
	if g := e.Gate; g != nil {
		c.Gate = w.gates.shared(call.Gate{RefusedBy: names.Tidy(g.RefusedBy), DelayedBy: names.Tidy(g.DelayedBy), WouldRefuse: names.Tidy(g.WouldRefuse)})
	}
	var r record.Record
	for _, l := range e.Limits {
		if l.Limit > 0 && l.Used >= 0 {
			c.Limits = append(c.Limits, call.Reading{Used: l.Used, Reset: from(l.Reset, time.Second), Limit: call.Limit{
				Name: names.Tidy(l.Name), Capacity: l.Limit, Window: max(from(&l.Window, time.Second), 0),
				Algorithm: names.Constant(l.Algorithm, call.Concurrency), Unit: names.Constant(l.Unit, call.InTokens), Scope: names.Constant(l.Scope, call.Shared),
			}})
			r.Headers = append(r.Headers, provider.Header{Kind: &provider.Kind{Name: names.Tidy(l.Name)}, Value: human.Number(l.Used) + "/" + human.Number(l.Limit)})
		}
	}
	if w.parser.opts.Detail {
		r.Put(record.URL, e.URL)
		r.Put(record.RequestID, e.RequestID)
		t := targetOf(&r)
		c.Detail = newDetail(&r, text, &t, w.parser.opts.Part)
	}
	b.countFormat("events", 1)
	b.countFields(&c, who.Kind > call.ByAddress, !who.JobGuessed, false)
	b.calls = append(b.calls, c)
	b.noteCall(len(b.calls)-1, &callNote{unitless: -1})
}
