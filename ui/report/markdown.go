package report

import (
	"io"
	"strings"

	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// writeMarkdown writes the postmortem as GitHub-flavoured Markdown.
func writeMarkdown(w io.Writer, r Report) error {
	p, m := r.postmortem(), &markdown{lang: r.Lang}
	m.block("# ", p.Title)
	m.block("", p.Period)
	for _, line := range p.Now {
		m.block("", line)
	}
	for _, warning := range p.Warnings {
		m.block("> ", warning)
	}
	m.block("## ", m.lang.Say("Summary"))
	m.block("", p.Summary)
	m.list(p.Story)
	m.table("## ", p.Timeline)
	if p.Fix != "" || len(p.Advice) > 0 {
		m.block("## ", m.lang.Say("Fix"))
	}
	m.labelled("Simulated fix:", p.Fix)
	m.list(p.Advice)
	m.WriteString("<details>\n<summary>" + m.lang.Say("Detail") + "</summary>\n\n")
	m.findings(p)
	m.table("## ", p.WholeTimeline)
	m.whatIf(p)
	m.table("## ", p.Jobs)
	m.table("## ", p.Keys)
	m.table("## ", p.Limits)
	for _, d := range p.Details {
		m.block("### ", d.Name)
		m.block("", d.Facts)
		for _, t := range d.Tables {
			m.table("#### ", t)
		}
	}
	m.table("## ", p.Endpoints)
	m.table("## ", p.Sources)
	m.block("", p.Input+" "+p.Legend)
	m.WriteString("</details>\n\n")
	return m.writeTo(w)
}

func (m *markdown) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, strings.TrimSuffix(m.String(), "\n"))
	return err
}

// markdown escapes all that it is given but the markup before a block.
type markdown struct {
	strings.Builder
	lang phrase.Lang
}

// The backslashes in "://", "www." and "@" keep a renderer from making links of log text.
var markup = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "<", "&lt;", ">", "&gt;", "&", "&amp;",
	"|", `\|`, "#", `\#`, "~", `\~`, "$", `\$`, "://", `\://`, "www.", `www\.`, "@", `\@`,
)

func escape(s string) string { return markup.Replace(strings.TrimSpace(human.Clean(s))) }

// escapeBlock also keeps the start of s from opening a list.
func escapeBlock(s string) string {
	s = escape(s)
	rest := strings.TrimLeft(s, "0123456789")
	number := s[:len(s)-len(rest)]
	if rest != "" && (number == "" && strings.Contains("-+=", rest[:1]) || number != "" && strings.Contains(".)", rest[:1])) {
		return number + `\` + rest
	}
	return s
}

func (m *markdown) block(markup, text string) {
	if text != "" {
		m.WriteString(markup + escapeBlock(text) + "\n\n")
	}
}

func (m *markdown) labelled(label message.Template, text string) {
	m.block("**"+m.lang.Say(label)+"** ", text)
}

func (m *markdown) list(items []string) {
	for _, item := range items {
		m.WriteString("- " + escapeBlock(item) + "\n")
	}
	if len(items) > 0 {
		m.WriteByte('\n')
	}
}

// code fences lines with more backticks than any of them has in a row.
func (m *markdown) code(lines ...string) {
	for i, line := range lines {
		lines[i] = human.Clean(line)
	}
	text, fence := strings.Join(lines, "\n"), "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	m.WriteString(fence + "text\n" + text + "\n" + fence + "\n\n")
}

func (m *markdown) table(heading string, t table) {
	if len(t.Rows) == 0 {
		return
	}
	m.block(heading, t.Title)
	rule := "|"
	for _, c := range t.Columns {
		m.WriteString("| " + m.lang.Say(c.Title) + " ")
		if c.Right {
			rule += "--:|"
		} else {
			rule += "---|"
		}
	}
	m.WriteString("|\n" + rule + "\n")
	for _, cells := range t.Rows {
		for _, cell := range cells {
			m.WriteString("| " + escape(cell) + " ")
		}
		m.WriteString("|\n")
	}
	m.WriteByte('\n')
	m.block("", t.More)
}

func (m *markdown) findings(p postmortem) {
	m.block("## ", m.lang.Say("Findings"))
	if len(p.Findings) == 0 {
		m.block("", m.lang.Say("None."))
	}
	for _, f := range p.Findings {
		m.block("### ", f.Severity+": "+f.Title)
		m.block("", f.Summary)
		m.labelled("Do:", f.Advice)
		m.block("", f.Detail)
		m.labelled("When:", f.When)
		m.labelled("Jobs:", f.Jobs)
		var lines []string
		for _, e := range f.Evidence {
			lines = append(lines, e.Place+": "+e.Text)
		}
		if len(lines) > 0 {
			m.code(lines...)
		}
	}
	m.block("", p.MoreFindings)
}

func (m *markdown) whatIf(p postmortem) {
	v := p.WhatIf
	if v == nil {
		return
	}
	m.block("## ", m.lang.Say("What if (simulated)"))
	m.block("", v.Trust)
	m.block("", v.Nothing)
	options := table{Title: m.lang.Say("Changes"), Columns: []draw.Column{{Title: "OUTCOME"}, {Title: "FLAGS"}}}
	for _, o := range v.Options {
		options.Rows = append(options.Rows, []string{o.Sentence, o.Flags})
	}
	m.table("### ", options)
	m.list(v.Caveats)
}
