package cli

import (
	"cmp"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"

	"ratetop/internal/config"
	"ratetop/model/snapshot"
	"ratetop/parse"
	"ratetop/ui/report"

	"github.com/spf13/cobra"
)

func (a *app) inspect() *cobra.Command {
	var writeConfig bool
	cmd := &cobra.Command{
		Use:     "inspect [flags] SOURCE...",
		Short:   "Show what was understood, what was skipped, and which field to log next",
		Example: "  ratetop inspect app.log\n  ratetop inspect --write-config logs/ > ratetop.toml\n  ratetop inspect http://127.0.0.1:9090/metrics",
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.configure(args)
			if err != nil {
				return err
			}
			cfg.Parse.Survey = true
			_, snapshot, err := a.read(cmd.Context(), cfg)
			if err != nil {
				return err
			}
			if len(snapshot.Keys) == 0 {
				a.notify(snapshot, false)
			}
			if writeConfig {
				return a.write(a.reading(&cfg.Parse, snapshot.Sources).Write)
			}
			return a.write(func(w io.Writer) error { return report.Inspection(w, snapshot) })
		},
	}
	cmd.Flags().BoolVar(&writeConfig, "write-config", false, "print a configuration that reads each of these files with settings of its own")
	return cmd
}

// reading returns the settings in force, and a [[source]] for each file with what the survey guessed of it.
func (a *app) reading(o *parse.Options, sources []snapshot.Source) *config.Reading {
	flags, file := &a.flags, a.file
	r := &config.Reading{
		TZ: cmp.Or(flags.TZ, file.TZ), Encoding: cmp.Or(flags.Encoding, file.Encoding), NginxConf: cmp.Or(flags.NginxConf, file.NginxConf),
		Format: o.Format, DateOrder: o.DateOrder, Profile: o.Profile, KeyBy: o.KeyBy, Patterns: o.Patterns,
		Fields: maps.Clone(o.Fields), BySource: slices.Clone(file.BySource),
	}
	for _, m := range o.MoreFields {
		if earlier := r.Fields[m.Name]; earlier != "" {
			a.warn("--field %s=%s is left out, as a name has one field there: put it in its file's [[source]]", m.Name, earlier)
		}
		r.Fields[m.Name] = m.Field
	}
	for _, src := range sources {
		isCovered := slices.ContainsFunc(r.BySource, func(s config.Source) bool {
			return (&parse.SourceOptions{Path: s.Path}).Matches(src.Name)
		})
		if src.Kind == snapshot.FileSource && src.Calls > 0 && !isCovered {
			r.BySource = append(r.BySource, guessedSource(src.Name, src.Guess))
		}
	}
	return r
}

var (
	globMark   = regexp.MustCompile(`[*?\[]`)
	dateInName = regexp.MustCompile(`20\d\d-?[01]\d-?[0-3]\d`)
)

func guessedSource(path string, g snapshot.Guess) config.Source {
	dir, name := filepath.Split(globMark.ReplaceAllString(path, "[$0]"))
	name = dateInName.ReplaceAllString(name, "20*") // so that tomorrow's file is read too
	s := config.Source{Path: dir + name, Job: g.Job, Fields: map[string]string{"job": g.JobField, "key": g.KeyField}}
	maps.DeleteFunc(s.Fields, func(_, field string) bool { return field == "" })
	if g.Pattern != "" {
		s.Patterns = []string{g.Pattern}
	}
	return s
}
