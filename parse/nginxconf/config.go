// Package nginxconf reads nginx's configuration: its zones as limits, the calls that each covers, and its log formats.
package nginxconf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ratetop/model/call"
)

// A Config is what a configuration says of limits and logs. It is safe for concurrent use.
type Config struct {
	Provider  call.Provider // its Limits are the zones that the logs can count
	Formats   []*Format     // those that access logs use, the longest first
	Key       string        // the variable that names a call's key, without its $; may be empty
	Warnings  []string
	Uncounted bool // some zone in use cannot be counted from the logs

	zones   []*zone
	formats map[string]*Format
	servers []*server
	rules   map[string]*rules // by their description, so that equal rules are one
}

// settings are what a block inherits from the one around it. A block that has one limit_req inherits none, and so with
// limit_conn and access_log.
type settings struct {
	requests, connections module
	formats               []string
	returns               bool // it answers before any limit is asked
}

// A module is the settings of limit_req or of limit_conn.
type module struct {
	uses   []use
	status call.Status
	dryRun bool
}

// Read reads a configuration with its includes, or the output of nginx -T. An error names the file and the line.
func Read(path string, files Files) (*Config, error) {
	http, err := load(path, files)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(http, func(d directive) bool { return d.name == "http" }); i >= 0 {
		http = http[i].block // otherwise the file is one that an http block includes
	}
	c := &Config{Provider: call.Provider{Name: "nginx"}, formats: map[string]*Format{"combined": newFormat("combined", combined)}}
	for _, d := range http {
		switch d.name {
		case "limit_req_zone", "limit_conn_zone":
			err = c.addZone(d)
		case "log_format":
			err = c.addFormat(d)
		default:
		}
		if err != nil {
			return nil, err
		}
	}
	refusing := module{status: 503}
	top, err := c.inherit(settings{requests: refusing, connections: refusing, formats: []string{"combined"}}, http)
	if err != nil {
		return nil, err
	}
	for _, d := range http {
		if d.name == "server" {
			if err := c.addServer(d, top); err != nil {
				return nil, err
			}
		}
	}
	if len(c.servers) == 0 {
		return nil, fmt.Errorf("%s:1: there is no server block: give nginx's main file, or the output of nginx -T", path)
	}
	c.chooseFormats()
	c.judgeZones(http)
	c.makeRules()
	c.makeLimits()
	return c, nil
}

func (c *Config) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// inherit returns the settings of a block within another.
func (c *Config) inherit(outer settings, block []directive) (settings, error) {
	s := outer
	s.requests.uses, s.connections.uses, s.formats, s.returns = nil, nil, nil, false
	for _, d := range block {
		m := &s.requests
		if strings.HasPrefix(d.name, "limit_conn") {
			m = &s.connections
		}
		switch value := strings.Join(d.args, " "); d.name {
		case "limit_req", "limit_conn":
			u, err := c.readUse(d)
			if err != nil {
				return s, err
			}
			m.uses = append(m.uses, u)
		case "limit_req_status", "limit_conn_status":
			status, err := strconv.ParseUint(value, 10, 16)
			if err != nil || status < 400 || status > 599 {
				return s, d.errorf("want one status from 400 to 599")
			}
			m.status = call.Status(status)
		case "limit_req_dry_run", "limit_conn_dry_run":
			m.dryRun = strings.EqualFold(value, "on")
			if !m.dryRun && !strings.EqualFold(value, "off") {
				return s, d.errorf("want on or off")
			}
		case "access_log":
			name := "combined"
			if len(d.args) > 1 {
				name = d.args[1]
			}
			if c.formats[name] == nil {
				return s, d.errorf("no log_format is named %q", name)
			}
			if value == "off" {
				name = ""
			}
			s.formats = append(s.formats, name)
		case "return":
			s.returns = true
		}
	}
	s.requests.uses = orInherited(s.requests.uses, outer.requests.uses)
	s.connections.uses = orInherited(s.connections.uses, outer.connections.uses)
	s.formats = orInherited(s.formats, outer.formats)
	return s, nil
}

func orInherited[T any](own, outer []T) []T {
	if own == nil {
		return outer
	}
	return own
}

// modules returns those that a call passes, in nginx's order.
func (s *settings) modules() []module {
	if s.returns {
		return nil
	}
	return []module{s.requests, s.connections}
}

// locations yields every location, and every server as the location of calls that match none.
func (c *Config) locations(yield func(*server, *location) bool) {
	var walk func(*server, *location) bool
	walk = func(s *server, l *location) bool {
		return yield(s, l) && !slices.ContainsFunc(l.nested, func(inner *location) bool { return !walk(s, inner) })
	}
	for _, s := range c.servers {
		if !walk(s, &s.location) {
			return
		}
	}
}

// chooseFormats lists the formats that are in use, and gives each the servers that write it.
func (c *Config) chooseFormats() {
	for s, l := range c.locations {
		for _, name := range l.formats {
			f := c.formats[name]
			if f == nil || slices.Contains(f.servers, s) {
				continue
			}
			if f.servers == nil {
				c.Formats = append(c.Formats, f)
			}
			f.servers = append(f.servers, s)
		}
	}
	slices.SortStableFunc(c.Formats, func(a, b *Format) int { return cmp.Compare(len(b.Variables), len(a.Variables)) })
}
