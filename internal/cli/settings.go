package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"ratetop/internal/config"
	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/rule"
	"ratetop/parse"
	"ratetop/parse/stamp"
	"ratetop/sources"
)

// settings holds the flags that every command has, and then the configuration file that they override.
type settings struct {
	configPath, since, until string
	fields, limits           []string
	flags                    config.File // the flags that have a key of the same name
	file                     *config.File
	zone                     *time.Location
	lang                     message.Lang // the language of printed output, which never follows the locale
}

func (a *app) addCommonFlags(root *cobra.Command) {
	f, v := root.PersistentFlags(), &a.flags
	f.StringVar(&a.since, "since", "", "count from this `time`: 15m, 14:05 or a timestamp")
	f.StringVar(&a.until, "until", "", "count up to this `time`")
	f.StringVar(&v.TZ, "tz", "", "the `zone` of times that name none, and of the output (default local)")
	f.StringVar(&v.Lang, "lang", "", "the `language` of the dashboard and the reports: en or ko")
	f.StringVar(&v.Format, "format", "", "read only this `format` (default: detect on each line)")
	f.StringArrayVar(&a.fields, "field", nil, "name a log's own field as `NAME=FIELD`: status=res.code")
	f.StringArrayVar(&v.Patterns, "pattern", nil, "read your own lines by a `REGEX` whose named groups are fields,\nor used, limit and remaining")
	f.StringVar(&v.Encoding, "encoding", "", "the logs' `encoding`, such as euc-kr (default UTF-8)")
	f.StringVar(&v.DateOrder, "date-order", "", "read 01/02/2026 in this `order`: dmy or mdy")
	f.StringVar(&v.Profile, "profile", "", "the `provider` of calls whose host and headers tell none, such as cafe24")
	f.StringArrayVar(&a.limits, "limit", nil, "set a limit as `[KEY:]NAME=N/WINDOW`: time=900/10m\n"+
		"or as nginx does: perkey=4r/s,burst=6\nthen any of ,leaky ,sliding ,fixed ,weighted\n"+
		",concurrency ,accepted ,all ,first-call ,503 ,403\n,per-endpoint ,per-address ,shared")
	f.StringVar(&v.NginxConf, "nginx-conf", "", "take limits and log formats from this `file` of nginx's")
	f.BoolVar(&v.NoLearn, "no-learn", false, "do not learn limits from which calls were refused")
	f.StringVar(&v.Role, "role", "", "advise the `caller|owner` of the API (default: by the input)")
	f.StringVar(&v.KeyBy, "key-by", "", "count limits by `host|ip|credential|FIELD`")
	f.DurationVar(&v.JobTimeout.Duration, "job-timeout", 0, "warn of waits longer than this")
	f.StringArrayVar(&v.Mute, "mute", nil, "silence `RULE[:KEY]`")
	f.DurationVar(&v.Interval.Duration, "interval", 0, "time between scrapes (default 2s)")
	f.StringArrayVar(&v.Prometheus, "prometheus", nil, "read metrics from the query API at this `URL`")
	f.StringVar(&v.VictoriaLogs, "victorialogs", "", "read logs from VictoriaLogs at this `URL`")
	f.StringVar(&v.Query, "query", "", "the `LogsQL` filter for --victorialogs")
	f.StringVar(&v.OTLP, "otlp", "", "receive OpenTelemetry spans and logs on this `address`")
	f.StringVar(&v.HTTPConfigFile, "http.config.file", "", "auth and TLS for URLs, in a `file` as promtool reads it")
	f.StringVar(&a.configPath, "config", "", "the configuration `file` (default ratetop.toml, then the user's)")
	complete(root, "format", parse.Formats()...)
	complete(root, "role", "caller", "owner")
	complete(root, "lang", "en", "ko")
	complete(root, "date-order", "dmy", "mdy")
	complete(root, "key-by", "host", "ip", "credential")
}

