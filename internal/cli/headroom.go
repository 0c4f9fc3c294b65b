package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"ratetop/ui/report"

	"github.com/spf13/cobra"
)

func (a *app) headroom() *cobra.Command {
	var output, step string
	formats := []string{"text", "json", "markdown", "html"}
	cmd := &cobra.Command{
		Use:   "headroom [flags] SOURCE...",
		Short: "Show each limit's peak by key and hour, and which hours have room",
		Example: `  ratetop headroom --tz Asia/Seoul app.log
  ratetop headroom --step 15m -o html app.log > headroom.html`,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.configure(args)
			err = errors.Join(err, oneOf("output", output, formats...))
			if err != nil {
				return err
			}
			cfg.Model.Zone, cfg.Model.Brief = a.zone, true
			cfg.Model.Step, err = parseStep(step)
			if err != nil {
				return err
			}
			session, snapshot, err := a.read(cmd.Context(), cfg)
			if err != nil {
				return err
			}
			a.notify(snapshot, len(snapshot.Keys) > 0)
			peaks, err := session.Engine().Headroom()
			if err != nil {
				return fmt.Errorf("--step %s: %w", step, err)
			}
			return a.write(func(w io.Writer) error {
				return report.Headroom(w, report.Format(output), &peaks, a.reportOn(snapshot))
			})
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "text", "`format`: text, json, markdown or html")
	cmd.Flags().StringVar(&step, "step", "1h", "the `length` of a cell, on the clock: 15m, 1h or 1d")
	cmd.Flags().BoolVar(&a.all, "all", false, "print every key, not only the tightest")
	complete(cmd, "output", formats...)
	return cmd
}

func parseStep(text string) (time.Duration, error) {
	hours, inDays := strings.CutSuffix(text, "d")
	scale := time.Duration(1)
	if inDays {
		hours, scale = hours+"h", 24
	}
	step, err := time.ParseDuration(hours)
	if err != nil || step*scale < time.Second || step > 10_000*time.Hour {
		return 0, fmt.Errorf("--step %s: want a second or more, such as 15m, 1h or 1d", text)
	}
	return step * scale, nil
}
