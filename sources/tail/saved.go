package tail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"ratetop/model/snapshot"
	"ratetop/sources/pipeline"
)

// savedScrapes is the source of one exporter's saved pages. It gives the first page's totals and then each page's
// rise, so that no call is counted twice.
type savedScrapes struct {
	*Opener
	row   *pipeline.Row
	pages []io.Reader
}

func (s *savedScrapes) Run(ctx context.Context, _ pipeline.Span) error {
	target, _, _ := strings.Cut(filepath.Base(s.row.Name), ".")
	meter := s.pipeline.Parser.NewMeter(s.row.Name, target, s.row.Job)
	ended := false
	for i, text := range s.pages {
		if ctx.Err() != nil {
			break
		}
		page := &pipeline.Page{From: text, MustEnd: ended}
		m, err := meter.ReadPage(page, time.Time{})
		if errors.Is(err, pipeline.ErrCutShort) {
			s.row.Warn(fmt.Sprintf("page %d is left out: %v", i+1, err))
			continue
		}
		ended = ended || page.Ended()
		s.row.Health(pipeline.Health{Page: meter.Describe(), Err: err})
		if err != nil {
			return s.row.Finish(err)
		}
		m.Totals = true
		s.row.Metrics(m)
	}
	if held := meter.Flush(time.Time{}); held != nil {
		held.Totals = true
		s.row.Metrics(held)
	}
	return s.row.Finish(nil)
}

var (
	// pageMark matches a word or a time that tells one saved page of an exporter from the next.
	pageMark = regexp.MustCompile(`[-_.]?(?:before|after|(?:\d{8,}|\d{4}-\d\d-\d\d)(?:[-_T. ]\d\d(?:[-_:.]?\d\d){1,2}Z?\b)?)`)
	// pageEnding matches a page's extensions, and its number after a dot. A number after a dash may be a host's.
	pageEnding = regexp.MustCompile(`(?:\.(?:\d+|prom|txt|text|metrics|om|out|log|gz|zst))+$`)
	address    = regexp.MustCompile(`\d{1,3}(?:\.\d{1,3}){3}`)
)

// exporterOf returns what the names of one exporter's pages have in common.
func exporterOf(name string) string {
	name = address.ReplaceAllString(name, "[$0]") // so that its end is no page's number
	return pageEnding.ReplaceAllString(pageMark.ReplaceAllString(name, ""), "")
}

// SavedScrapes returns the sources of the files that are metrics pages, after the last Add. Those of one job whose
// names differ only in a number or a time (web.1.prom) form one source, as successive scrapes of one exporter.
func (fs *Files) SavedScrapes() (sources []pipeline.Source) {
	type exporter struct{ job, stem string }
	var exporters []exporter
	pages := map[exporter][]*file{}
	for _, f := range fs.files {
		if f.content.scrape {
			e := exporter{f.row.Job, filepath.Join(filepath.Dir(f.path), exporterOf(filepath.Base(f.path)))}
			if pages[e] == nil {
				exporters = append(exporters, e)
			}
			pages[e] = append(pages[e], f)
		}
	}
	perJob := map[string]int{}
	for _, e := range exporters {
		slices.SortStableFunc(pages[e], comparePages)
		name := pages[e][0].row.Name
		if more := len(pages[e]) - 1; more > 0 {
			name = fmt.Sprintf("%s and %d more", name, more)
		}
		s := &savedScrapes{Opener: fs.Opener, row: fs.pipeline.NewRow(name, snapshot.ScrapeSource, e.job).Show()}
		for _, f := range pages[e] {
			s.pages = append(s.pages, f.log.Text)
		}
		perJob[e.job]++
		if perJob[e.job] == 2 {
			s.row.Warn("added to the other pages as another exporter's: name successive scrapes web.1.prom, web.2.prom")
		}
		sources = append(sources, s)
	}
	return sources
}

var number = regexp.MustCompile(`\d+`)

// comparePages undoes a pattern's order, which has web.10 ahead of web.2, and "after" ahead of "before".
func comparePages(a, b *file) int {
	rank := func(f *file) int {
		name := filepath.Base(f.path)
		if strings.Contains(name, "after") {
			return math.MaxInt
		}
		return len(strings.Join(number.FindAllString(name, -1), ""))
	}
	return cmp.Compare(rank(a), rank(b))
}
