package ui

import (
	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
)

// labelled is a line of a detail panel, wrapped under its label. With no text there is no line.
func (s *scene) labelled(label message.Template, tone draw.Tone, text string, width int) []draw.Line {
	return draw.Hang(draw.Faint.Text(s.Say(label)).Left(labelWidth), tone.Wrap(text, width-labelWidth))
}

const labelWidth = 11

func classTone(c call.Class) draw.Tone {
	return [...]draw.Tone{draw.Good, draw.Bad, draw.Odd, draw.Odd, draw.Odd, draw.Plain, draw.Warn}[c]
}

func findingTone(f *snapshot.Finding) draw.Tone {
	if !f.Active {
		return draw.Faint
	}
	return [...]draw.Tone{draw.Accent, draw.Warn, draw.Bad}[f.Severity]
}
