package phrase

import (
	"strconv"
	"time"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// Confidence says how well a learned limit is known.
func Confidence(g *snapshot.Gauge) string {
	if g.Learned.Confident {
		return "high"
	}
	return "low"
}

// Pin words the flag and the configuration entry that state a learned limit. match is empty for all keys.
func Pin(match string, g *snapshot.Gauge) (flag string, entry []string) {
	value := g.Name + "=" + strconv.FormatFloat(g.Capacity, 'f', -1, 64)
	entry = []string{"[[limit]]"}
	set := func(word, key, literal string) {
		value += word
		entry = append(entry, key+" = "+literal)
	}
	if match != "" {
		value = match + ":" + value
		set("", "match", strconv.Quote(match))
	}
	set("", "name", strconv.Quote(g.Name))
	set("", "capacity", strconv.FormatFloat(g.Capacity, 'f', -1, 64))
	if window := g.Window.Round(time.Millisecond).String(); g.Window > 0 {
		set("/"+window, "window", strconv.Quote(window))
	}
	set(","+g.Algorithm.String(), "algorithm", strconv.Quote(g.Algorithm.String()))
	if counts := g.Counts.String(); counts != "" {
		set(","+counts, "counts", strconv.Quote(counts))
	}
	if g.FromFirstCall {
		set(",first-call", "first_call", "true")
	}
	if g.RefusesWith != 0 {
		set(","+g.RefusesWith.String(), "refuses_with", g.RefusesWith.String())
	}
	return "--limit " + human.ShellWord(value), entry
}

// Learned words a learned limit in short: "~13 at once, then ~7/s".
func (l Lang) Learned(g *snapshot.Gauge) string {
	size := Mark(g.Learned.AtLeast, true) + human.Number(g.Capacity)
	words := l.Say("%s in flight", size)
	switch {
	case g.Window == 0:
	case g.Track() == call.BucketTrack:
		words = l.Say("%s at once, then ~%s/s", size, message.Rate(g.Capacity/g.Window.Seconds()))
	default:
		words = l.Say("%s in %s, %s", size, Period(g.Window), l.Word(g.Algorithm))
	}
	if !g.Learned.Confident {
		words = l.Say("%s (low confidence)", words)
	}
	return words
}
