package watch

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

const (
	// failingFor passes over a rotation, a restart or a scrape that fails once.
	failingFor = 30 * time.Second
	// A message waits for other sources that change with it, for --silent-after divided by this: 15 s by default.
	sourceGatherParts = 60
)

// sourceHealth is what is known of the sources.
type sourceHealth struct {
	byName map[string]*source
	input  source // all of them together, which is watched while no single one is
}

// A source is when one input was heard from.
type source struct {
	name         string
	series       string // the same for a file and its rotations
	progress     int64  // changes when it is heard from
	heard        time.Time
	unheard      bool // it has appeared since the watch began, and has not been heard from
	failingSince time.Time
	failure      string
	expected     bool      // more is to come from it
	told         Kind      // SourceSilent, SourceFailing or nothing
	changed      time.Time // since when its state has differed from told
}

// rotation matches what a rotation adds to a file's name.
var rotation = regexp.MustCompile(`(\.(gz|zst|old|bak))+$|[-_.T]?\d+`)

func seriesOf(src *snapshot.Source) string {
	if src.Kind != snapshot.FileSource {
		return src.Name
	}
	dir, name := filepath.Split(src.Name)
	return dir + rotation.ReplaceAllString(name, "")
}

func progressOf(src *snapshot.Source) int64 {
	if src.Kind.Origin() == call.FromMetrics {
		return src.Updated.UnixNano()
	}
	return src.Lines
}

// followSources tells of those that fall silent or fail, and come back.
func (w *Watcher) followSources(v *view) (events []Event) {
	h := &w.sources
	if w.previous == nil {
		h.byName = map[string]*source{}
		h.input = source{name: strings.Join(w.Sources, ", "), heard: v.clock}
	}
	if !w.Replay {
		w.hearSources(v)
	} else if w.previous != nil && !v.To.Equal(w.previous.To) {
		h.input.heard = v.To
	}
	all := slices.SortedFunc(maps.Values(h.byName), func(a, b *source) int { return cmp.Compare(a.name, b.name) })
	h.input.expected = !slices.ContainsFunc(all, func(s *source) bool { return s.expected })
	all = append(all, &h.input)

	for _, kind := range []Kind{SourceFailing, SourceSilent, SourceBack} {
		var changed []*source
		due := false
		for _, s := range all {
			if w.newsOf(s, v.clock) == kind {
				s.changed = cmp.Or(s.changed, v.clock)
				due = due || v.clock.Sub(s.changed) >= w.SilentAfter/sourceGatherParts
				changed = append(changed, s)
			}
		}
		if due {
			events = append(events, w.sourcesChanged(kind, changed, v))
			for _, s := range changed {
				s.told, s.changed = kind, time.Time{}
			}
		}
	}
	for _, s := range all {
		if w.newsOf(s, v.clock) == "" {
			s.changed = time.Time{}
		}
	}
	return events
}

// newsOf returns what is to be told of a source, or nothing.
func (w *Watcher) newsOf(s *source, clock time.Time) Kind {
	down, failing := s.told == SourceSilent || s.told == SourceFailing, s.failure != ""
	quiet := clock.Sub(s.heard) >= w.SilentAfter
	switch {
	case down && !failing && !quiet:
		return SourceBack
	case down, !s.expected:
		return ""
	case failing && clock.Sub(s.failingSince) >= min(failingFor, w.SilentAfter):
		return SourceFailing
	case quiet && !failing:
		return SourceSilent
	}
	return ""
}

// hearSources notes which sources have moved on since the previous snapshot.
func (w *Watcher) hearSources(v *view) {
	h := &w.sources
	present := make(map[string]*source, len(v.Sources))
	var begun []*source
	for i := range v.Sources {
		src := &v.Sources[i]
		s := h.byName[src.Name]
		if s == nil {
			s = &source{name: src.Name, series: seriesOf(src), heard: v.clock, unheard: w.previous != nil}
			if w.previous == nil {
				s.progress, s.expected = progressOf(src), w.expectedAtStart(src, v)
			}
		}
		present[src.Name] = s
		if progress := progressOf(src); progress != s.progress {
			s.progress, s.heard = progress, v.clock
			s.expected = true
			h.input.heard = v.clock
			if s.unheard {
				s.unheard = false
				begun = append(begun, s)
			}
		}
		switch {
		case src.Error != "" && s.failure == "":
			s.failingSince = v.clock
		case src.Error == "" && s.failure != "":
			s.heard = v.clock
		}
		s.failure = src.Error
		s.expected = s.expected || s.failure != ""
		if src.Kind == snapshot.FileSource && src.State == snapshot.SourceEnded { // compressed, or deleted from a directory
			s.expected = false
		}
	}
	h.byName = present
	for _, s := range begun {
		h.endRotated(s, begun)
	}
}

// expectedAtStart passes over the files that have been rotated away, and the old ones that a directory holds.
func (w *Watcher) expectedAtStart(src *snapshot.Source, v *view) bool {
	if src.Kind != snapshot.FileSource {
		return true
	}
	series := seriesOf(src)
	for i := range v.Sources {
		other := &v.Sources[i]
		// A file that has just been rotated is empty, and has the shortest name.
		if (other.Last.After(src.Last) || other.Lines == 0 && len(other.Name) < len(src.Name)) && seriesOf(other) == series {
			return false
		}
	}
	return slices.Contains(w.Sources, src.Name) || v.clock.Sub(src.Last) < w.SilentAfter
}

// endRotated takes a file that has begun to grow for the next of its series. An earlier one that goes on growing, as
// another worker's log does, is expected again from then on.
func (h *sourceHealth) endRotated(next *source, begun []*source) {
	for _, s := range h.byName {
		if s.series == next.series && s.expected && s.failure == "" && !slices.Contains(begun, s) {
			s.expected = false
			s.heard = next.heard
		}
	}
}
