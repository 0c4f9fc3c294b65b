// Package report prints a snapshot as text, JSON, Markdown or HTML.
package report

import (
	"fmt"
	"io"
	"time"

	"ratetop/model/snapshot"
	"ratetop/model/whatif"
	"ratetop/ui/phrase"
)

// A Format is the form of a printed report.
type Format string

// The formats. Markdown and HTML are a postmortem, which needs a snapshot taken with model.Options.History.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	HTML     Format = "html"
)

// A Report is what there is to print, and how.
type Report struct {
	*snapshot.Snapshot
	phrase.Lang
	WhatIf   *whatif.WhatIf // may be nil
	Zone     *time.Location // for times that people read; JSON is always in UTC
	RawLines bool           // a postmortem quotes redacted source lines, which can hold a secret that was not recognised
	All      bool           // print every finding and key, not only the groups and the worst keys
}

// Write prints a report. The same report always gives the same bytes.
func Write(w io.Writer, format Format, r Report) error {
	switch format {
	case Text:
		return writeText(w, r)
	case JSON:
		return writeJSON(w, r)
	case Markdown:
		return writeMarkdown(w, r)
	case HTML:
		return writeHTML(w, r)
	}
	return fmt.Errorf("unknown report format %q: want text, json, markdown or html", format)
}
