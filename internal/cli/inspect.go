package cli

import (
	"io"

	"ratetop/ui/report"

	"github.com/spf13/cobra"
)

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
			cfg.Parse.Survey = true
			_, snapshot, err := a.read(cmd.Context(), cfg)
			if err != nil {
				return err
			}
			if len(snapshot.Keys) == 0 {
				a.notify(snapshot, false)
			}
			return a.write(func(w io.Writer) error { return report.Inspection(w, snapshot) })
		},
	}
}
