package report

import (
	"fmt"
	"io"

	"ratetop/model/whatif"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// WhatIf writes a what-if as one JSON object or, in any other format, as text.
func WhatIf(w io.Writer, format Format, result *whatif.WhatIf, lang phrase.Lang) error {
	if format == JSON {
		e := &encoder{w: w, lang: lang}
		e.whatIf("", result)
		return e.finish()
	}
	p := page{lang: lang}
	p.whatIf(result, lang)
	return p.writeTo(w)
}

func (p *page) whatIf(result *whatif.WhatIf, lang phrase.Lang) {
	title := lang.Say("What if (simulated)")
	if len(result.Keys) > 0 {
		title += ": " + lang.List(result.Keys)
	}
	p.heading(title)
	v := lang.WhatIf(result)
	p.text("  ", v.Trust)
	p.text("  ", v.Nothing)
	for i, o := range v.Options {
		p.text(fmt.Sprintf("  %d. ", i+1), o.Sentence)
		p.verbatim("     " + o.Flags)
	}
	for _, c := range v.Caveats {
		p.text("  "+lang.Say("Note:")+" ", c)
	}
	p.table(table{
		Title: lang.Say("Refusals by key"), Rows: v.ByKey,
		Columns: []draw.Column{name("KEY"), figure("OBSERVED"), figure("BEFORE"), figure("AFTER")},
	})
}

func (e *encoder) whatIf(name string, w *whatif.WhatIf) {
	e.open(name, '{')
	e.bool("simulated", true)
	e.strings("keys", w.Keys)
	e.open("observed", '{')
	e.int("throttled", w.Observed)
	e.close('}')
	if len(w.Keys) > 0 {
		e.open("replayed", '{')
		e.int("throttled", w.Replayed)
		e.close('}')
		predicted := w.Predicted
		if len(predicted.Changes) == 0 {
			predicted = whatif.Outcome{Throttled: w.Replayed, AtLeast: predicted.AtLeast}
		}
		e.outcome("predicted", predicted)
	}
	e.open("candidates", '[')
	for _, o := range w.Candidates {
		e.outcome("", o)
	}
	e.close(']')
	e.open("by_key", '[')
	for _, k := range w.ByKey {
		e.keyResult(k, len(w.Candidates) == 0 && len(w.Predicted.Changes) > 0)
	}
	e.close(']')
	e.strings("caveats", e.lang.Caveats(w))
	e.close('}')
}

// keyResult has a prediction only for changes that were asked for.
func (e *encoder) keyResult(k whatif.KeyResult, asked bool) {
	e.open("", '{')
	defer e.close('}')
	e.string("key", k.Key)
	e.int("observed", k.Observed)
	if !k.WasReplayed() {
		e.string("left_out", e.lang.Of(k.LeftOut))
		return
	}
	e.int("before", k.Replayed)
	if asked {
		e.int("after", k.Predicted)
	}
	if k.AtLeast {
		e.bool("at_least", true)
	}
	var notes []string
	for _, text := range k.Notes {
		notes = append(notes, e.lang.Of(text))
	}
	if len(notes) > 0 {
		e.strings("notes", notes)
	}
}

func (e *encoder) outcome(name string, o whatif.Outcome) {
	e.open(name, '{')
	e.string("flags", phrase.Flags(o))
	if o.Key != "" {
		e.string("key", o.Key)
	}
	e.int("throttled", o.Throttled)
	if o.AtLeast {
		e.bool("at_least", true)
	}
	e.float("added_delay_s", o.AddedDelay.Seconds())
	if name != "" && len(o.Refused) > 0 { // the prediction, not each candidate
		e.open("refused", '[')
		for _, r := range o.Refused {
			e.open("", '{')
			e.string("key", r.Key)
			e.string("job", r.Job)
			e.int("throttled", r.Throttled)
			e.close('}')
		}
		e.close(']')
	}
	e.close('}')
}
