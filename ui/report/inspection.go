package report

import (
	"fmt"
	"io"
	"slices"

	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/ui/phrase"
)

// Inspection writes what was understood of each source, what was skipped, and what to log next.
func Inspection(w io.Writer, s *snapshot.Snapshot) error {
	var p page
	if len(s.Sources) == 0 {
		p.heading("No source was read.")
	}
	for i := range s.Sources {
		p.source(&s.Sources[i])
	}
	p.learned(s.Keys)
	p.heading(fmt.Sprintf("In all: %s on %s and %s.",
		human.Count(s.Total.Calls, "call"), human.Count(len(s.Keys), "key"), human.Count(len(s.Endpoints), "endpoint")))
	for _, notice := range p.lang.Notices(s) {
		p.text("Note: ", notice)
	}
	return p.writeTo(w)
}

// learned tells what was learned of each key's limits, and how to pin it.
func (p *page) learned(all []*snapshot.Key) {
	keys, more := first(p.lang, slices.DeleteFunc(slices.Clone(all), func(k *snapshot.Key) bool { return k.Learning.Template == "" }), 10)
	for _, k := range keys {
		p.heading("The limit of " + p.lang.Key(k.KeyID))
		p.text("  ", k.Learning.String())
		if k.Throughput != nil {
			p.text("  Accepted: ", p.lang.Throughput(k.Throughput)+".")
		}
		match := ""
		if len(all) > 1 {
			match = k.Name
		}
		for i := range k.Limits {
			if g := &k.Limits[i]; g.Learned != nil {
				flag, entry := phrase.Pin(match, g)
				p.verbatim("  Pin it with " + flag)
				p.verbatim("  or in ratetop.toml:")
				for _, line := range entry {
					p.verbatim("    " + line)
				}
			}
		}
	}
	p.text("", more)
}

func (p *page) source(s *snapshot.Source) {
	labelled := func(label string, texts ...string) {
		for _, text := range texts {
			p.text(fmt.Sprintf("  %-10s", label), text)
			label = ""
		}
	}
	p.heading(s.Name + " (" + string(s.Kind) + ")")
	labelled("error", s.Error)
	labelled("lines", p.lang.Lines(s))
	labelled("formats", phrase.Tallies(s.Formats))

	var skipped, next []string
	if s.Calls > 0 {
		for i, f := range s.Fields {
			label := ""
			if i == 0 {
				label = "fields"
			}
			p.verbatim(fmt.Sprintf("  %-10s%-16s %4s  %s", label, f.Name, phrase.Share(f.Count, s.Calls), human.Count(f.Count, "call")))
		}
	}
	for _, problem := range s.Problems {
		skipped = append(skipped, p.lang.Problem(problem))
	}
	if more := s.Malformed - int64(len(s.Problems)); more > 0 && len(skipped) > 0 {
		skipped = append(skipped, fmt.Sprintf("and %d more", more))
	}
	for _, g := range p.lang.Gaps(s) {
		next = append(next, g.Log+": unlocks "+g.Unlocks)
	}
	switch {
	case s.Calls == 0 && s.Lines > 0 && len(s.Formats) == 0:
		next = []string{"the HTTP status of each call, which is what makes a line a call. " +
			"If it is there under an unusual name, point at it with --field status=NAME, or else with a --pattern."}
	case s.Captured:
		next = []string{"nothing: a capture has all that was sent"}
	case s.Calls > 0 && len(s.Fields) > 0 && len(next) == 0:
		next = []string{"nothing: the log has every field that ratetop uses"}
	}
	p.tags(s)
	labelled("skipped", skipped...)
	labelled("warnings", s.Warnings...)
	labelled("notes", s.Notes...)
	labelled("log next", next...)
	if phrase.LacksHeaders(s) {
		labelled("or", "`ratetop run -- COMMAND` sees the headers of a Node or Python program, with no change to it", p.lang.Snippet(*s))
	}
}
