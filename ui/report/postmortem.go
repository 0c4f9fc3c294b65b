package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/history"
	"ratetop/ui/phrase"
)

// A postmortem is the write-up that Markdown and HTML both set. Its text is not yet escaped.
type postmortem struct {
	Title, Period, Summary string
	Now, Warnings          []string
	Story                  []string // the gravest findings
	Advice                 []string // what those advise, each once
	Fix                    string   // the best what-if
	Figures                []keyFigure

	Timeline, Keys, Limits, Jobs, Endpoints, Sources table

	WholeTimeline table // only where the first page has left incidents out

	Findings     []finding
	MoreFindings string
	WhatIf       *phrase.Verdict
	Details      []keyDetail
	Input        string
	Legend       string
}

type keyFigure struct {
	Value string
	Label message.Template
}

type finding struct {
	Tone, Severity, Title, When, Jobs, Summary, Advice, Detail string
	Evidence                                                   []evidence
}

type evidence struct{ Place, Text string }

type keyDetail struct {
	Name, Facts string
	Tables      []table
	key         *snapshot.Key
}

const (
	postmortemKeys      = 50
	postmortemDetails   = 6
	postmortemFindings  = 40
	postmortemStory     = 3
	postmortemIncidents = 6
	postmortemRows      = 15
	evidenceLength      = 2000 // runes of a source line
)

func (r Report) postmortem() postmortem {
	keys := r.troubled()
	p := postmortem{
		Title: r.Say("Rate-limit postmortem"), Period: r.period(), Summary: r.summary(), Now: r.nowLines(), Warnings: r.warnings(),
		Timeline: r.incidentTable(postmortemIncidents), Keys: r.keyTable(keys, r.few(postmortemKeys)), Jobs: r.jobTable(r.few(postmortemRows)), Sources: r.sourceTable(postmortemRows),
		Endpoints: r.rowTable("Endpoints", "ENDPOINT", r.Endpoints, r.Endpoint, postmortemRows),
		Limits:    r.limitsTable(r.few(postmortemRows)),
		Figures:   r.figures(), Input: r.input(), Legend: r.Say(legend),
	}
	if p.Timeline.More != "" {
		p.WholeTimeline = r.incidentTable(2 * postmortemRows)
	}
	findings, more := first(r.Lang, r.told(), r.few(postmortemFindings))
	p.MoreFindings = more
	for _, f := range findings {
		p.Findings = append(p.Findings, r.finding(f))
		if f.Severity > snapshot.Info && len(p.Story) < postmortemStory {
			p.Story = append(p.Story, r.Of(f.Summary))
			if advice := r.Subject(f) + ": " + r.Of(f.Advice); !slices.Contains(p.Advice, advice) {
				p.Advice = append(p.Advice, advice)
			}
		}
	}
	if r.WhatIf != nil {
		v := r.Lang.WhatIf(r.WhatIf)
		p.WhatIf = &v
		if len(v.Options) > 0 {
			p.Fix = v.Options[0].Sentence + "."
			if r.WhatIf.Observed < r.Total.Throttled {
				p.Fix += " " + r.Say("The replay covers %d of the %d refusals.", r.WhatIf.Observed, r.Total.Throttled)
			}
		}
	}
	for i, k := range keys {
		if len(p.Details) < postmortemDetails && (i == 0 || k.State < snapshot.Stale || phrase.Failures(&k.Stats) > 0) {
			p.Details = append(p.Details, r.keyDetail(k))
		}
	}
	return p
}

func (r Report) figures() []keyFigure {
	longest := phrase.Unknown
	if w := r.Total.Waits; w != nil && w.Count > 0 {
		longest = phrase.Duration(w.Max)
	}
	hit := slices.DeleteFunc(slices.Clone(r.Keys), func(k *snapshot.Key) bool { return k.Throttled == 0 })
	return []keyFigure{
		{phrase.Exact(r.Total.Calls), "calls"},
		{phrase.Exact(r.Total.Throttled), "throttled"},
		{phrase.Exact(r.Total.Lost), "requests lost"},
		{r.Say("%d of %d", len(hit), len(r.Keys)), "keys throttled"},
		{fmt.Sprint(len(history.Joined(history.Incidents(r.Keys...)))), "incidents"},
		{longest, "longest wait"},
	}
}

func (r Report) finding(f *snapshot.Finding) finding {
	out := finding{
		Tone: f.Severity.String(), Severity: r.Word(f.Severity), Title: r.title(f) + r.over(f),
		When: r.Span(f.First, f.Last, r.Zone), Jobs: r.List(f.Jobs), Summary: r.Of(f.Summary), Advice: r.Of(f.Advice),
		Detail: r.Of(f.Detail),
	}
	for i := range f.Evidence {
		c := &f.Evidence[i]
		out.Evidence = append(out.Evidence, evidence{phrase.Place(c), r.evidenceText(c)})
	}
	return out
}

// plainID matches a request id that is one word. Anything else in that field is free text, which is not quoted.
var plainID = regexp.MustCompile(`^[\w.:=/+|-]{1,128}$`)

// evidenceText words a call from its parsed values, because its source line can hold a secret that no pattern knows.
func (r Report) evidenceText(c *call.Call) string {
	if r.RawLines && c.Detail != nil {
		text := c.Detail.Text()
		if runes := []rune(text); len(runes) > evidenceLength {
			return string(runes[:evidenceLength]) + "…"
		}
		return text
	}
	var parts []string
	if c.Time != 0 {
		parts = append(parts, phrase.Time(c.Time.Time(), r.Zone, time.DateTime+".999 MST"))
	}
	who := c.Caller.Value()
	parts = append(parts, r.Say("%s on %s", r.Job(who.Job), r.Key(who.KeyID())), r.Endpoint(c.Endpoint.Value()), r.Say("status %s", r.Status(c)))
	if c.Wait >= 0 {
		parts = append(parts, r.Say("wait %s", phrase.Duration(c.Wait)))
	}
	for _, l := range c.Limits {
		parts = append(parts, r.Limit(l.Limit)+" "+phrase.Use(snapshot.Gauge{Limit: l.Limit, Used: l.Used, Basis: snapshot.Reported}))
	}
	if c.Detail != nil && plainID.MatchString(c.Detail.RequestID()) {
		parts = append(parts, r.Say("request id %s", c.Detail.RequestID()))
	}
	return strings.Join(parts, ", ")
}

func (r Report) keyDetail(k *snapshot.Key) keyDetail {
	facts := r.Say("%d of %s refused.", k.Throttled, message.Count(k.Calls, "call"))
	if k.Throttled > 0 {
		facts += " " + r.Say("Refused by: %s.", r.Causes(k))
	}
	for _, sentence := range r.evidenceOf(k) {
		facts += " " + sentence
	}
	if k.Waits != nil {
		facts += " Retry-After: " + r.Waits(k.Waits) + "."
	}
	if k.Host != "" && k.Host != k.Name {
		facts += " " + r.Say("Host: %s.", k.Host)
	}
	if k.State < snapshot.Stale {
		facts += " " + r.Say("At the end: %s.", r.Headline(k, r.Now))
	}
	return keyDetail{
		Name: r.Key(k.KeyID), Facts: facts, key: k,
		Tables: []table{
			r.limitTable(k),
			r.spenderTable(k, postmortemRows),
			r.rowTable("Jobs", "JOB", k.Jobs, r.Job, postmortemRows),
			r.rowTable("Endpoints", "ENDPOINT", k.Endpoints, r.Endpoint, postmortemRows),
		},
	}
}
