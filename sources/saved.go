package sources

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ratetop/sources/internal/remote"
)

// pageSuffix matches what tells one saved page of an exporter from the next. A short number may be a host's.
var pageSuffix = regexp.MustCompile(`[-_]?(?:before|after|\d{8}|\d{4}-\d\d-\d\d).*|\..*`)

// linkSavedScrapes takes the files that are metrics pages away from the logs. Those of one job whose names start
// alike (web.1.prom, web.2.prom) form one source, as successive scrapes of one exporter.
func (s *Session) linkSavedScrapes() {
	type exporter struct{ job, stem string }
	var exporters []exporter
	pages := map[exporter][]*file{}
	for _, f := range s.files {
		if f.shape.scrape {
			e := exporter{f.source.job, filepath.Join(filepath.Dir(f.path), pageSuffix.ReplaceAllString(filepath.Base(f.path), ""))}
			if pages[e] == nil {
				exporters = append(exporters, e)
			}
			pages[e] = append(pages[e], f)
			s.sources = slices.DeleteFunc(s.sources, func(src *source) bool { return src == f.source })
		}
	}
	perJob := map[string]int{}
	for _, e := range exporters {
		slices.SortStableFunc(pages[e], comparePages)
		name := pages[e][0].source.name
		if more := len(pages[e]) - 1; more > 0 {
			name = fmt.Sprintf("%s and %d more", name, more)
		}
		var readers []func() (io.ReadCloser, error)
		for _, f := range pages[e] {
			readers = append(readers, func() (io.ReadCloser, error) { return io.NopCloser(f.text), nil })
		}
		s.link(func(o remote.Options) (remote.Source, error) { return remote.Saved(name, e.job, readers, o), nil })
		if perJob[e.job]++; perJob[e.job] == 2 {
			s.sources[len(s.sources)-1].warning = "added to the other pages as another exporter's: name successive scrapes web.1.prom, web.2.prom"
		}
	}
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
