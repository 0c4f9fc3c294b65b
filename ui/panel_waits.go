package ui

import (
	"slices"

	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// waitLines is the Retry-After histogram. Where it is too tall, empty bins are left out, and then the shortest waits are merged.
func waitLines(s *scene, w *snapshot.Waits, size draw.Size) []draw.Line {
	title, summary := draw.Strong.Text("Retry-After"), draw.Plain.Text(s.Waits(w))
	if w == nil || w.Count == 0 {
		return []draw.Line{draw.Rule(title, nil, size.Width), draw.Faint.Text(s.Waits(w))}
	}
	if summary.Width() > draw.HintRoom(title, size.Width) && !w.Binned {
		summary = draw.Plain.Text(s.Say("max %s", phrase.Duration(w.Max)))
	}
	type bin struct {
		label string
		count int64
	}
	bins := make([]bin, len(w.Histogram))
	for i := range bins {
		bins[i] = bin{s.Bin(w.Histogram, i), w.Histogram[i].Count}
	}
	room := max(size.Height-1, 1)
	for i := len(bins) - 1; i >= 0 && len(bins) > room; i-- {
		if bins[i].count == 0 {
			bins = slices.Delete(bins, i, i+1)
		}
	}
	for len(bins) > max(room, 2) {
		bins[1].count += bins[0].count
		bins = bins[1:]
	}
	most := int64(1)
	for _, b := range bins {
		most = max(most, b.count)
	}
	lines := []draw.Line{draw.Rule(title, summary, size.Width)}
	for _, b := range bins {
		tone := draw.Plain
		if b.count == 0 {
			tone = draw.Faint
		}
		lines = append(lines, draw.Join(draw.Faint.Text(b.label).Right(5), tone.Text(phrase.Count(b.count)).Right(6),
			draw.Space(1), draw.Accent.Slim(float64(b.count)/float64(most), size.Width-12)))
	}
	return lines
}
