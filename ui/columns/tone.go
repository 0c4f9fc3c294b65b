package columns

import (
	"cmp"

	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// Known draws text in a tone, or a faint dash if the text is empty or unknown.
func Known(tone draw.Tone, text string) draw.Line {
	text = cmp.Or(text, phrase.Unknown)
	if text == phrase.Unknown {
		tone = draw.Faint
	}
	return tone.Text(text)
}

// StateTone is the colour of a key's state.
func StateTone(s snapshot.State) draw.Tone {
	return [...]draw.Tone{draw.Bad, draw.Odd, draw.Odd, draw.Warn, draw.Faint, draw.Good}[s]
}

// From these shares of a limit on, its use is drawn as a warning and as an alarm.
const (
	warningFill = 0.8
	alarmFill   = 0.95
)

// FillTone is the colour of a share of a limit.
func FillTone(share float64) draw.Tone {
	switch {
	case share >= alarmFill:
		return draw.Bad
	case share >= warningFill:
		return draw.Warn
	}
	return draw.Good
}

// GaugeBar draws a limit's use as a bar.
func GaugeBar(lang phrase.Lang, g snapshot.Gauge, width int) draw.Line {
	if g.Basis == snapshot.NoBasis {
		return draw.Faint.Text(lang.Say("unknown")).Left(width)
	}
	return FillTone(phrase.Level(g)).Gauge(phrase.Level(g), width)
}
