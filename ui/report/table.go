package report

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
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

func name(title message.Template) draw.Column {
	return draw.Column{Title: title, Least: 20, Path: true}
}
func figure(title message.Template) draw.Column {
	return draw.Column{Title: title, Right: true}
}

func exact(n int64) string {
	if n < 0 {
		return phrase.Unknown
	}
	return strconv.FormatInt(n, 10)
}

// first returns the first few of a list, and words how many more there are.
func first[T any](lang phrase.Lang, list []T, few int) (head []T, more string) {
	if len(list) <= few {
		return list, ""
	}
	return list[:few], lang.Say("and %d more", len(list)-few)
}

// troubled ranks keys for a reader who comes afterwards: those in trouble now, then those that were.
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

func (r Report) keyTable(keys []*snapshot.Key, few int) table {
	t := table{Title: r.Say("Keys"), Columns: []draw.Column{
		name("KEY"), {Title: "STATE"}, figure("BUCKET"), figure("QUOTA"), figure("TIME"), figure("CALLS"),
		figure("429"), figure("401"), figure("403"), figure("503"), figure("LOST"), figure("JOBS"), figure("RESUME"), name("REFUSED BY"),
	}}
	keys = keys[:min(len(keys), few)]
	if more := r.KeyCount() - len(keys); more > 0 {
		t.More = r.Say("and %d more", more)
	}
	for _, k := range keys {
		bucket := phrase.Unknown
		if g, ok := k.Gauge(call.BucketTrack); ok {
			bucket = r.UseInUnit(g)
		}
		of := func(class call.Class) string { return exact(phrase.OfClass(&k.Stats, class)) }
		quota, _ := k.Gauge(call.QuotaTrack)
		busy, _ := k.Gauge(call.TimeTrack)
		t.Rows = append(t.Rows, []string{
			r.Key(k.KeyID), r.State(k), bucket, phrase.Fill(quota), phrase.Fill(busy), exact(k.Calls), of(call.Throttled),
			of(call.Unauthorized), of(call.Forbidden), of(call.Unavailable),
			exact(k.Lost), strconv.Itoa(len(k.Jobs)), r.Resume(k, r.Now), r.Causes(k),
		})
	}
	return t
}

func (r Report) rowTable(title, noun message.Template, rows []snapshot.Row, label func(string) string, few int) table {
	t := table{Title: r.Say(title), Columns: []draw.Column{
		name(noun), figure("CALLS"), figure("429"), figure("RATE"), figure("RETRIED"), figure("LOST"), figure("WAIT P90"), figure("TIME P90"),
	}}
	rows, t.More = first(r.Lang, rows, few)
	for _, row := range rows {
		wait, called := phrase.Unknown, label(row.Name)
		if row.Waits != nil && row.Waits.Count > 0 {
			wait = phrase.Duration(row.Waits.P90)
		}
		if row.Origin == call.FromMetrics {
			called = r.Say("%s (metrics)", called)
		}
		refused := phrase.OfClass(&row.Stats, call.Throttled)
		t.Rows = append(t.Rows, []string{
			called, exact(row.Calls), exact(refused), phrase.Share(refused, row.Calls),
			phrase.Share(row.Retried, row.Throttled), exact(row.Lost), wait, phrase.Duration(row.Latency.P90),
		})
	}
	return t
}

// jobTable has each job over all its keys.
func (r Report) jobTable(few int) table {
	rows := make([]snapshot.Row, len(r.Jobs))
	for i := range r.Jobs {
		rows[i] = r.Jobs[i].Row
	}
	t := r.rowTable("Jobs", "JOB", rows, r.Job, few)
	t.Columns = slices.Insert(t.Columns, 1, figure("KEYS"))
	for i := range t.Rows {
		t.Rows[i] = slices.Insert(t.Rows[i], 1, strconv.Itoa(r.Jobs[i].Keys))
	}
	return t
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
		{Title: "FROM"}, figure("LASTED"), name("KEY"), figure("REFUSED"), figure("401/403/503"),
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
			keys, exact(in.Refused), exact(in.Failed),
		})
	}
	return t
}

func (r Report) sourceTable(few int) table {
	t := table{Title: r.Say("Sources"), Columns: []draw.Column{
		name("SOURCE"), figure("LINES"), figure("CALLS"), figure("IGNORED"), figure("MALFORMED"),
	}}
	sources, more := first(r.Lang, r.Sources, few)
	for _, s := range sources {
		t.Rows = append(t.Rows, []string{s.Name, exact(s.Lines), exact(s.Calls), exact(s.Ignored), exact(s.Malformed)})
	}
	t.More = more
	return t
}
