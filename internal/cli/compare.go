package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"ratetop/model/compare"
	"ratetop/model/snapshot"
	"ratetop/sources"
	"ratetop/ui/report"
)

func (a *app) compare() *cobra.Command {
	var output, at, failOn, by string
	var all bool
	var options compare.Options
	formats := []string{"text", "json", "markdown", "html"}
	cmd := &cobra.Command{
		Use:   "compare [flags] BEFORE AFTER",
		Short: "Tell whether a change worked: before against after, by job or key",
		Example: `  ratetop compare monday.log tuesday.log
  ratetop compare --by key before/access.log after/access.log
  ratetop compare --at 14:30 --fail-on worse /var/log/app`,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.configure(args)
			err = errors.Join(err, oneOf("output", output, formats...), oneOf("fail-on", failOn, "", "worse"), oneOf("by", by, "job", "key"))
			if err != nil {
				return err
			}
			var before, after *snapshot.Snapshot
			if at == "" {
				before, after, err = a.readPair(cmd.Context(), cfg)
			} else {
				before, after, err = a.readAround(cmd.Context(), cfg, at)
			}
			if err != nil {
				return err
			}
			options.ByKey = by == "key"
			result, err := compare.Of(before, after, options)
			if err != nil {
				return err
			}
			err = a.write(func(w io.Writer) error {
				r := a.reportOn(after)
				r.All = all
				return report.Comparison(w, report.Format(output), &result, r)
			})
			if err == nil && failOn != "" && result.Verdict == compare.Worse {
				return findingError{errors.New("it is worse after the change")}
			}
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "`format`: text, json, markdown or html")
	cmd.Flags().StringVar(&at, "at", "", "split one input at the `time` of the change: 14:05 or a timestamp")
	cmd.Flags().StringVar(&failOn, "fail-on", "", "exit with 1 on this `verdict`: worse")
	cmd.Flags().StringVar(&by, "by", "job", "a row and a verdict for each `job|key`")
	cmd.Flags().StringArrayVar(&options.Keys, "key", nil, "compare only the keys that match this `glob`")
	cmd.Flags().StringArrayVar(&options.Jobs, "job", nil, "compare only the jobs that match this `glob`")
	cmd.Flags().BoolVar(&all, "all", false, "print every row, not only the first 40")
	complete(cmd, "by", "job", "key")
	complete(cmd, "output", formats...)
	complete(cmd, "fail-on", "worse")
	return cmd
}

func (a *app) readSide(ctx context.Context, cfg sources.Config) (*snapshot.Snapshot, error) {
	_, snapshot, err := a.read(ctx, cfg)
	if err == nil {
		a.notify(snapshot, len(snapshot.Keys) > 0)
	}
	return snapshot, err
}

func (a *app) readPair(ctx context.Context, cfg sources.Config) (before, after *snapshot.Snapshot, err error) {
	pair := cfg.Sources
	if len(pair) != 2 || len(cfg.Prometheus) > 0 || cfg.VictoriaLogs != "" {
		return nil, nil, errors.New("give two sources, BEFORE and AFTER, or one input with --at TIME; quote a pattern that names several files")
	}
	cfg.Sources = pair[:1]
	before, err = a.readSide(ctx, cfg)
	if err != nil {
		return nil, nil, err
	}
	cfg.Sources = pair[1:]
	after, err = a.readSide(ctx, cfg)
	return before, after, err
}

// readAround reads the time after the change first. Its first call says where the time before ends.
func (a *app) readAround(ctx context.Context, cfg sources.Config, at string) (before, after *snapshot.Snapshot, err error) {
	if slices.Contains(cfg.Sources, "-") {
		return nil, nil, errors.New("--at reads its input twice, which a pipe does not allow: save it to a file")
	}
	later := cfg
	later.Since, err = a.moment("at", at)
	if err != nil {
		return nil, nil, err
	}
	after, err = a.readSide(ctx, later)
	switch {
	case err != nil:
		return nil, nil, err
	case after.From.IsZero():
		return nil, nil, errors.New("no call has a time after --at " + at)
	}
	cfg.Until, err = a.moment("at", after.From.Add(-time.Nanosecond).Format(time.RFC3339Nano))
	if err != nil {
		return nil, nil, err
	}
	before, err = a.readSide(ctx, cfg)
	return before, after, err
}
