package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"ratetop/internal/config"
	"ratetop/model/message"
	"ratetop/sources"
	"ratetop/ui"
	"ratetop/ui/report"
	"ratetop/ui/save"
)

func (a *app) dashboard() *cobra.Command {
	var replay string
	cmd := &cobra.Command{
		Use:   "ratetop [flags] SOURCE...",
		Short: "top for API rate limits",
		Long: `ratetop shows which API keys are throttled, by which limit, because of whom, and what would stop it.

A SOURCE is a file (plain, gzip or zstd; a log, a HAR or a saved scrape), a glob, a directory, - or piped
input, or a metrics URL. JOB=SOURCE names its job. Files are read from their start and then followed.
When the output is no terminal, the text report is printed instead of the dashboard.`,
		Example: `  ratetop demo
  ratetop run -- node sync.js
  ratetop app.log http://127.0.0.1:9090/metrics
  ratetop --since 30m sync=/var/log/sync.log push=/var/log/push.log
  kubectl logs -f deploy/sync | ratetop`,
		Args: cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.configure(args)
			if err != nil {
				return err
			}
			cfg.Replay, err = replaySpeed(replay)
			if err != nil {
				return err
			}
			return a.show(cmd, cfg)
		},
	}
	cmd.Flags().StringVar(&replay, "replay", "", "play a finished log at this `speed`, such as 10x")
	a.addScreenFlags(cmd)
	return cmd
}

// replaySpeed reads --replay. Without the flag it is 0.
func replaySpeed(flag string) (float64, error) {
	if flag == "" {
		return 0, nil
	}
	speed, err := strconv.ParseFloat(strings.TrimSuffix(flag, "x"), 64)
	if err != nil || !(speed >= 0.01 && speed <= 1e6) {
		return 0, fmt.Errorf("--replay %s: want a speed such as 10x", flag)
	}
	return speed, nil
}

func (a *app) demo() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "demo",
		Short:   "Show the dashboard on a simulated incident",
		Example: "  ratetop demo\n  ratetop demo --theme light",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			own, err := a.configure(nil)
			if err != nil {
				return err
			}
			// The user's formats, fields and limits are for the user's logs.
			cfg := sources.Config{Demo: true}
			cfg.Parse.Zone = own.Parse.Zone
			return a.show(cmd, cfg)
		},
	}
	a.addScreenFlags(cmd)
	takeOnly(cmd, "tz", "lang", "config")
	return cmd
}

func (a *app) addScreenFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&a.flags.Theme, "theme", "", "the terminal's `background`: auto, dark or light")
	f.BoolVar(&a.flags.ASCII, "ascii", false, "draw with ASCII only")
	f.BoolVar(&a.flags.Mouse, "mouse", false, "use the mouse, at the cost of the terminal's own selection")
	f.BoolVar(&a.flags.Bell, "bell", false, "ring on a new critical finding")
	a.addRawLinesFlag(cmd)
	complete(cmd, "theme", "auto", "dark", "light")
}

func (a *app) screenOptions(cmd *cobra.Command) (ui.Options, error) {
	flag := func(name string, given, configured bool) bool {
		return given || configured && !cmd.Flags().Changed(name)
	}
	opts := ui.Options{
		Zone: a.zone, Theme: cmp.Or(a.flags.Theme, a.file.Theme, "auto"), ASCII: flag("ascii", a.flags.ASCII, a.file.ASCII),
		Mouse: flag("mouse", a.flags.Mouse, a.file.Mouse), Bell: flag("bell", a.flags.Bell, a.file.Bell),
		RawLines: a.rawLines, Saver: save.Files{}, ReadFlags: readFlags(cmd), Lang: a.lang,
	}
	if a.flags.Lang == "" && a.file.Lang == "" && !opts.ASCII {
		opts.Lang = message.OfLocale(os.Getenv)
	}
	return opts, config.CheckTheme(opts.Theme)
}

func (a *app) show(cmd *cobra.Command, cfg sources.Config) error {
	opts, err := a.screenOptions(cmd)
	if err != nil {
		return err
	}
	if !isTerminal(a.stdout) {
		_, err := a.print(cmd.Context(), cfg, report.Text)
		return err
	}
	cfg.Follow, cfg.Parse.Detail, cfg.Model.History = true, true, true
	session, err := open(cfg)
	if err != nil {
		return err
	}
	return alongside(cmd.Context(), session, func(ctx context.Context) error { return ui.Run(ctx, session, opts) })
}

// alongside runs a session in the background until show returns. The end of the session cancels show.
func alongside(ctx context.Context, session *sources.Session, show func(context.Context) error) error {
	addSpareThreads()
	ctx, stop := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() {
		_, err := session.Run(ctx)
		ended <- err
		stop()
	}()
	err := show(ctx)
	stop()
	return errors.Join(err, <-ended)
}
