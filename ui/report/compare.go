package report

import (
	"io"
	"slices"
	"strings"

	"ratetop/model/call"
	"ratetop/model/compare"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// A comparison is the wording of a compare.Result, which text, Markdown and HTML share.
type comparison struct {
	Title, Verdict, Tone string
	Sides                []string
	Rows                 table
	Changes              []groupChange
}

// How many of each a comparison lists.
const (
	comparedRows   = 40
	comparedGroups = 10
	namedRows      = 10 // in a sentence
)

type groupChange struct {
	Title  string
	Groups []string
}

// Comparison writes before against after in a format, and in the zone and language of r.
func Comparison(w io.Writer, format Format, result *compare.Result, r Report) error {
	c := r.comparison(result)
	switch format {
	case JSON:
		return comparisonJSON(w, result, r.Lang)
	case HTML:
		return r.html(w, "compare.html", c)
	case Markdown:
		m := &markdown{lang: r.Lang}
		m.block("# ", c.Title)
		m.block("", c.Verdict)
		m.list(c.Sides)
		m.table("## ", c.Rows)
		for _, change := range c.Changes {
			m.block("## ", change.Title)
			m.list(change.Groups)
		}
		return m.writeTo(w)
	case Text:
	}
	p := page{lang: r.Lang}
	p.text(r.Say("ratetop compare:")+" ", c.Verdict)
	for _, side := range c.Sides {
		p.text("  ", side)
	}
	p.table(c.Rows)
	for _, change := range c.Changes {
		p.heading(change.Title)
		for _, g := range change.Groups {
			p.text("  - ", g)
		}
	}
	return p.writeTo(w)
}

func (r Report) comparison(result *compare.Result) comparison {
	side := func(name message.Template, s *snapshot.Snapshot) string {
		text := r.Say("%s, %s: %d of %s refused (%s)", name, Report{Snapshot: s, Zone: r.Zone, Lang: r.Lang}.period(),
			s.Total.Throttled, message.Count(s.Total.Calls, "call"), phrase.Share(s.Total.Throttled, s.Total.Calls))
		if s.Total.Lost >= 0 {
			text += r.Say(", %s lost", message.Count(s.Total.Lost, "request"))
		}
		if s.Pending > 0 {
			text += r.Say("; %s with no retry yet", message.Count(s.Pending, "request"))
		}
		if failed := compare.Failed(&s.Total); failed > 0 {
			text += r.Say("; %d more failed with a 4xx, a 5xx or no response", failed)
		}
		return text + "."
	}
	c := comparison{
		Title: r.Say("Before and after"), Verdict: r.verdictWords(result), Rows: r.rowChanges(result),
		Tone:  map[compare.Verdict]string{compare.Better: "good", compare.Worse: "critical"}[result.Verdict],
		Sides: []string{side("Before", result.Before), side("After", result.After)},
	}
	if names := r.rowNames(result.Rows(), compare.Row.MayLackSuccesses); names != "" {
		c.Sides = append(c.Sides, r.Say("For %s, a side has no accepted call: all failed, or only errors are logged. "+
			"So errors were also counted per minute. Log successful calls too.", names))
	}
	add := func(title message.Template, all []*snapshot.Group) {
		change := groupChange{Title: r.Say(title)}
		groups, more := first(r.Lang, all, comparedGroups)
		for _, g := range groups {
			change.Groups = append(change.Groups, r.title(&g.Finding)+": "+r.Of(g.Summary))
		}
		if more != "" {
			change.Groups = append(change.Groups, more)
		}
		if len(groups) > 0 {
			c.Changes = append(c.Changes, change)
		}
	}
	add("New", result.New)
	add("No longer seen", result.Gone)
	return c
}

func (r Report) verdictWords(result *compare.Result) string {
	if result.Verdict == compare.Same {
		return r.Say("the same, as far as these calls can tell.")
	}
	var parts []string
	for _, verdict := range []compare.Verdict{compare.Worse, compare.Unknown, compare.Better} {
		words := r.Word(verdict)
		if verdict == compare.Unknown {
			words = r.Say("the logs cannot tell")
		}
		names := r.rowNames(result.Rows(), func(j compare.Row) bool { return j.Verdict == verdict })
		switch {
		case names != "":
			parts = append(parts, r.Say("%s for %s", words, names))
		case verdict == result.Verdict: // that of the total, and of no single job
			parts = append(parts, words)
		}
	}
	return strings.Join(parts, "; ") + "."
}

func (r Report) rowName(row compare.Row) string {
	if row.Key != (call.KeyID{}) {
		return r.Key(row.Key)
	}
	return r.Job(row.Name)
}

func (r Report) rowNames(rows []compare.Row, wanted func(compare.Row) bool) string {
	var names []string
	for _, row := range rows {
		if wanted(row) {
			names = append(names, r.rowName(row))
		}
	}
	if len(names) > namedRows {
		return r.Say("%s and %d more", strings.Join(names[:namedRows], ", "), len(names)-namedRows)
	}
	return r.List(names)
}

func (r Report) rowChanges(result *compare.Result) table {
	t := table{Title: r.Say("Jobs"), Columns: []draw.Column{
		name("JOB"), {Title: "VERDICT"}, figure("CALLS"), figure("REFUSED"), figure("RATE"), figure("LOST"),
	}}
	if result.Keys != nil {
		t.Title, t.Columns[0] = r.Say("Keys"), name("KEY")
	}
	jobs, more := first(r.Lang, result.Rows(), r.few(comparedRows))
	if more != "" {
		t.More = r.Say("%s: --all prints every row", more)
	}
	anyFailed := slices.ContainsFunc(jobs, func(j compare.Row) bool {
		return j.Before != nil && compare.Failed(j.Before) > 0 || j.After != nil && compare.Failed(j.After) > 0
	})
	if anyFailed {
		t.Columns = append(t.Columns, figure("FAILED"))
	}
	for _, j := range jobs {
		pair := func(figure func(*snapshot.Stats) string) string {
			before, after := phrase.Unknown, phrase.Unknown
			if j.Before != nil {
				before = figure(j.Before)
			}
			if j.After != nil {
				after = figure(j.After)
			}
			return before + " → " + after
		}
		row := []string{
			r.rowName(j), r.Word(j.Verdict),
			pair(func(s *snapshot.Stats) string { return phrase.Exact(s.Calls) }), pair(func(s *snapshot.Stats) string { return phrase.Exact(s.Throttled) }),
			pair(func(s *snapshot.Stats) string { return phrase.Share(s.Throttled, s.Calls) }), pair(func(s *snapshot.Stats) string { return phrase.Exact(s.Lost) }),
		}
		if anyFailed {
			row = append(row, pair(func(s *snapshot.Stats) string { return phrase.Exact(compare.Failed(s)) }))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

func comparisonJSON(w io.Writer, result *compare.Result, lang phrase.Lang) error {
	e := &encoder{w: w, lang: lang}
	side := func(name string, s *snapshot.Snapshot) {
		e.line()
		e.open(name, '{')
		e.time("from", s.From)
		e.time("to", s.To)
		e.stats(&s.Total)
		e.close('}')
	}
	stats := func(name string, s *snapshot.Stats) {
		if s != nil {
			e.open(name, '{')
			e.stats(s)
			e.close('}')
		}
	}
	e.open("", '{')
	e.int("schema", schema)
	e.string("verdict", string(result.Verdict))
	side("before", result.Before)
	side("after", result.After)
	sides := func(row *compare.Row) {
		e.string("verdict", string(row.Verdict))
		stats("before", row.Before)
		stats("after", row.After)
	}
	objects(e, "jobs", result.Jobs, func(j *compare.Row) {
		e.string("job", j.Name)
		sides(j)
	})
	if result.Keys != nil {
		objects(e, "keys", result.Keys, func(k *compare.Row) {
			e.string("key", k.Name)
			e.optional("host", k.Key.Host)
			e.string("origin", k.Key.Origin.String())
			e.optional("pool", k.Key.Pool)
			sides(k)
		})
	}
	objects(e, "gone", result.Gone, func(g **snapshot.Group) { e.group(*g) })
	objects(e, "new", result.New, func(g **snapshot.Group) { e.group(*g) })
	e.close('}')
	return e.finish()
}
