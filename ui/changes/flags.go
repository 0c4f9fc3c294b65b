// Package changes reads the flags of a what-if, for the command and for the dashboard, and moves their values.
package changes

import (
	"errors"
	"fmt"
	"io"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"

	"ratetop/model/whatif"
)

var usage = [...]string{
	whatif.ObeyChange:        "make `JOB` wait out every Retry-After",
	whatif.PaceChange:        "keep a job's calls apart, start to start: `JOB=500ms`",
	whatif.ShiftChange:       "start a job later: `JOB=5m`",
	whatif.ConcurrencyChange: "limit a job's requests at a time: `JOB=1`",
	whatif.SharedLimitChange: "give all jobs of a key one client-side bucket: `[KEY:]N/WINDOW`",
	whatif.BatchChange:       "put many of a job's requests in one call: `JOB=20`",
	whatif.OwnKeyChange:      "give `JOB` a key of its own",
	whatif.ScaleChange:       "give each run of a job that many times the requests: `JOB=1.5`",
	whatif.TryLimitChange:    "play the same demand against another limit: `[KEY:]NAME=N/WINDOW`",
}

// Flags are those of ratetop whatif.
type Flags struct {
	Key, Output string
	values      [len(usage)][]string
}

// AddTo declares the flags in a set.
func (f *Flags) AddTo(set *pflag.FlagSet) {
	set.StringVarP(&f.Output, "output", "o", "text", "`format`: text or json")
	set.StringVar(&f.Key, "key", "", "replay only this `key` (default: all that were throttled)")
	for kind, text := range usage {
		set.StringArrayVar(&f.values[kind], whatif.ChangeKind(kind).String(), nil, text)
	}
}

// Changes returns what the flags ask for, by kind.
func (f *Flags) Changes() (changes []whatif.Change, err error) {
	for kind, values := range f.values {
		for _, value := range values {
			change, err := whatif.ParseChange(whatif.ChangeKind(kind), value)
			if err != nil {
				return nil, fmt.Errorf("--%s %s: %w", change.Kind, value, err)
			}
			changes = append(changes, change)
		}
	}
	return changes, nil
}

// Parse reads a line of flags, quoted as for a shell.
func Parse(line string) (f Flags, err error) {
	words, err := shellquote.Split(line)
	if err != nil {
		return f, errors.New("a quote is not closed, or the line ends in a backslash")
	}
	set := pflag.NewFlagSet("whatif", pflag.ContinueOnError)
	set.SetOutput(io.Discard)
	f.AddTo(set)
	switch err := set.Parse(words); {
	case errors.Is(err, pflag.ErrHelp):
		return f, errors.New("want flags, such as --pace stock-push=500ms")
	case err != nil:
		return f, err
	case set.NArg() > 0:
		return f, fmt.Errorf("%q is no flag: want flags, such as --pace stock-push=500ms", set.Arg(0))
	case f.Output != "text" && f.Output != "json":
		return f, fmt.Errorf("--output %s: want text or json", f.Output)
	}
	return f, nil
}
