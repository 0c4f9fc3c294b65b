package report

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
	"ratetop/ui/history"
	"ratetop/ui/phrase"
)

// A table is the same in text, Markdown and HTML.
type table struct {
	Title   string
	Columns []draw.Column
	Rows    [][]string
	More    string // what was left out
}

func (t *table) dropLastColumn() {
	t.Columns = t.Columns[:len(t.Columns)-1]
	for i, cells := range t.Rows {
		t.Rows[i] = cells[:len(t.Columns)]
	}
}

func name(title message.Template) draw.Column { return columns.Name.Titled(title) }

func figure(title message.Template) draw.Column { return columns.Figure.Titled(title) }

// first returns the first few of a list, and words how many more there are.
func first[T any](lang phrase.Lang, list []T, few int) (head []T, more string) {
	if len(list) <= few {
		return list, ""
	}
	return list[:few], lang.Say("and %d more", len(list)-few)
}

// troubled ranks the keys: first those that are failing now, then the others by how many of their calls failed.
func (r Report) troubled() []*snapshot.Key {
	keys := slices.Clone(r.Keys)
	slices.SortStableFunc(keys, func(a, b *snapshot.Key) int {
		if a.State < snapshot.NearLimit || b.State < snapshot.NearLimit {
			return cmp.Compare(a.State, b.State)
		}
		return cmp.Compare(phrase.Failures(&b.Stats), phrase.Failures(&a.Stats))
	})
	return keys
}

// tableOf makes a table of the first few rows.
func tableOf[R any](r Report, title message.Template, all []columns.Column[R], rows []R, few int) table {
	t := table{Title: r.Say(title)}
	rows, t.More = first(r.Lang, rows, few)
	t.Rows = make([][]string, len(rows))
	context := columns.Context{Lang: r.Lang, Now: r.Now, Zone: r.Zone}
	for _, c := range columns.InReports(all) {
		if c.Filled != nil && !c.Kept && !slices.ContainsFunc(rows, c.Filled) {
			continue
		}
		t.Columns = append(t.Columns, c.Kind.Titled(c.Title))
		for i, row := range rows {
			t.Rows[i] = append(t.Rows[i], c.Text(context, row))
		}
	}
	return t
}

func (r Report) keyTable(keys []*snapshot.Key, few int) table {
	t := tableOf(r, "Keys", columns.Keys, keys, few)
	if more := r.KeyCount() - len(t.Rows); more > 0 { // a brief snapshot counts more keys than it lists
		t.More = r.Say("and %d more", more)
	}
	return t
}

// rowTable lists jobs or endpoints. label words a row's name.
func (r Report) rowTable(title, noun message.Template, rows []snapshot.Row, label func(string) string, few int) table {
	all := []columns.Column[snapshot.Row]{
		columns.Text(draw.Column{Title: noun}, func(row snapshot.Row) string { return r.withOrigin(label(row.Name), row.Origin) }),
	}
	all = append(all, columns.Usage(func(row snapshot.Row) *snapshot.Stats { return &row.Stats }, nil)...)
	return tableOf(r, title, all, rows, few)
}

// jobTable has each job over all its keys.
func (r Report) jobTable(few int) table {
	all := []columns.Column[snapshot.Job]{
		columns.Text(draw.Column{Title: "JOB"}, func(j snapshot.Job) string { return r.withOrigin(r.Job(j.Name), j.Origin) }),
		columns.Count("KEYS", 0, draw.Plain, func(j snapshot.Job) int64 { return int64(j.Keys) }),
	}
	all = append(all, columns.Usage(func(j snapshot.Job) *snapshot.Stats { return &j.Stats }, nil)...)
	return tableOf(r, "Jobs", all, r.Jobs, few)
}

func (r Report) withOrigin(name string, origin call.Origin) string {
	if origin == call.FromMetrics {
		return r.Say("%s (metrics)", name)
	}
	return name
}

func (r Report) limitTable(k *snapshot.Key) table {
	t := table{Title: r.Say("Limits"), Columns: []draw.Column{name("LIMIT"), figure("AT THE END"), figure("PEAK"), {Title: "BASIS"}}}
	for _, g := range k.Limits {
		t.Rows = append(t.Rows, []string{r.Gauge(g), phrase.Use(g), phrase.Peak(g), r.Word(g.Basis)})
	}
	return t
}

// incidentTable lists the worst few incidents, in order of time.
func (r Report) incidentTable(few int) table {
	t := table{Title: r.Say("Timeline"), Columns: []draw.Column{
		{Title: "FROM"}, figure("LASTED"), name("KEY"), figure("REFUSED"), figure("401/403/5xx"),
	}}
	incidents := history.Joined(history.Incidents(r.Keys...))
	slices.SortStableFunc(incidents, history.Compare)
	incidents, t.More = first(r.Lang, incidents, few)
	slices.SortStableFunc(incidents, func(a, b history.Incident) int { return a.From.Compare(b.From) })
	for _, in := range incidents {
		keys := r.Key(in.Key.KeyID)
		if in.OtherKeys > 0 {
			keys = r.Say("%s and %d more", keys, in.OtherKeys)
		}
		t.Rows = append(t.Rows, []string{
			phrase.Time(in.From, r.Zone, phrase.Stamp), phrase.Duration(max(in.To.Sub(in.From).Round(time.Second), time.Second)),
			keys, phrase.Exact(in.Refused), phrase.Exact(in.Failed),
		})
	}
	if !slices.ContainsFunc(incidents, func(in history.Incident) bool { return in.Failed > 0 }) {
		t.dropLastColumn()
	}
	return t
}

func (r Report) sourceTable(few int) table {
	sources := make([]*snapshot.Source, len(r.Sources))
	for i := range sources {
		sources[i] = &r.Sources[i]
	}
	return tableOf(r, "Sources", columns.Sources, sources, few)
}
