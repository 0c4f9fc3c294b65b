package cli

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/parse"
	"ratetop/sources"
)

func (a *app) events() *cobra.Command {
	var follow, lost bool
	cmd := &cobra.Command{
		Use:   "events [flags] SOURCE...",
		Short: "Print each call as one line of JSON, with no credentials",
		Example: `  ratetop events app.log | jq 'select(.class == "throttled")'
  ratetop events --lost app.log | jq -r .url
  ratetop events -f /var/log/app > calls.jsonl`,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.configure(args)
			if err != nil {
				return err
			}
			cfg.Parse.Detail, cfg.Parse.Part, cfg.Model.Brief = true, parse.URLAndID, true
			if lost {
				return a.lostEvents(cmd.Context(), cfg)
			}
			cfg.Follow = follow
			return a.allEvents(cmd.Context(), cfg)
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on as the files grow")
	cmd.Flags().BoolVar(&lost, "lost", false, "print only the last try of each request that was refused and never accepted")
	cmd.MarkFlagsMutuallyExclusive("follow", "lost")
	return cmd
}

// allEvents holds each batch's last event back until the next, as the very last says whether a capture's program has
// ended. It holds none back when more input may be long in coming.
func (a *app) allEvents(ctx context.Context, cfg sources.Config) error {
	streams := cfg.Follow || len(cfg.Sources) == 0 || slices.ContainsFunc(cfg.Sources, a.isStream)
	var found bool
	var unwritten bytes.Buffer
	cfg.OnCalls = func(calls []call.Call) error {
		found = found || len(calls) > 0
		if err := parse.WriteEvents(&unwritten, calls); err != nil {
			return err
		}
		ready := unwritten.Len()
		if !streams && ready > 0 {
			ready = bytes.LastIndexByte(unwritten.Bytes()[:ready-1], '\n') + 1
		}
		_, err := a.stdout.Write(unwritten.Next(ready))
		return err
	}
	signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error, on which Run ends quietly
	_, s, err := a.read(ctx, cfg)
	if last := unwritten.String(); last != "" {
		if err == nil && cfg.Until == (sources.Moment{}) && !slices.ContainsFunc(s.Sources, func(s snapshot.Source) bool { return !s.Complete }) {
			last = parse.AsLastEvent(last)
		}
		_, writeErr := io.WriteString(a.stdout, last)
		err = cmp.Or(err, writeErr)
	}
	if s != nil {
		a.notify(s, found)
	}
	return err
}

// isStream says whether a source is a pipe, a socket or an address, and not a file, a folder or a glob.
func (a *app) isStream(source string) bool {
	info, err := os.Stat(source)
	if stdin, ok := a.stdin.(*os.File); ok && source == "-" {
		info, err = stdin.Stat()
	}
	if err != nil {
		return source == "-" || strings.Contains(source, "://")
	}
	return !info.Mode().IsRegular() && !info.IsDir()
}

func (a *app) lostEvents(ctx context.Context, cfg sources.Config) error {
	cfg.Model.KeepLost, cfg.Model.Pack = true, parse.PackCalls
	_, s, err := a.read(ctx, cfg)
	if err != nil {
		return err
	}
	a.notify(s, len(s.Keys) > 0)
	var unknown []string
	for k := range s.AllKeys() {
		if k.Lost < 0 {
			unknown = append(unknown, k.Name)
		}
	}
	if len(unknown) > 0 {
		a.warn("what was lost is unknown on %s, such as %s: that takes accepted calls too, with times and a URL or attempt number for each request",
			human.Count(len(unknown), "key"), unknown[0])
	}
	if s.Pending > 0 {
		a.warn("not listed: %s with no retry yet when the input ends", human.Count(s.Pending, "refused request"))
	}
	if more := s.Total.Lost - int64(s.LostListed); more > 0 {
		a.warn("%s more lost than can be listed: narrow the span", human.Count(more, "request"))
	}
	return a.write(func(w io.Writer) error {
		write := parse.EventWriter(w)
		for c := range s.Lost {
			if err := write(c); err != nil {
				return err
			}
		}
		return nil
	})
}
