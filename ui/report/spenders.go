package report

import (
	"cmp"
	"slices"

	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// spenderTable gives each job's share of a key's contested limit, the largest first. It is empty unless several spend it.
func (r Report) spenderTable(k *snapshot.Key, few int) table {
	g, rows := phrase.Contested(k), slices.Clone(phrase.Spenders(k))
	if g == nil || len(rows) < 2 || !k.HasShares(g) {
		return table{}
	}
	slices.SortStableFunc(rows, func(a, b snapshot.Row) int { return cmp.Compare(phrase.SpentBy(k, &b), phrase.SpentBy(k, &a)) })
	t := table{
		Title:   r.Say("Who spends %s on %s", r.Gauge(*g), r.Key(k.KeyID)),
		Columns: []draw.Column{name("JOB"), figure("SHARE"), figure("CALLS"), figure("REFUSED")},
	}
	rows, t.More = first(r.Lang, rows, few)
	for i := range rows {
		row := &rows[i]
		t.Rows = append(t.Rows, []string{r.Spender(row), phrase.Percent(phrase.SpentBy(k, row)), phrase.Exact(row.Calls), phrase.Exact(row.Throttled)})
	}
	return t
}

// unseenKeys is how many keys the text report lists the spenders of.
const unseenKeys = 3

// unseen lists the spenders of keys in trouble where the table of jobs would leave one out.
func (p *page) unseen(r Report, keys []*snapshot.Key) {
	left := r.few(unseenKeys)
	for _, k := range keys {
		if left > 0 && (k.Throttled > 0 || k.State <= snapshot.NearLimit) && len(phrase.Spenders(k)) > len(k.Jobs) {
			p.table(r.spenderTable(k, r.few(8)))
			left--
		}
	}
}

// evidenceOf words who else spends a key's limit, and what the key let through where no limit is known.
func (r Report) evidenceOf(k *snapshot.Key) (sentences []string) {
	if g := phrase.Contested(k); g != nil && g.Unseen > 0 {
		sentences = append(sentences, r.Say("Calls that are in no log spent %s of %s.", phrase.Percent(g.Unseen), r.Gauge(*g)))
	}
	if k.Throughput != nil {
		sentences = append(sentences, r.Say("Accepted: %s.", r.Throughput(k.Throughput)))
	}
	return sentences
}
