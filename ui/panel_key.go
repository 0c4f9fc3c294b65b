package ui

import (
	"cmp"
	"slices"

	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// keyPanels draws one key in detail: its now line, its limits and their chart, who spends them, its waits and its findings.
func keyPanels(s *scene, k *snapshot.Key, size draw.Size) (lines []draw.Line) {
	rows := layOutKey(s, size)
	main, side := s.split(size.Width)
	if !s.framed {
		lines = draw.Fit(nowLines(s, k, draw.Size{Width: size.Width, Height: rows.now}), rows.now)
	}
	panels := slices.Concat(
		s.panel(draw.Size{Width: main, Height: rows.limits}, func(size draw.Size) []draw.Line {
			if !s.framed {
				return limitLines(s, k, size)
			}
			now := nowLines(s, k, draw.Size{Width: size.Width, Height: rows.now})
			size.Height -= len(now)
			return append(now, limitLines(s, k, size)...)
		}),
		s.panel(draw.Size{Width: main, Height: rows.chart}, func(size draw.Size) []draw.Line { return timeline(s, k, false, size) }))
	if side > 0 {
		panels = s.beside(panels, main, slices.Concat(
			s.panel(draw.Size{Width: side, Height: rows.spenders}, func(size draw.Size) []draw.Line { return spenderLines(s, k, size) }),
			s.panel(draw.Size{Width: side, Height: rows.waits}, func(size draw.Size) []draw.Line { return waitLines(s, k.Waits, size) })))
	}
	size.Height = rows.findings
	return slices.Concat(lines, panels, s.panel(size, func(size draw.Size) []draw.Line { return causeLines(s, k, size) }))
}

// limitInQuestion is the limit that blocks the key, else the one that its jobs compete for. It may be nil.
func limitInQuestion(k *snapshot.Key) *snapshot.Gauge {
	for i := range k.Limits {
		if g := &k.Limits[i]; k.State == snapshot.Blocked && g.Name == k.BlockedBy && g.Model() == k.BlockedModel {
			return g
		}
	}
	return k.Tightest()
}

// nowLines is a key's now line. It starts in the rule that is its panel's title.
func nowLines(s *scene, k *snapshot.Key, size draw.Size) []draw.Line {
	const ruleEnds = 4
	now, tone := s.NowLine(k, s.Now, s.zone), columns.StateTone(k.State)
	state := tone.Wrap(now.State, size.Width-ruleEnds)
	lines := []draw.Line{draw.Rule(state[0], draw.Faint.Text(k.Host), size.Width)}
	if size.Height < 2 {
		return lines
	}
	now.State = ""
	for _, line := range state[1:] {
		now.State += " " + line.String()
	}
	return append(lines, wrapWithin(draw.Strong, now.String(), size.Width, size.Height-1)...)
}

func limitLines(s *scene, k *snapshot.Key, size draw.Size) (lines []draw.Line) {
	width, most := size.Width, max(size.Height, 1)
	gauges := k.Limits
	if len(gauges) > most {
		gauges = slices.Clone(gauges)
		slices.SortStableFunc(gauges, func(a, b snapshot.Gauge) int { return cmp.Compare(b.Fill(), a.Fill()) })
		gauges = gauges[:most]
	}
	label, figures := labelWidth, 0
	for _, g := range gauges {
		label = max(label, min(draw.Plain.Text(s.Gauge(g)).Width()+1, width*2/5))
		figures = max(figures, draw.Plain.Text(phrase.Use(g)).Width(), 9)
	}
	const forecast = 15
	bar := min(max(width-label-figures-2-forecast, 6), 50)
	for _, g := range gauges {
		tone := draw.Faint
		if g.FullIn > 0 || phrase.Level(g) >= 1 {
			tone = draw.Warn
		}
		lines = append(lines, draw.Join(draw.Faint.Text(s.Gauge(g)).Left(label-1), draw.Space(1), columns.GaugeBar(s.Lang, g, bar),
			draw.Plain.Text(phrase.Use(g)).Right(figures+1), tone.Text(" "+s.Forecast(g, s.Now))))
	}
	for i := range gauges {
		if g := &gauges[i]; g.Learned != nil {
			lines = append(lines, draw.Join(draw.Faint.Text(s.Say("learned")).Left(label), draw.Plain.Text(s.Learned(g))))
		}
	}
	switch {
	case len(gauges) > 0 || k.Calls == 0:
	case k.Learning.Template != "":
		lines = s.labelled("limits", draw.Plain, s.Of(k.Learning), width)
	default:
		lines = s.labelled("limits", draw.Plain, s.Say("unknown: log the limit headers, or give --profile or --limit"), width)
	}
	if k.Throttled > 0 {
		causes := s.Causes(k)
		if k.Retried >= 0 {
			causes += s.Say("; %s retried", phrase.Share(k.Retried, k.Throttled))
		}
		lines = append(lines, draw.Join(draw.Faint.Text(s.Say("refusals")).Left(label), draw.Plain.Text(causes)))
	}
	if k.Throughput != nil {
		lines = append(lines, draw.Join(draw.Faint.Text(s.Say("accepted")).Left(label), draw.Plain.Text(s.Throughput(k.Throughput))))
	}
	if k.Credentials != nil {
		lines = append(lines, draw.Faint.Text(s.Credentials(k)).Shorten(width))
	}
	return lines
}
