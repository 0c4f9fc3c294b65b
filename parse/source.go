package parse

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/parse/format"
)

// A Mapping gives a log's own field for a name that ratetop knows.
type Mapping struct{ Name, Field string }

// SourceOptions say how some files are read. They add to the common Options, and win over them.
type SourceOptions struct {
	Path     string // a glob of files or of their directories; with no separator, of their names anywhere
	Job      string
	Fields   map[string]string
	Patterns []string
	Zone     *time.Location
	Profile  string
}

func (p *Parser) addSource(source SourceOptions) error {
	if _, err := filepath.Match(source.Path, ""); err != nil || source.Path == "" {
		return errors.New(`a source needs a path, or a glob such as "logs/*.log"`)
	}
	namer := *p.namer
	own := &Parser{opts: p.opts, namer: &namer, clock: p.clock, source: source, common: p}
	own.clock.Zone = cmp.Or(source.Zone, p.clock.Zone)
	own.opts.Profile = cmp.Or(source.Profile, p.opts.Profile)
	own.opts.Patterns = slices.Concat(p.opts.Patterns, source.Patterns)
	own.opts.MoreFields = slices.Clip(p.opts.MoreFields)
	for _, name := range slices.Sorted(maps.Keys(source.Fields)) {
		own.opts.MoreFields = append(own.opts.MoreFields, Mapping{name, source.Fields[name]})
	}
	p.bySource = append(p.bySource, own)
	return own.compile()
}

// For returns the parser of a file, and the job that the options give it, if any.
func (p *Parser) For(path string) (parser *Parser, job string) {
	for _, own := range p.bySource {
		if own.source.Matches(path) {
			return own, own.source.Job
		}
	}
	return p, ""
}

// Matches reports whether the options are for a file.
func (o *SourceOptions) Matches(path string) bool {
	matches := func(pattern, name string) bool {
		ok, _ := filepath.Match(pattern, name) // addSource has checked the pattern
		return ok || pattern == name
	}
	if !strings.ContainsAny(o.Path, "/"+string(filepath.Separator)) && matches(o.Path, filepath.Base(path)) {
		return true
	}
	pattern, _ := filepath.Abs(o.Path) // with no working directory, nothing relative could be opened
	path, _ = filepath.Abs(path)
	return matches(pattern, path) || matches(pattern, filepath.Dir(path))
}

// noteMatches remembers which patterns have been of use.
func (p *Parser) noteMatches(matched format.PatternSet) {
	if matched != 0 {
		p.matched.Or(uint64(matched))
		p.common.matched.Or(uint64(matched) & (1<<len(p.common.opts.Patterns) - 1))
	}
}

// describePatterns tells of the patterns that match no line in any of the sources that they are for.
func (p *Parser) describePatterns(s *snapshot.Source) {
	matched := p.matched.Load() | p.common.matched.Load()
	if matched == 0 && s.Lines > 0 && len(p.opts.Patterns) > 0 {
		s.Warnings = append(s.Warnings, "no line matches a pattern, so --pattern changed nothing")
	}
	for i, pattern := range p.opts.Patterns {
		if matched != 0 && matched&(1<<i) == 0 {
			s.Notes = append(s.Notes, "no line matches the pattern "+human.Clean(pattern))
		}
	}
}
