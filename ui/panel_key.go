package ui

import (
	"cmp"
	"slices"

	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// keyPanels draws one key in detail: its limits and their chart, the jobs that spend them, its waits and its findings.
func keyPanels(s *scene, k *snapshot.Key, size draw.Size) (lines []draw.Line) {
	limits, waits, findings := 7, min(size.Height/3, 9), size.Height/4
	if !s.framed {
		lines = []draw.Line{headline(s, k, size.Width)}
		size.Height--
		limits, waits, findings = 4, 6, max(size.Height*3/10, min(size.Height/2, 3))
	}
	middle := size.Height - findings
	limits, waits = min(limits, middle), min(waits, middle)

	main, side := s.split(size.Width)
	panels := slices.Concat(
		s.panel(draw.Size{Width: main, Height: limits}, func(size draw.Size) []draw.Line {
			if !s.framed {
				return limitLines(s, k, size)
			}
			size.Height--
			return append([]draw.Line{headline(s, k, size.Width)}, limitLines(s, k, size)...)
		}),
		s.panel(draw.Size{Width: main, Height: middle - limits}, func(size draw.Size) []draw.Line { return timeline(s, k, false, size) }))
	if side > 0 {
		panels = s.beside(panels, main, slices.Concat(
			s.panel(draw.Size{Width: side, Height: middle - waits}, func(size draw.Size) []draw.Line { return spenderLines(s, k, size) }),
			s.panel(draw.Size{Width: side, Height: waits}, func(size draw.Size) []draw.Line { return waitLines(s, k.Waits, size) })))
	}
	size.Height = findings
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

func headline(s *scene, k *snapshot.Key, width int) draw.Line {
	name := draw.Strong.Text(s.Key(k.KeyID)).Shorten(max(width/3, 12))
	title := draw.Join(name, draw.Strong.Text(": "), columns.StateTone(k.State).Text(s.Headline(k, s.Now)))
	return draw.Rule(title, draw.Faint.Text(k.Host), width)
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
		lines = append(lines, draw.Join(draw.Faint.Text(s.Say("refused by")).Left(label), draw.Plain.Text(causes)))
	}
	if k.Throughput != nil {
		lines = append(lines, draw.Join(draw.Faint.Text(s.Say("accepted")).Left(label), draw.Plain.Text(s.Throughput(k.Throughput))))
	}
	if k.Credentials != nil {
		lines = append(lines, draw.Faint.Text(s.Credentials(k)).Shorten(width))
	}
	return lines
}
