package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/rule"
	"ratetop/parse"
	"ratetop/parse/stamp"
	"ratetop/sources"
)

// A place locates a key in the file. In an array of tables it also says which of them holds the key.
type place struct {
	table string
	nth   int
	key   string
}

// check finds the first value that has the right type but cannot be meant.
func (f *File) check() (place, error) {
	parses := func(o parse.Options) error {
		o.Providers = f.OwnProviders()
		_, err := parse.New(o)
		return err
	}
	_, zoneErr := stamp.Zone(f.TZ)
	_, muteErr := Mutes(f.Mute)
	_, langErr := message.ParseLang(f.Lang)
	_, encodingErr := sources.Open(sources.Config{Encoding: f.Encoding})
	for _, c := range []struct {
		key string
		err error
	}{
		{"tz", zoneErr}, {"lang", langErr}, {"mute", muteErr}, {"encoding", encodingErr}, {"theme", CheckTheme(f.Theme)},
		{"format", parses(parse.Options{Format: f.Format})},
		{"date_order", parses(parse.Options{DateOrder: f.DateOrder})},
		{"profile", parses(parse.Options{Profile: f.Profile})},
		{"patterns", parses(parse.Options{Patterns: f.Patterns})},
		{"near_limit", unless(f.NearLimit >= 0 && f.NearLimit <= 1, "near_limit is a share from 0 to 1, such as 0.8")},
		{"endpoints", unless(!slices.ContainsFunc(f.Endpoints, func(p string) bool { return !strings.HasPrefix(p, "/") }),
			`an endpoint pattern is a path such as "/members/{name}"`)},
	} {
		if c.err != nil {
			return place{key: c.key}, c.err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Fields)) {
		if err := parses(parse.Options{Fields: map[string]string{name: f.Fields[name]}}); err != nil {
			return place{table: "fields", key: name}, err
		}
	}
	for i, l := range f.Limits {
		if _, key, err := l.override(); err != nil {
			return place{"limit", i, key}, err
		}
	}
	for i := range f.Metrics {
		if err := f.Metrics[i].Validate(); err != nil {
			return place{table: "metric", nth: i}, err
		}
	}
	if at, err := f.checkProviders(); err != nil {
		return at, err
	}
	return f.checkSources()
}

func (f *File) checkProviders() (place, error) {
	limits := 0
	for i, p := range f.Providers {
		if p.Name == "" {
			return place{table: "provider", nth: i}, errors.New("a provider needs a name")
		}
		if slices.Contains(p.Throttles, "") {
			return place{"provider", i, "throttles"}, errors.New("an empty text would match every reply")
		}
		for _, l := range p.Limits {
			m, key, err := l.override()
			if err == nil {
				inFlight := m.Apply(call.Limit{}).Algorithm == call.Concurrency
				err = unless(m.Capacity > 0 && (m.Window > 0 || inFlight), "a provider's limit needs a capacity, and a window or a drain")
			}
			if err != nil {
				return place{"provider.limit", limits, key}, err
			}
			limits++
		}
	}
	return place{}, nil
}

func unless(ok bool, problem string) error {
	if ok {
		return nil
	}
	return errors.New(problem)
}

// lineOf finds a place in a file that is valid TOML: its key, else its table's header, else the key of an inline table.
func lineOf(text []byte, at place) int {
	var p unstable.Parser
	p.Reset(text)
	line, table, nth := 1, "", 0
	seen := map[string]int{}
	root, _, _ := strings.Cut(at.table, ".")
	for p.NextExpression() {
		var parts []string
		here := 0
		for keys := p.Expression().Key(); keys.Next(); {
			parts = append(parts, string(keys.Node().Data))
			here = p.Shape(keys.Node().Raw).Start.Line
		}
		name := strings.Join(parts, ".")
		switch {
		case p.Expression().Kind != unstable.KeyValue:
			table, nth = name, seen[name]
			seen[name]++
			if table == at.table && nth == at.nth {
				line = here
			}
		case table == at.table && nth == at.nth && name == at.key:
			return here
		case table == "" && parts[0] == root:
			line = here
		}
	}
	return line
}

// Mutes reads entries of the form RULE or RULE:KEY.
func Mutes(entries []string) (mutes []rule.Mute, err error) {
	for _, entry := range entries {
		name, key, _ := strings.Cut(entry, ":")
		if !slices.ContainsFunc(rule.List(), func(r rule.Rule) bool { return r.Name == name }) {
			return nil, fmt.Errorf("cannot mute %q: `ratetop rules` lists the rules", name)
		}
		mutes = append(mutes, rule.Mute{Rule: name, Key: key})
	}
	return mutes, nil
}

// CheckTheme refuses a theme that the dashboard lacks.
func CheckTheme(name string) error {
	return unless(slices.Contains([]string{"", "auto", "dark", "light"}, name), fmt.Sprintf("unknown theme %q: want auto, dark or light", name))
}
