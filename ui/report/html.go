package report

import (
	"cmp"
	"embed"
	"html/template"
	"io"

	"ratetop/model/human"
	"ratetop/model/message"
)

//go:embed *.html
var htmlFiles embed.FS

// html fills in a page. Its own words are messages, written as {{say "Summary"}}.
func (r Report) html(w io.Writer, name string, content any) error {
	pages, err := template.New("").Funcs(template.FuncMap{
		"clean": human.Clean, "say": r.Say, "lang": func() message.Lang { return cmp.Or(r.Lang.Lang, message.English) },
	}).ParseFS(htmlFiles, "*.html")
	if err != nil {
		return err
	}
	return pages.ExecuteTemplate(w, name, content)
}

// writeHTML writes the postmortem as one page that needs no network and runs no script.
func writeHTML(w io.Writer, r Report) error {
	type chartedKey struct {
		keyDetail
		Charts []timeChart
		Waits  []waitBar
	}
	page := struct {
		postmortem
		Charted []chartedKey
	}{postmortem: r.postmortem()}
	for _, d := range page.Details {
		page.Charted = append(page.Charted, chartedKey{d, r.timeCharts(d.key), r.waitBars(d.key.Waits)})
	}
	return r.html(w, "postmortem.html", page)
}
