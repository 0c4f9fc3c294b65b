package ui

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"ratetop/model/compare"
	"ratetop/model/headroom"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/model/whatif"
	"ratetop/ui/phrase"
	"ratetop/ui/report"
)

// Format is the form of a printed report.
type Format string

// The formats. Markdown and HTML are a postmortem, and want a snapshot taken with model.Options.History.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// A Report is what WriteReport prints.
type Report struct {
	Snapshot *snapshot.Snapshot
	WhatIf   *whatif.WhatIf // may be nil
	Zone     *time.Location // local when nil; JSON is always in UTC
	Lang     message.Lang   // "en" or "ko"; empty is "en"
	RawLines bool           // a postmortem quotes redacted source lines, which can hold a secret that was not recognised
	All      bool           // print every finding and key, not the groups and the worst
}

func (r Report) content() report.Report {
	return report.Report{
		Snapshot: cmp.Or(r.Snapshot, new(snapshot.Snapshot)), WhatIf: r.WhatIf, Zone: cmp.Or(r.Zone, time.Local), RawLines: r.RawLines, All: r.All,
		Lang: phrase.Lang{Lang: r.Lang},
	}
}

// WriteReport prints a report. The same report gives the same bytes.
func WriteReport(w io.Writer, f Format, r Report) error {
	content := r.content()
	switch f {
	case Text:
		return report.Text(w, content)
	case JSON:
		return report.JSON(w, content)
	case Markdown:
		return report.Markdown(w, content)
	case HTML:
		return report.HTML(w, content)
	}
	return fmt.Errorf("unknown report format %q: want text, json, markdown or html", f)
}

// WriteWhatIf prints a what-if as Text or JSON.
func WriteWhatIf(w io.Writer, f Format, result whatif.WhatIf) error {
	return WriteWhatIfIn(w, f, result, message.English)
}

// WriteWhatIfIn is WriteWhatIf in a language: "en" or "ko".
func WriteWhatIfIn(w io.Writer, f Format, result whatif.WhatIf, lang message.Lang) error {
	switch f {
	case Text:
		return report.WhatIfText(w, &result, phrase.Lang{Lang: lang})
	case JSON:
		return report.WhatIfJSON(w, &result, phrase.Lang{Lang: lang})
	case Markdown, HTML:
	}
	return fmt.Errorf("unknown what-if format %q: want text or json", f)
}

// WriteInspection prints, for each source, what was understood, what was skipped and why, and what to log next.
func WriteInspection(w io.Writer, s *snapshot.Snapshot) error { return report.Inspection(w, s) }

// WriteHeadroom prints the peaks of the input that r is of.
func WriteHeadroom(w io.Writer, f Format, peaks headroom.Table, r Report) error {
	return report.Headroom(w, string(f), &peaks, r.content())
}

// WriteComparison prints before against after.
func WriteComparison(w io.Writer, f Format, result compare.Result, zone *time.Location, lang message.Lang) error {
	return report.Comparison(w, string(f), &result, report.Report{Zone: zone, Lang: phrase.Lang{Lang: lang}})
}