func complete(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// configure turns the arguments, the flags and the configuration file into a session's configuration. Flags win.
func (a *app) configure(args []string) (cfg sources.Config, err error) {
	a.file, err = config.Load(a.configPath)
	if err != nil {
		return cfg, err
	}
	flags, file := &a.flags, a.file
	a.zone, err = stamp.Zone(cmp.Or(flags.TZ, file.TZ))
	if err != nil {
		return cfg, err
	}
	a.lang, err = message.ParseLang(cmp.Or(flags.Lang, file.Lang))
	if err != nil {
		return cfg, err
	}
	if flags.Interval.Duration < 0 || flags.JobTimeout.Duration < 0 {
		return cfg, errors.New("--interval and --job-timeout cannot be negative")
	}
	cfg = sources.Config{
		Sources: args, Stdin: a.stdin, Prometheus: flags.Prometheus, VictoriaLogs: flags.VictoriaLogs,
		OTLP: flags.OTLP, OTLPToken: os.Getenv("RATETOP_OTLP_TOKEN"),
		Query: cmp.Or(flags.Query, file.Query), HTTPConfig: cmp.Or(flags.HTTPConfigFile, file.HTTPConfigFile),
		Interval: cmp.Or(flags.Interval, file.Interval).Duration, Encoding: cmp.Or(flags.Encoding, file.Encoding),
	}
	if !hasSources(&cfg) {
		cfg.Sources, cfg.Prometheus, cfg.VictoriaLogs = file.Inputs(), file.Prometheus, file.VictoriaLogs
		cfg.OTLP = file.OTLP
	}
	if !hasSources(&cfg) && isPiped(a.stdin) {
		cfg.Sources = []string{"-"}
	}
	if out, ok := a.stdout.(*os.File); ok {
		cfg.Output, _ = out.Stat() // without it, no file is left out
	}
	cfg.Since, err = a.moment("since", a.since)
	if err != nil {
		return cfg, err
	}
	cfg.Until, err = a.moment("until", a.until)
	if err != nil {
		return cfg, err
	}
	cfg.Parse, err = a.parseOptions()
	if err != nil {
		return cfg, err
	}
	cfg.Parse.Nginx, err = a.readNginx(cmp.Or(flags.NginxConf, file.NginxConf))
	if err != nil {
		return cfg, err
	}
	cfg.Model, err = a.modelOptions()
	if cfg.Parse.Nginx != nil {
		cfg.Model.Role = cmp.Or(cfg.Model.Role, rule.Owner)
	}
	if cfg.Parse.Nginx != nil && cfg.Parse.Nginx.Uncounted {
		cfg.Model.NoLearn = true // a fit would count that zone by the wrong key
	}
	return cfg, err
}

func hasSources(cfg *sources.Config) bool {
	return len(cfg.Sources) > 0 || len(cfg.Prometheus) > 0 || cfg.VictoriaLogs != "" || cfg.OTLP != "" || cfg.Demo
}

func open(cfg sources.Config) (*sources.Session, error) {
	setCollector(cfg.Follow)
	if !hasSources(&cfg) {
		return nil, errors.New("give a log file, a directory or a metrics URL, or try `ratetop demo`")
	}
	return sources.Open(cfg)
}

func (a *app) moment(flag, value string) (m sources.Moment, err error) {
	if value != "" {
		m, err = sources.ParseMoment(value, a.zone)
		if err != nil {
			err = fmt.Errorf("--%s %s: %w", flag, value, err)
		}
	}
	return m, err
}

func (a *app) parseOptions() (parse.Options, error) {
	flags, file := &a.flags, a.file
	o := parse.Options{
		Zone: a.zone, DateOrder: cmp.Or(flags.DateOrder, file.DateOrder), Format: cmp.Or(flags.Format, file.Format),
		KeyBy: cmp.Or(flags.KeyBy, file.KeyBy), Profile: cmp.Or(flags.Profile, file.Profile), Fields: map[string]string{},
		KeyNames: file.KeyNames, Endpoints: file.Endpoints, Providers: file.OwnProviders(), Metrics: file.Metrics,
		Patterns: slices.Concat(file.Patterns, flags.Patterns), // the later wins
	}
	maps.Copy(o.Fields, file.Fields)
	for _, mapping := range a.fields {
		name, field, ok := strings.Cut(mapping, "=")
		if !ok {
			return o, fmt.Errorf("--field %s: want NAME=FIELD, such as status=res.code", mapping)
		}
		delete(o.Fields, name)
		o.MoreFields = append(o.MoreFields, parse.Mapping{Name: name, Field: field})
	}
	for i := range file.BySource {
		o.Sources = append(o.Sources, file.BySource[i].Options())
	}
	return o, nil
}

func (a *app) modelOptions() (o model.Options, err error) {
	flags, file := &a.flags, a.file
	o = model.Options{NearLimit: file.NearLimit, Overrides: file.Overrides(), JobTimeout: cmp.Or(flags.JobTimeout, file.JobTimeout).Duration}
	o.NoLearn = flags.NoLearn || file.NoLearn
	if flags.JobTimeout.Duration == 0 {
		o.JobTimeouts = map[string]time.Duration{}
		for job, timeout := range file.JobTimeouts {
			o.JobTimeouts[job] = timeout.Duration
		}
	}
	for _, text := range a.limits {
		override, err := call.ParseOverride(text)
		if err != nil {
			return o, fmt.Errorf("--limit %s: %w", text, err)
		}
		o.Overrides = append(o.Overrides, override)
	}
	o.Role, err = rule.ParseRole(cmp.Or(flags.Role, file.Role))
	if err != nil {
		return o, err
	}
	o.Mutes, err = config.Mutes(append(flags.Mute, file.Mute...))
	return o, err
}
