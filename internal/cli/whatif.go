package cli

import (
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"ratetop/model/human"
	"ratetop/ui/changes"
	"ratetop/ui/phrase"
	"ratetop/ui/report"
)

func (a *app) whatif() *cobra.Command {
	var asked changes.Flags
	cmd := &cobra.Command{
		Use:   "whatif [flags] SOURCE...",
		Short: "Replay the logged demand under a change, or find the smallest change that works",
		Example: `  ratetop whatif app.log
  ratetop whatif --pace stock-push=1.6s --shift price-cron=5m app.log
  ratetop whatif --shared-limit 30/16s app.log
  ratetop whatif --scale stock-push=1.5 --try-limit bucket=80/20s app.log`,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.configure(args)
			err = errors.Join(err, oneOf("output", asked.Output, "text", "json"))
			if err != nil {
				return err
			}
			tried, err := asked.Changes()
			if err != nil {
				return err
			}
			cfg.Model.Demand, cfg.Model.Brief = true, true
			session, snapshot, err := a.read(cmd.Context(), cfg)
			if err != nil {
				return err
			}
			a.notify(snapshot, len(snapshot.Keys) > 0)
			result, err := session.Engine().WhatIf(cmd.Context(), asked.Key, tried)
			if err != nil {
				return err
			}
			return a.write(func(w io.Writer) error {
				return report.WhatIf(w, report.Format(asked.Output), &result, phrase.Lang{Lang: a.lang})
			})
		},
	}
	asked.AddTo(cmd.Flags())
	complete(cmd, "output", "text", "json")
	return cmd
}

// readFlags returns the given flags that bear on how a log is read, as they are typed. None of them holds a credential.
func readFlags(cmd *cobra.Command) string {
	var words []string
	for _, name := range []string{"config", "date-order", "encoding", "field", "format", "key-by", "limit", "nginx-conf", "no-learn", "pattern", "profile", "tz"} {
		flag := cmd.Flags().Lookup(name)
		if flag == nil || !flag.Changed {
			continue
		}
		values := []string{flag.Value.String()}
		if many, ok := flag.Value.(pflag.SliceValue); ok {
			values = many.GetSlice()
		}
		for _, value := range values {
			words = append(words, "--"+name+"="+human.ShellWord(value))
		}
	}
	return strings.Join(words, " ")
}
