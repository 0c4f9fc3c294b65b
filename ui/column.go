package ui

import (
	"cmp"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

func textColumn[R any](c draw.Column, text func(R) string) column[R] {
	return column[R]{c, func(_ *scene, r R) draw.Line { return known(draw.Plain, text(r)) }, ascending(text), nil}
}

// wordColumn is a textColumn whose text depends on the language. It sorts as in English.
func wordColumn[R any](c draw.Column, words func(phrase.Lang, R) string) column[R] {
	english := func(r R) string { return words(phrase.Lang{}, r) }
	return column[R]{c, func(s *scene, r R) draw.Line { return known(draw.Plain, words(s.Lang, r)) }, ascending(english), nil}
}

func countColumn[R any](title message.Template, drop int, tone draw.Tone, count func(R) int64) column[R] {
	return column[R]{draw.Column{Title: title, Right: true, Drop: drop}, func(_ *scene, r R) draw.Line {
		if n := count(r); n != 0 {
			return known(tone, phrase.Count(n))
		}
		return draw.Faint.Text("·")
	}, descending(count), func(r R) bool { return count(r) > 0 }}
}

func shareColumn[R any](title message.Template, drop int, share func(R) (part, whole int64)) column[R] {
	return column[R]{
		draw.Column{Title: title, Right: true, Drop: drop},
		func(_ *scene, r R) draw.Line { return known(draw.Plain, phrase.Share(share(r))) },
		descending(func(r R) float64 {
			part, whole := share(r)
			return float64(part) / float64(max(whole, 1))
		}),
		func(r R) bool {
			part, whole := share(r)
			return part >= 0 && whole > 0
		},
	}
}

func durationColumn[R any](title message.Template, drop int, duration func(R) time.Duration) column[R] {
	return column[R]{
		draw.Column{Title: title, Right: true, Drop: drop},
		func(_ *scene, r R) draw.Line { return known(draw.Plain, phrase.Duration(duration(r))) },
		descending(duration),
		func(r R) bool { return duration(r) >= 0 },
	}
}

// when shows the column only if some row is filled, or with nil always.
func (c column[R]) when(filled func(R) bool) column[R] {
	c.filled = filled
	return c
}

// failureColumns keep refusals apart from the failures that look like them.
func failureColumns[R any](stats func(R) *snapshot.Stats) []column[R] {
	of := func(class call.Class) func(R) int64 {
		return func(r R) int64 { return phrase.OfClass(stats(r), class) }
	}
	return []column[R]{
		countColumn("429", 1, draw.Bad, of(call.Throttled)).when(nil),
		countColumn("401", 6, draw.Odd, of(call.Unauthorized)),
		countColumn("403", 6, draw.Odd, of(call.Forbidden)),
		countColumn("503", 6, draw.Odd, of(call.Unavailable)),
	}
}

func known(tone draw.Tone, text string) draw.Line {
	text = cmp.Or(text, phrase.Unknown)
	if text == phrase.Unknown {
		tone = draw.Faint
	}
	return tone.Text(text)
}

func waitP90(s *snapshot.Stats) time.Duration {
	if s.Waits == nil || s.Waits.Count == 0 {
		return call.Unknown
	}
	return s.Waits.P90
}

// labelled is a line of a detail panel, wrapped under its label. With no text there is no line.
func (s *scene) labelled(label message.Template, tone draw.Tone, text string, width int) []draw.Line {
	return draw.Hang(draw.Faint.Text(s.Say(label)).Left(labelWidth), tone.Wrap(text, width-labelWidth))
}

const labelWidth = 11

func stateTone(s snapshot.State) draw.Tone {
	return [...]draw.Tone{draw.Bad, draw.Odd, draw.Odd, draw.Warn, draw.Faint, draw.Good}[s]
}

func fillTone(share float64) draw.Tone {
	switch {
	case share >= 0.95:
		return draw.Bad
	case share >= 0.8:
		return draw.Warn
	}
	return draw.Good
}

func gaugeBar(s *scene, g snapshot.Gauge, width int) draw.Line {
	if g.Basis == snapshot.NoBasis {
		return draw.Faint.Text(s.Say("unknown")).Left(width)
	}
	return fillTone(phrase.Level(g)).Gauge(phrase.Level(g), width)
}

func classTone(c call.Class) draw.Tone {
	return [...]draw.Tone{draw.Good, draw.Bad, draw.Odd, draw.Odd, draw.Odd, draw.Plain, draw.Warn}[c]
}

func findingTone(f *snapshot.Finding) draw.Tone {
	if !f.Active {
		return draw.Faint
	}
	return [...]draw.Tone{draw.Accent, draw.Warn, draw.Bad}[f.Severity]
}
