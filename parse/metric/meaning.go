package metric

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// kind is what a family's values mean.
type kind uint8

const (
	calls     kind = iota
	endpoints      // the calls of another family again, split by endpoint instead of by job
	duration
	waits
	denials // those of another family's calls that a gateway denied itself
	ignored

	// Gauges.
	used
	remaining
	capacity
	reset
	window
	percent
)

var kindNames = [...]string{
	"calls", "endpoints", "duration", "waits", "denials", "ignore", "used", "remaining", "capacity", "reset", "window", "percent",
}

func (k kind) String() string { return kindNames[k] }
func (k kind) gauge() bool    { return k >= used }

// Among families that count the same calls, the lowest rank is read. An exporter's families rank in table order.
const (
	rankMapped    = -1
	rankCounter   = 100
	rankHistogram = 101
	rankErrors    = 102 // counts failures only
	rankRefusals  = 103 // counts refusals only, without a status
)

// A meaning says how to read the series of one family, or those of them that it matches.
type meaning struct {
	kind   kind
	origin string // what recognised it
	match  []matcher
	// receiver matches the series in which the called end reports calls that the calling end may report too.
	receiver []matcher
	labels   *labelTable
	scale    float64 // to seconds, or to percent

	subject string // families with one subject are about the same calls
	owner   string // the key of series that name none; empty for the source's name
	key     string // the key of all its series
	server  bool   // it counts calls received, so its replicas are not jobs

	direction direction // 0 unless the meaning is guessed from the name

	rank    int
	outer   bool // it also sees refusals that never reach the families ranked before it
	apart   bool // no other family counts its calls
	outcome *outcome

	limit        string
	genericLimit bool // a label names the limit better
	unsure       bool // the gauge is a limit's only if another gives the capacity
	capacity     float64
	window       time.Duration
}

type matcher struct {
	label  string
	value  *regexp.Regexp
	negate bool
}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile("^(?:" + pattern + ")$") }

func matches(all []matcher, labels []label) bool {
	for _, m := range all {
		if m.value.MatchString(valueOf(labels, m.label)) == m.negate {
			return false
		}
	}
	return true
}

// needsStatus says whether a series without a status label is of no use.
func (s *meaning) needsStatus() bool { return s.kind == calls && s.outcome == nil }

// meaningsOf returns the ways to read a family, in the order to try them. declared is its TYPE, or empty.
func meaningsOf(name, declared string, mappings []Mapping) []*meaning {
	var meanings []*meaning
	for i := range mappings {
		if m := &mappings[i]; m.covers(name) {
			meanings = append(meanings, m.meaning(name))
		}
	}
	// What an ignore entry does not match is read as usual.
	if slices.ContainsFunc(meanings, func(s *meaning) bool { return s.kind != ignored }) {
		return meanings
	}
	for i := range exporters {
		if e := &exporters[i]; strings.HasPrefix(name, e.prefix) {
			if known := e.meanings(name); len(known) > 0 || !e.open {
				return append(meanings, known...)
			}
		}
	}
	if s := guess(name, declared); s != nil {
		meanings = append(meanings, s)
	}
	return meanings
}

// plain spells a name as Prometheus's older rules do, which also makes it safe to show.
func plain(name string) string {
	return strings.Map(func(r rune) rune {
		if r < 128 && inName[r] && r != '.' {
			return r
		}
		return '_'
	}, name)
}
