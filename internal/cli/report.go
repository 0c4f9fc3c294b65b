package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ratetop/internal/human"
	"ratetop/model"
	"ratetop/sources"
	"ratetop/ui"
)

func (a *app) report() *cobra.Command {
	var output, failOn string
	var period time.Duration
	formats := []string{"text", "json", "markdown", "html"}
	cmd := &cobra.Command{
		Use:   "report [flags] SOURCE...",
		Short: "Read to the end and print a report",
		Example: `  ratetop report app.log
  ratetop report -o html --since 14:00 --until 15:00 /var/log/app > postmortem.html
  ratetop report --fail-on critical --since 10m app.log
  ratetop report -o json --for 30s http://127.0.0.1:9090/metrics`,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.configure(args)
			err = errors.Join(err, oneOf("output", output, formats...), oneOf("fail-on", failOn, "", "warning", "critical"))
			if cfg.For = period; err != nil {
				return err
			}
			snapshot, err := a.print(cmd.Context(), cfg, ui.Format(output))
			if err != nil || failOn == "" {
				return err
			}
			return gate(snapshot, failOn)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "`format`: "+strings.Join(formats, ", "))
	cmd.Flags().StringVar(&failOn, "fail-on", "", "exit with 1 on a finding of this `severity` or above: warning or critical")
	cmd.Flags().DurationVar(&period, "for", 0, "count what a URL's counters rise by in this time, not their totals")
	complete(cmd, "output", formats...)
	complete(cmd, "fail-on", "warning", "critical")
	return cmd
}

func oneOf(flag, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("--%s %s: want %s", flag, value, strings.TrimPrefix(strings.Join(allowed, ", "), ", "))
}

func gate(s *model.Snapshot, severity string) error {
	n := 0
	for _, f := range s.Findings {
		if f.Severity == model.Critical || f.Severity == model.Warning && severity == "warning" {
			n++
		}
	}
	if n == 0 {
		return nil
	}
	return findingError{fmt.Errorf("%s at or above %s", human.Count(n, "finding"), severity)}
}

// read runs a session to its end.
func (a *app) read(ctx context.Context, cfg sources.Config) (*sources.Session, *model.Snapshot, error) {
	session, err := open(cfg)
	if err != nil {
		return nil, nil, err
	}
	snapshot, err := session.Run(ctx)
	return session, snapshot, err
}

func (a *app) print(ctx context.Context, cfg sources.Config, format ui.Format) (*model.Snapshot, error) {
	postmortem := format == ui.Markdown || format == ui.HTML
	cfg.Parse.Detail, cfg.Model.History, cfg.Model.Demand = postmortem, postmortem, postmortem
	session, snapshot, err := a.read(ctx, cfg)
	if err != nil {
		return nil, err
	}
	a.remark(snapshot, len(snapshot.Keys) > 0)
	report := ui.Report{Snapshot: snapshot, Zone: a.zone}
	if postmortem && snapshot.Total.Throttled > 0 {
		result, err := session.Engine().WhatIf(ctx, "", nil)
		if err != nil {
			return nil, err
		}
		report.WhatIf = &result
	}
	return snapshot, a.write(func(w io.Writer) error { return ui.WriteReport(w, format, report) })
}

func (a *app) write(content func(io.Writer) error) error {
	w := bufio.NewWriterSize(a.stdout, 64<<10)
	if err := content(w); err != nil {
		return err
	}
	return w.Flush()
}

// remark says on stderr what the results cannot: that lines were broken or unclear, or why there is nothing.
func (a *app) remark(s *model.Snapshot, found bool) {
	var lines, calls, malformed int64
	for _, src := range s.Sources {
		lines, calls, malformed = lines+src.Lines, calls+src.Calls, malformed+src.Malformed
		if len(src.Problems) > 0 {
			first := src.Problems[0]
			a.warn("%s:%d: %s (%s in all)", src.Name, first.Line, first.Reason, human.Count(src.Malformed, "malformed line"))
		}
		for _, note := range src.Notes {
			if strings.Contains(note, ": give ") {
				a.warn("%s: %s", src.Name, note)
			}
		}
	}
	switch {
	case found:
	case calls > 0:
		a.warn("no calls found: all %d lie outside --since and --until", calls)
	case lines == 0:
		a.warn("no calls found: the input is empty")
	case !slices.ContainsFunc(s.Sources, func(src model.Source) bool { return src.Kind != "scrape" && src.Kind != "prometheus" }):
		a.warn("no calls found: no series counts requests by status; `ratetop inspect` shows why, and [[metric]] in the configuration maps one")
	case 2*malformed > lines:
		a.warn("no calls found: the input is mostly not text; if it is UTF-16 with no byte-order mark, give --encoding utf-16le")
	default:
		a.warn("no calls found: none of %s shows an HTTP status; if one is in a field of its own name, give --field status=NAME",
			human.Count(lines, "line"))
	}
}

func (a *app) inspect() *cobra.Command {
	return &cobra.Command{
		Use:     "inspect [flags] SOURCE...",
		Short:   "Show what was understood, what was skipped, and which field to log next",
		Example: "  ratetop inspect app.log\n  ratetop inspect http://127.0.0.1:9090/metrics",
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.configure(args)
			if err != nil {
				return err
			}
			_, snapshot, err := a.read(cmd.Context(), cfg)
			if err != nil {
				return err
			}
			if len(snapshot.Keys) == 0 {
				a.remark(snapshot, false)
			}
			return a.write(func(w io.Writer) error { return ui.WriteInspection(w, snapshot) })
		},
	}
}
