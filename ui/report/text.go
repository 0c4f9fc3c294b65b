package report

import (
	"io"
	"math"
	"slices"
	"strings"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/history"
	"ratetop/ui/phrase"
)

// writeText writes a page or two, however many keys there are: the worst first, and a count of the rest.
func writeText(w io.Writer, r Report) error {
	p := page{lang: r.Lang}
	p.heading(r.Say("ratetop report: %s", r.period()))
	now := r.nowLines()
	for _, line := range now {
		p.text("> ", line)
	}
	for _, warning := range r.warnings() {
		p.text("! ", warning)
	}
	if len(now) > 0 {
		p.verbatim("")
	}
	p.text("", r.summary())
	if r.Total.Waits != nil || r.Total.Calls > 0 && phrase.OfClass(&r.Total, call.Throttled) >= 0 {
		p.text("Retry-After: ", r.Waits(r.Total.Waits)+".")
	}
	keys := r.troubled()
	p.findings(r)
	p.table(r.keyTable(keys, r.few(15)))
	p.credentials(r, keys)
	p.table(r.limitsTable(r.few(8)))
	p.table(r.incidentTable(r.few(8)))
	if len(r.Jobs) > 1 {
		p.table(r.jobTable(r.few(8)))
	}
	p.unseen(r, keys)
	p.table(r.rowTable("Endpoints", "ENDPOINT", r.Endpoints, r.Endpoint, r.few(8)))
	if r.WhatIf != nil {
		p.whatIf(r.WhatIf, r.Lang)
	}
	p.heading(r.input())
	if len(keys) > 0 {
		p.verbatim(r.Say(legend))
	}
	return p.writeTo(w)
}

const legend message.Template = "~ is an estimate, ≥ a lower bound, and - unknown. States and limits are as of the last call."

// findingLines is how many lines the findings get: none starts after that.
const findingLines = 52

func (p *page) findings(r Report) {
	if len(r.Findings) == 0 {
		if len(r.Keys) > 0 {
			p.heading(r.Say("No findings."))
		}
		return
	}
	p.heading(r.Say("Findings"))
	told, shown := r.told(), 0
	for from := len(p.lines); shown < len(told) && len(p.lines)-from < r.few(findingLines); shown++ {
		f := told[shown]
		p.verbatim("  " + draw.Plain.Text(r.Word(f.Severity)).Left(8).String() + "  " + r.title(f) + r.over(f))
		const indent = "            "
		p.text(indent, r.Of(f.Summary))
		p.text(indent+r.Say("Do:")+" ", r.Of(f.Advice))
		if r.All {
			p.text(indent, r.Of(f.Detail))
		}
		if len(f.Evidence) > 0 {
			p.verbatim(indent + r.Say("See: %s", r.places(f.Evidence[:min(len(f.Evidence), 3)])))
		}
	}
	if _, more := first(r.Lang, told, shown); more != "" {
		p.text("  ", r.Say("%s: --all prints every finding", more))
	}
}

// few is how many of a list to print.
func (r Report) few(n int) int {
	if r.All {
		return math.MaxInt
	}
	return n
}

// told lists the groups or, with All, every finding.
func (r Report) told() (list []*snapshot.Finding) {
	if r.All || len(r.Groups) == 0 {
		for i := range r.Findings {
			list = append(list, &r.Findings[i])
		}
		return list
	}
	for i := range r.Groups {
		list = append(list, &r.Groups[i].Finding)
	}
	return list
}

func (r Report) title(f *snapshot.Finding) string { return r.Say("%s on %s", f.Rule, r.Subject(f)) }

func (r Report) over(f *snapshot.Finding) string {
	if f.Active {
		return ""
	}
	return " " + r.Say("(over)")
}

func (r Report) period() string {
	if r.From.IsZero() {
		return r.Say("no call has a time")
	}
	return r.Span(r.From, r.To, r.Zone)
}

// warnings are what the reader must know before trusting the figures.
func (r Report) warnings() (list []string) {
	if r.Simulated {
		list = append(list, r.Say("This is the demo: every call in it is simulated."))
	}
	if r.Loading {
		list = append(list, r.Say("The input was still being read."))
	}
	for _, s := range r.Sources {
		if s.Error != "" {
			list = append(list, s.Name+": "+s.Error)
		}
	}
	list = append(list, r.Lang.Notices(r.Snapshot)...)
	if snippet := r.SnippetForGaps(r.Snapshot); snippet != "" {
		list = append(list, snippet)
	}
	return list
}

func (r Report) summary() string {
	t := &r.Total
	if t.Calls+t.NoResponse == 0 && len(r.Keys) == 0 {
		return r.Say("No call was found. ratetop inspect says what was read and what was skipped.")
	}
	s := r.Say("%s on %s", message.Count(t.Calls, "call"), message.Count(r.KeyCount(), "key"))
	if phrase.OfClass(t, call.Throttled) < 0 {
		s += r.Say(", with no way to tell a 429 from another 4xx")
	} else if t.Throttled == 0 {
		s += r.Say(", none throttled")
	} else {
		s += r.Say(", %d throttled (%s)", t.Throttled, phrase.Share(t.Throttled, t.Calls))
		if t.Retried >= 0 {
			s += r.Say(", of which %d retried", t.Retried)
		}
	}
	if t.Lost > 0 {
		s += r.Say("; %s lost", message.Count(t.Lost, "request"))
	}
	if r.Pending > 0 {
		s += r.Say("; %s with no retry yet", message.Count(r.Pending, "request"))
	}
	return r.Say("%s. By status: %s.", s, r.Statuses(t))
}

func (r Report) input() string {
	sum := phrase.Input(r.Snapshot)
	return r.Say("Input: %s, %s: %d with no call, %d malformed, %d late.",
		message.Count(len(r.Sources), "source"), message.Count(sum.Lines, "line"), sum.Ignored, sum.Malformed, r.Late)
}

// Summary is a few lines for an incident chat, about one key or, when k is nil, about all.
func Summary(r Report, k *snapshot.Key) string {
	now, figures := r.nowLines(), []string{r.summary()}
	if k != nil {
		var limits []string
		for _, g := range k.Limits {
			limits = append(limits, r.Gauge(g)+" "+phrase.Use(g))
		}
		limits = append(limits, r.Say("%d of %s refused", k.Throttled, message.Count(k.Calls, "call")))
		now, figures = []string{r.now(k)}, append([]string{strings.Join(limits, ", ")}, r.evidenceOf(k)...)
	}
	var findings []*snapshot.Finding
	for i := range r.Findings {
		if f := &r.Findings[i]; k == nil || history.About(f, k.KeyID) {
			findings = append(findings, f)
		}
	}
	slices.SortStableFunc(findings, snapshot.CompareFindings)
	const most = 3
	lines := slices.Concat(now, r.warnings())
	for _, f := range findings[:min(len(findings), most)] {
		lines = append(lines, "- "+r.Of(f.Summary)+" "+r.Of(f.Advice))
	}
	lines = slices.Concat(lines, figures, []string{"ratetop, " + phrase.Time(r.Now, r.Zone, phrase.Stamp)})
	for i, line := range lines {
		lines[i] = human.Clean(line)
	}
	return strings.Join(lines, "\n")
}
