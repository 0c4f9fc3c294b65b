package config

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"ratetop/parse"
	"ratetop/parse/stamp"
)

// A Source is a [[source]]: some files, and how they are read.
type Source struct {
	Path     string            `toml:"path,omitempty"`
	Job      string            `toml:"job,omitempty"`
	TZ       string            `toml:"tz,omitempty"`
	Profile  string            `toml:"profile,omitempty"`
	Patterns []string          `toml:"patterns,omitempty"`
	Fields   map[string]string `toml:"fields,omitempty,inline"`
}

// Options returns the source as the parser takes it.
func (s *Source) Options() parse.SourceOptions {
	o := parse.SourceOptions{Path: s.Path, Job: s.Job, Fields: s.Fields, Patterns: s.Patterns, Profile: s.Profile}
	if s.TZ != "" {
		o.Zone, _ = stamp.Zone(s.TZ) // check has refused an unknown one
	}
	return o
}

// Inputs returns what to read when the command line names nothing: sources, else the path of each [[source]]. A job that
// has written no log yet does not keep the others from being read.
func (f *File) Inputs() []string {
	if len(f.Sources) > 0 {
		return f.Sources
	}
	var all, present []string
	for _, s := range f.BySource {
		all = append(all, s.Path)
		if found, _ := filepath.Glob(s.Path); len(found) > 0 { // check has refused a bad pattern
			present = append(present, s.Path)
		}
	}
	if len(present) == 0 {
		return all
	}
	return present
}

func (f *File) checkSources() (place, error) {
	for i, s := range f.BySource {
		if _, err := stamp.Zone(s.TZ); err != nil {
			return place{"source", i, "tz"}, err
		}
		for _, c := range []struct {
			key string
			o   parse.SourceOptions
		}{
			{"path", parse.SourceOptions{Path: s.Path}},
			{"profile", parse.SourceOptions{Path: s.Path, Profile: s.Profile}},
			{"patterns", parse.SourceOptions{Path: s.Path, Patterns: s.Patterns}},
			{"fields", parse.SourceOptions{Path: s.Path, Fields: s.Fields}},
		} {
			if _, err := parse.New(parse.Options{Providers: f.OwnProviders(), Sources: []parse.SourceOptions{c.o}}); err != nil {
				return place{"source", i, c.key}, err
			}
		}
	}
	return place{}, nil
}

// Reading is the part of a File that says how logs are read.
type Reading struct {
	TZ        string            `toml:"tz,omitempty"`
	Encoding  string            `toml:"encoding,omitempty"`
	Format    string            `toml:"format,omitempty"`
	DateOrder string            `toml:"date_order,omitempty"`
	Profile   string            `toml:"profile,omitempty"`
	NginxConf string            `toml:"nginx_conf,omitempty"`
	KeyBy     string            `toml:"key_by,omitempty"`
	Patterns  []string          `toml:"patterns,omitempty"`
	Fields    map[string]string `toml:"fields,omitempty"`
	BySource  []Source          `toml:"source,omitempty"`
}

// Write prints it as a configuration file.
func (r *Reading) Write(w io.Writer) error {
	if _, err := fmt.Fprint(w, "# Save this as ratetop.toml. Jobs, fields and patterns are guesses: check them with `ratetop inspect`.\n\n"); err != nil {
		return err
	}
	return toml.NewEncoder(w).Encode(r)
}
