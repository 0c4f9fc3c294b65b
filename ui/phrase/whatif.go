package phrase

import (
	"cmp"
	"slices"
	"strings"

	"ratetop/model/human"
	"ratetop/model/whatif"
)

// Flags returns an outcome's changes as they are typed.
func Flags(o whatif.Outcome) string {
	flags := make([]string, len(o.Changes))
	for i, c := range o.Changes {
		flags[i] = c.Flag()
	}
	return strings.Join(flags, " ")
}

// A Verdict is a what-if in words.
type Verdict struct {
	Trust   string // the observed refusals beside the unchanged replay; empty when nothing was replayed
	Nothing string // why there is no option
	Options []Option
	ByKey   [][]string // when a limit is tried on several keys: each one's name and its refusals observed, before and after
	Caveats []string
}

// An Option is a change and what it would have done.
type Option struct {
	Sentence, Flags string
	Works           bool
}

// WhatIf words a what-if, the best option first.
func (l Lang) WhatIf(w *whatif.WhatIf) Verdict {
	v := Verdict{Caveats: l.Caveats(w)}
	if len(w.Keys) == 0 {
		v.Nothing = l.Say("Nothing was replayed.")
		return v
	}
	v.Trust = l.Say("Refusals: %d observed, %d in the nearest replay with no change. The nearer the two, the more the prediction can be trusted.",
		w.Observed, w.Replayed)
	outcomes := w.Candidates
	if len(outcomes) == 0 && len(w.Predicted.Changes) > 0 {
		outcomes = []whatif.Outcome{w.Predicted}
	}
	for _, o := range outcomes {
		option := Option{l.Of(o.Message()), Flags(o), o.Works() && !w.Doubtful}
		if o.Key != "" && len(w.Keys) > 1 {
			option.Sentence = l.Say("on %s, %s", o.Key, option.Sentence)
			if o.Changes[0].Key == "" { // a shared limit names its key itself
				option.Flags += " --key " + human.ShellWord(o.Key)
			}
		}
		v.Options = append(v.Options, option)
	}
	if whatif.TriesLimit(w.Predicted.Changes) && len(w.ByKey) > 1 {
		v.ByKey = l.byKey(w.ByKey)
	} else if slices.ContainsFunc(w.Predicted.Changes, func(c whatif.Change) bool { return c.Kind >= whatif.ScaleChange }) {
		v.Caveats = append(l.whoIsRefused(w.Predicted), v.Caveats...)
	}
	switch {
	case len(outcomes) > 0:
	case w.Doubtful, w.Withheld:
		v.Nothing = l.Say("No change is recommended.")
	case w.Replayed == 0:
		v.Nothing = l.Say("The replay has no refusal to prevent.")
	default:
		v.Nothing = l.Say("No change that was tried helps.")
	}
	return v
}

// byKey puts the keys with the most added refusals first, and those that were not replayed last.
func (l Lang) byKey(keys []whatif.KeyResult) (rows [][]string) {
	keys = slices.Clone(keys)
	replayed := len(keys)
	if i := slices.IndexFunc(keys, func(k whatif.KeyResult) bool { return !k.WasReplayed() }); i >= 0 {
		replayed = i
	}
	slices.SortStableFunc(keys[:replayed], func(a, b whatif.KeyResult) int { return cmp.Compare(b.Predicted-b.Replayed, a.Predicted-a.Replayed) })
	for _, k := range keys {
		before, after := l.Say("%d", k.Replayed), l.Say("%d", k.Predicted)
		switch {
		case !k.WasReplayed():
			before, after = Unknown, Unknown
		case k.AtLeast && k.Predicted == 0:
			after = l.Say("few")
		}
		rows = append(rows, []string{k.Key, l.Say("%d", k.Observed), before, after})
	}
	return rows
}

// Caveats are what a what-if assumes or leaves out.
func (l Lang) Caveats(w *whatif.WhatIf) []string {
	var caveats []string
	for _, text := range w.Caveats {
		caveats = append(caveats, l.Of(text))
	}
	return caveats
}

func (l Lang) whoIsRefused(o whatif.Outcome) []string {
	const most = 8
	var parts []string
	for _, r := range o.Refused[:min(len(o.Refused), most)] {
		parts = append(parts, l.Say("%s on %s (%d)", l.Job(r.Job), r.Key, r.Throttled))
	}
	if more := len(o.Refused) - most; more > 0 {
		parts = append(parts, l.Say("%d more", more))
	}
	if len(parts) == 0 {
		return nil
	}
	return []string{l.Say("It would refuse %s.", l.List(parts))}
}
