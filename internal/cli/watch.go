package cli

import (
	"context"
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ratetop/model/snapshot"
	"ratetop/sources"
	"ratetop/ui/phrase"
	"ratetop/ui/watch"
)

// watchFlags are the flags of watch alone.
type watchFlags struct {
	urls                      []string
	command                   string
	on, output, replay        string
	recoverAfter, silentAfter time.Duration
}

func (a *app) watch() *cobra.Command {
	var flags watchFlags
	cmd := &cobra.Command{
		Use:   "watch [flags] SOURCE...",
		Short: "Follow with no screen, and tell when an incident begins or is over",
		Example: `  ratetop watch /var/log/app
  RATETOP_NOTIFY=https://hooks.slack.com/services/... ratetop watch app.log
  ratetop watch --exec ./page.sh --on warning app.log
  ratetop watch --replay 100000x yesterday.log`,
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.configure(args)
			if err != nil {
				return err
			}
			return a.follow(cmd.Context(), cfg, &flags)
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&flags.urls, "notify", nil, "post each message to this Slack or Mattermost `URL`\n(default $RATETOP_NOTIFY)")
	f.StringVar(&flags.command, "exec", "", "run this shell `command` with each event as JSON on its input")
	f.StringVar(&flags.on, "on", "critical", "the least `severity` of an incident: warning or critical")
	f.DurationVar(&flags.recoverAfter, "recover-after", 2*time.Minute, "the quiet that ends an incident")
	f.DurationVar(&flags.silentAfter, "silent-after", 15*time.Minute, "tell of a source that gives nothing for this long")
	f.StringVarP(&flags.output, "output", "o", "text", "print each event as `text` or json")
	f.StringVar(&flags.replay, "replay", "", "play a finished log at this `speed`, such as 100000x, and exit")
	complete(cmd, "on", "warning", "critical")
	complete(cmd, "output", "text", "json")
	return cmd
}

// webhookShape matches Slack's and Mattermost's URLs. As a source, one would be shown in messages.
var webhookShape = regexp.MustCompile(`https?://(hooks\.slack\.com/|.*/hooks/[a-z0-9]{26})`)

func (a *app) watchOptions(cfg *sources.Config, flags *watchFlags) (watch.Options, error) {
	o := watch.Options{
		On: snapshot.Critical, RecoverAfter: flags.recoverAfter, SilentAfter: flags.silentAfter,
		Replay: flags.replay != "", Lang: phrase.Lang{Lang: a.lang}, Zone: a.zone,
	}
	if flags.on == "warning" {
		o.On = snapshot.Warning
	}
	switch {
	case flags.on != o.On.String():
		return o, errors.New("--on: want warning or critical")
	case flags.output != "text" && flags.output != "json":
		return o, errors.New("--output: want text or json")
	case o.RecoverAfter <= 0 || o.SilentAfter <= 0:
		return o, errors.New("--recover-after and --silent-after must be more than 0")
	case slices.ContainsFunc(cfg.Sources, webhookShape.MatchString):
		return o, errors.New("a SOURCE is a webhook's URL: give each one its own --notify")
	}
	for _, source := range cfg.Sources {
		if _, path, named := strings.Cut(source, "="); named && !exists(source) {
			source = path
		}
		if exists(source) {
			o.Sources = append(o.Sources, source)
		}
	}
	return o, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// follow reads until a signal comes or a replay ends, and then delivers what is queued.
func (a *app) follow(ctx context.Context, cfg sources.Config, flags *watchFlags) error {
	opts, err := a.watchOptions(&cfg, flags)
	if err != nil {
		return err
	}
	cfg.Replay, err = replaySpeed(flags.replay)
	if err != nil {
		return err
	}
	watcher := watch.New(opts)
	outlets, err := a.outlets(flags, watcher)
	if err != nil {
		return err
	}
	ctx, stop := untilSignalled(ctx)
	defer stop()
	defer outlets.close(ctx)

	cfg.Follow = !opts.Replay
	warned := map[string]bool{}
	cfg.OnSnapshot = func(s *snapshot.Snapshot) {
		clock := time.Now()
		if opts.Replay {
			clock = s.Now
		}
		a.warnOfSources(s, warned)
		outlets.send(watcher.See(s, clock))
	}
	session, err := open(cfg)
	if err != nil {
		return err
	}
	last, err := session.Run(ctx)
	if ctx.Err() != nil {
		return nil //nolint:nilerr // a signal is how a watch ends
	}
	if err != nil {
		return err
	}
	outlets.send(watcher.End(last))
	a.notify(last, len(last.Keys) > 0)
	return nil
}

// A source that has given so many lines and no call is most likely not understood. Only maxWarned are warned of.
const unclearAfter, maxWarned = 1000, 100

// warnOfSources says once on stderr that a source gives no calls, since a watch on it would never speak.
func (a *app) warnOfSources(s *snapshot.Snapshot, warned map[string]bool) {
	for i := range s.Sources {
		src := &s.Sources[i]
		isLog := src.Kind == snapshot.FileSource || src.Kind == snapshot.PipeSource
		if isLog && src.Calls == 0 && src.Lines >= unclearAfter && len(s.Keys) == 0 && !warned[src.Name] && len(warned) < maxWarned {
			warned[src.Name] = true
			a.warn("%s: no calls found so far; `ratetop inspect` shows why", src.Name)
		}
	}
}
