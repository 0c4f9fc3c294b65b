package assemble

import (
	"strings"

	"ratetop/parse/format"
)

// An error page gives its status in its title, in its heading, and often once more.
var lineOfPage = rule{
	name: "a line of the HTML page that the previous response came with",
	kind: format.Response,
	fragment: func(j *Joiner, f *Fragment) bool {
		x := j.previous(f)
		if x == nil || !x.answered || !isMarkup(f.Text) || f.Line-x.lastLine > maxPageLines {
			return false
		}
		if x.hasTitle && hasTitle(f.Text) || !x.hasBody() && (!sameStatus(x.status, f.Status) || !x.near(f.at())) {
			return false
		}
		f.Statement = 0
		f.dropFields()
		j.join(x, f)
		return true
	},
	sample: "GET https://h/a failed: 429 Too Many Requests: <html>\n<title>429 Too Many Requests</title>\n<h1>429 Too Many Requests</h1>",
	want:   "429 /a",
}

// maxPageLines is how much of a page, such as its styles, can lie between two lines that give its status.
const maxPageLines = 200

// isMarkup says whether a line starts with a tag, or with a quote and a tag. The marks of a trace, such as "< " and "<--",
// and syslog's <13> are none.
func isMarkup(line string) bool {
	name, found := strings.CutPrefix(strings.TrimLeft(line, " \t\"'"), "<")
	name, _, _ = strings.Cut(name, ">")
	name, _, _ = strings.Cut(name, " ")
	if !found || len(name) > len("!doctype") {
		return false
	}
	switch strings.ToLower(name) {
	case "!doctype", "html", "head", "meta", "title", "body", "center", "div", "span", "p", "pre", "b", "strong", "h1", "h2", "h3":
		return true
	}
	return false
}

func hasTitle(line string) bool {
	return strings.Contains(line, "<title") || strings.Contains(line, "<TITLE")
}
