package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/parse"
	"ratetop/sources"
	"ratetop/ui/phrase"
	"ratetop/ui/report"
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
			if err != nil {
				return err
			}
			cfg.For = period
			snapshot, err := a.print(cmd.Context(), cfg, report.Format(output))
			if err != nil || failOn == "" {
				return err
			}
			return gate(snapshot, failOn)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "`format`: "+strings.Join(formats, ", "))
	cmd.Flags().StringVar(&failOn, "fail-on", "", "exit with 1 on a finding of this `severity` or above: warning or critical")
	cmd.Flags().DurationVar(&period, "for", 0, "receive --otlp for this time; count what a URL's counters rise by in it")
	cmd.Flags().BoolVar(&a.all, "all", false, "print every finding and key, not the groups and the worst")
	a.addRawLinesFlag(cmd)
	complete(cmd, "output", formats...)
	complete(cmd, "fail-on", "warning", "critical")
	return cmd
}

func (a *app) addRawLinesFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.rawLines, "raw-lines", false, "quote redacted source lines in a postmortem; read them before sharing it")
}

func oneOf(flag, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("--%s %s: want %s", flag, value, strings.TrimPrefix(strings.Join(allowed, ", "), ", "))
}

func gate(s *snapshot.Snapshot, severity string) error {
	n := 0
	for f := range s.AllFindings() {
		if f.Severity == snapshot.Critical || f.Severity == snapshot.Warning && severity == "warning" {
			n++
		}
	}
	if n == 0 {
		return nil
	}
	return findingError{fmt.Errorf("%s at or above %s", human.Count(n, "finding"), severity)}
}

func (a *app) print(ctx context.Context, cfg sources.Config, format report.Format) (*snapshot.Snapshot, error) {
	postmortem := format == report.Markdown || format == report.HTML
	cfg.Parse.Detail, cfg.Model.History, cfg.Model.Demand = postmortem, postmortem, postmortem
	if !a.rawLines {
		cfg.Parse.Part = parse.OnlyID
	}
	cfg.Model.Brief = format == report.JSON || !postmortem && !a.all
	session, snapshot, err := a.read(ctx, cfg)
	if err != nil {
		return nil, err
	}
	a.notify(snapshot, len(snapshot.Keys) > 0)
	content := a.reportOn(snapshot)
	if postmortem && snapshot.Total.Throttled > 0 {
		result, err := session.Engine().WhatIf(ctx, "", nil)
		if err != nil {
			return nil, err
		}
		content.WhatIf = &result
	}
	return snapshot, a.write(func(w io.Writer) error { return report.Write(w, format, content) })
}

// reportOn returns a report on s, with the zone, language and detail that the flags ask for.
func (a *app) reportOn(s *snapshot.Snapshot) report.Report {
	return report.Report{Snapshot: s, Zone: a.zone, Lang: phrase.Lang{Lang: a.lang}, RawLines: a.rawLines, All: a.all}
}
