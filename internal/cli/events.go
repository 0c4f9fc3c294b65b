package cli

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"os/signal"
	"slices"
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
			if lost {
				return a.lostEvents(cmd.Context(), cfg)
			}
			found, out := false, bufio.NewWriterSize(a.stdout, 64<<10)
			cfg.Follow, cfg.Parse.Detail = follow, true
			cfg.OnCalls = func(calls []call.Call) error {
				found = found || len(calls) > 0
				return cmp.Or(parse.WriteEvents(out, calls), out.Flush())
			}
			signal.Ignore(syscall.SIGPIPE) // so that a closed pipe is an error, on which Run ends quietly
			_, s, err := a.read(cmd.Context(), cfg)
			if s != nil {
				a.notify(s, found)
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on as the files grow")
	cmd.Flags().BoolVar(&lost, "lost", false, "print only the last try of each request that was refused and never accepted")
	cmd.MarkFlagsMutuallyExclusive("follow", "lost")
	return cmd
}

func (a *app) lostEvents(ctx context.Context, cfg sources.Config) error {
	cfg.Parse.Detail, cfg.Model.KeepLost = true, true
	_, s, err := a.read(ctx, cfg)
	if err != nil {
		return err
	}
	a.notify(s, len(s.Keys) > 0)
	unknown := slices.DeleteFunc(slices.Clone(s.Keys), func(k *snapshot.Key) bool { return k.Lost >= 0 })
	if len(unknown) > 0 {
		a.warn("what was lost is unknown on %s, such as %s: that takes accepted calls too, with times and a URL or attempt number for each request",
			human.Count(len(unknown), "key"), unknown[0].Name)
	}
	if s.Pending > 0 {
		a.warn("not listed: %s with no retry yet when the input ends", human.Count(s.Pending, "refused request"))
	}
	if more := s.Total.Lost - int64(len(s.Lost)); more > 0 {
		a.warn("%s more lost than can be listed: narrow the span", human.Count(more, "request"))
	}
	lost := slices.SortedStableFunc(slices.Values(s.Lost), func(a, b call.Call) int { return cmp.Compare(a.Time, b.Time) })
	return a.write(func(w io.Writer) error { return parse.WriteEvents(w, lost) })
}
