package ui

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/history"
)

// findingsOn lists a key's findings, the worst first.
func findingsOn(s *scene, key call.KeyID) (findings []*snapshot.Finding) {
	for i := range s.Findings {
		if f := &s.Findings[i]; history.About(f, key) {
			findings = append(findings, f)
		}
	}
	slices.SortStableFunc(findings, snapshot.CompareFindings)
	return findings
}

// causeLines has a key's findings, and in the room that is left those of other keys in trouble.
func causeLines(s *scene, k *snapshot.Key, size draw.Size) (lines []draw.Line) {
	findings := findingsOn(s, k.KeyID)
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
// is worth more than the first words of many. Only the first is ever cut.
func findingLines(s *scene, findings []*snapshot.Finding, size draw.Size) (lines []draw.Line) {
	if size.Height <= 0 {
		return nil
	}
	for i, f := range findings {
		tone := draw.Plain
		if !f.Active {
			tone = draw.Faint
		}
		summary, advice := tone.Wrap(s.Of(f.Summary), size.Width-2), tone.Wrap(s.Of(f.Advice), size.Width-4)
		room := size.Height - len(lines)
		switch {
		case len(summary)+len(advice) <= room:
		case i == 0:
			advice = wrapWithin(tone, s.Of(f.Advice), size.Width-4, max(room/2, room-len(summary)))
			summary = wrapWithin(tone, s.Of(f.Summary), size.Width-2, room-len(advice))
		case len(summary) <= room:
			advice = nil
		default:
			return countMore(s, lines, len(findings)-i, size)
		}
		mark := findingTone(f).Text([...]string{"i ", "! ", "! "}[f.Severity])
		lines = slices.Concat(lines, draw.Hang(mark, summary), draw.Hang(draw.Accent.Text("  → "), advice))
	}
	return lines
}

// countMore says how many findings are left out, where that cuts no word of the others.
func countMore(s *scene, lines []draw.Line, more int, size draw.Size) []draw.Line {
	count, last := draw.Faint.Text("  "+s.Say("+%d more", more)), len(lines)-1
	switch {
	case lines[last].Width()+count.Width() <= size.Width:
		lines[last] = draw.Join(lines[last], count)
	case len(lines) < size.Height:
		lines = append(lines, count)
	}
	return lines
}

// wrapWithin wraps text, and cuts it at the end of the last line that there is room for.
func wrapWithin(tone draw.Tone, text string, width, height int) []draw.Line {
	if height <= 0 {
		return nil
	}
	lines := tone.Wrap(text, width)
	if len(lines) > height {
		lines[height-1] = draw.Join(lines[height-1], draw.Space(1), lines[height]).Clip(width)
		return lines[:height]
	}
	return lines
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
