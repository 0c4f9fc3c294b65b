package ui

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/history"
)

// causeLines has a key's findings, the cause first, and in the room that is left those of other keys in trouble.
func causeLines(s *scene, k *snapshot.Key, size draw.Size) (lines []draw.Line) {
	var findings []*snapshot.Finding
	for i := range s.Findings {
		if f := &s.Findings[i]; history.About(f, k.KeyID) {
			findings = append(findings, f)
		}
	}
	if s.framed {
		lines = append(lines, draw.Rule(draw.Strong.Text(s.Say("why, and what to do")), draw.Faint.Text(s.Say("w tries a fix")), size.Width))
	}
	if len(findings) == 0 {
		lines = append(lines, draw.Faint.Text(s.Say("Nothing found on this key.")))
	}
	lines = append(lines, findingLines(s, findings, draw.Size{Width: size.Width, Height: size.Height - len(lines)})...)
	for _, f := range elsewhere(s, k.KeyID) {
		lines = append(lines, draw.Join(findingTone(f).Text("! "), draw.Faint.Text(s.Say("also:")+" "), draw.Plain.Text(s.Of(f.Summary))))
	}
	return lines
}

// findingLines tells the findings in order, each whole and with its advice, while there is room: a cause with its fix
// is worth more than the first words of many.
func findingLines(s *scene, findings []*snapshot.Finding, size draw.Size) (lines []draw.Line) {
	findings, hidden := gravest(findings, max(size.Height, 0))
	for _, f := range findings {
		room := size.Height - len(lines)
		if room == 0 {
			hidden++
			continue
		}
		tone := draw.Plain
		if !f.Active {
			tone = draw.Faint
		}
		var advice []draw.Line
		if f.Advice.Template != "" && room > 1 {
			advice = draw.Hang(draw.Accent.Text("  → "), wrapWithin(tone, s.Of(f.Advice), size.Width-4, room/2))
		}
		mark := findingTone(f).Text([...]string{"i ", "! ", "! "}[f.Severity])
		lines = slices.Concat(lines, draw.Hang(mark, wrapWithin(tone, s.Of(f.Summary), size.Width-2, room-len(advice))), advice)
	}
	if last := len(lines) - 1; hidden > 0 && last >= 0 {
		count := draw.Faint.Text("  " + s.Say("+%d more", hidden))
		lines[last] = draw.Join(lines[last].Clip(size.Width-count.Width()), count)
	}
	return lines
}

// wrapWithin wraps text, and cuts it at the end of the last line that there is room for.
func wrapWithin(tone draw.Tone, text string, width, height int) []draw.Line {
	lines := tone.Wrap(text, width)
	if len(lines) > height {
		lines[height-1] = draw.Join(lines[height-1], draw.Space(1), lines[height]).Clip(width)
		return lines[:height]
	}
	return lines
}

// gravest keeps the n most severe findings in their order, and counts the others.
func gravest(findings []*snapshot.Finding, n int) (kept []*snapshot.Finding, hidden int) {
	weight := func(f *snapshot.Finding) int {
		if f.Active {
			return int(f.Severity + snapshot.Critical + 1)
		}
		return int(f.Severity)
	}
	byWeight := slices.Clone(findings)
	columns.Descending(weight)(byWeight)
	dropped := byWeight[min(n, len(findings)):]
	return slices.DeleteFunc(slices.Clone(findings), func(f *snapshot.Finding) bool { return slices.Contains(dropped, f) }), len(dropped)
}

// elsewhere picks a finding for each of the first few other keys in trouble: that it is shared, if it is, else its cause.
func elsewhere(s *scene, selected call.KeyID) (others []*snapshot.Finding) {
	const few = 3
	if len(s.filter.terms) > 0 {
		return nil
	}
	for i := range s.Findings {
		f, last := &s.Findings[i], len(others)-1
		switch {
		case !f.Active || f.Severity == snapshot.Info || history.About(f, selected):
		case last >= 0 && others[last].Key == f.Key:
			if f.Rule == "shared-key" {
				others[last] = f
			}
		case len(others) == few:
			return others
		default:
			others = append(others, f)
		}
	}
	return others
}
