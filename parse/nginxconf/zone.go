package nginxconf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ratetop/model/call"
)

// A zone is a limit_req_zone or a limit_conn_zone.
type zone struct {
	call.Override // its Capacity is the largest that any location gives it
	variables     []string
	place         string
	formats       []*Format // of the locations that use it
	counted       bool
}

// A use is a limit_req or a limit_conn.
type use struct {
	zone      *zone
	capacity  float64
	undelayed float64 // the calls that the bucket takes before it delays any
}

func (c *Config) zoneNamed(name string) *zone {
	if i := slices.IndexFunc(c.zones, func(z *zone) bool { return z.Name == name }); i >= 0 {
		return c.zones[i]
	}
	return nil
}

func (c *Config) addZone(d directive) error {
	if len(d.args) < 2 {
		return d.errorf("want a key and zone=NAME:SIZE")
	}
	z := &zone{place: d.place}
	z.variables, _ = splitVariables(d.args[0])
	for _, arg := range d.args[1:] {
		switch name, value, _ := strings.Cut(arg, "="); name {
		case "zone":
			z.Name, _, _ = strings.Cut(value, ":")
		case "rate":
			if !strings.Contains(value, "r/") {
				value += "r/s"
			}
			if err := z.SetRate(value); err != nil {
				return d.errorf("%w", err)
			}
		case "sync":
		default:
			return d.errorf("want a key, zone= and rate=: is a semicolon missing?")
		}
	}
	switch {
	case z.Name == "" || c.zoneNamed(z.Name) != nil:
		return d.errorf("the zone needs a name of its own")
	case d.name == "limit_conn_zone":
		z.Algorithm, z.Rate = new(call.Concurrency), 0
	case z.Rate == 0:
		return d.errorf("want a rate, such as rate=4r/s")
	}
	c.zones = append(c.zones, z)
	return nil
}

func (c *Config) readUse(d directive) (use, error) {
	u := use{capacity: 1, undelayed: 1}
	args, zoneName := d.args, ""
	if d.name == "limit_conn" {
		if len(args) != 2 {
			return u, d.errorf("want a zone and a number")
		}
		args = []string{"zone=" + args[0], "connections=" + args[1], "nodelay"}
	}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		n, err := strconv.ParseUint(value, 10, 31)
		switch {
		case name == "zone":
			zoneName = value
		case name == "nodelay":
			u.undelayed = 1 << 32
		case name == "burst" && err == nil:
			u.capacity = float64(n + 1)
		case name == "delay" && err == nil:
			u.undelayed = float64(n + 1)
		case name == "connections" && n > 0:
			u.capacity = float64(n)
		default:
			return u, d.errorf("an argument is unknown or no whole number, or a semicolon is missing")
		}
	}
	u.zone = c.zoneNamed(zoneName)
	if u.zone == nil || (u.zone.Rate > 0) != (d.name == "limit_req") {
		return u, d.errorf("no %s_zone is named %q", d.name, zoneName)
	}
	u.undelayed = min(u.undelayed, u.capacity)
	return u, nil
}

// judgeZones gives each zone that is in use its size and scope, and says which of them the logs cannot count.
func (c *Config) judgeZones(http []directive) {
	for _, l := range c.locations {
		for _, m := range l.modules() {
			for _, u := range m.uses {
				u.zone.Capacity = max(u.zone.Capacity, u.capacity)
				if m.status == 503 || m.status == 403 {
					u.zone.RefusesWith = m.status
				}
				for _, name := range l.formats {
					if f := c.formats[name]; f != nil && !slices.Contains(u.zone.formats, f) {
						u.zone.formats = append(u.zone.formats, f)
					}
				}
			}
		}
	}
	for _, z := range c.zones {
		if z.Capacity == 0 {
			continue
		}
		why := c.setScope(z, http)
		z.counted = why == ""
		if !z.counted {
			c.Uncounted = true
			c.warn("%s: the zone %s %s, so its refusals are unknown", z.place, z.Name, why)
		}
	}
}

// setScope returns why the logs cannot count a zone, or nothing.
func (c *Config) setScope(z *zone, http []directive) (why string) {
	variables := slices.DeleteFunc(slices.Clone(z.variables), func(v string) bool { return slices.Contains(hostVariables, v) })
	switch {
	case z.Rate == 0 && !slices.ContainsFunc(z.formats, func(f *Format) bool { return f.Has("request_time") }):
		return "counts calls in flight, and the log lacks $request_time"
	case len(variables) == 0:
		z.Scope = call.Shared
		return ""
	case len(variables) > 1:
		return "counts by $" + strings.Join(variables, " and $") + " together, which ratetop cannot follow"
	}
	v := strings.TrimPrefix(variables[0], "binary_")
	logged := slices.ContainsFunc(z.formats, func(f *Format) bool { return f.Has(v) })
	maker := slices.IndexFunc(http, func(d directive) bool {
		return (d.name == "map" || d.name == "geo") && len(d.args) > 0 && d.args[len(d.args)-1] == "$"+v
	})
	switch {
	case slices.Contains(pathVariables, v):
		return "counts each $" + v + " apart, which ratetop cannot follow"
	case !logged && maker >= 0:
		return fmt.Sprintf("counts by $%s, which a %s sets and the log lacks", v, http[maker].name)
	case !logged:
		return "counts by $" + v + ", which the log lacks"
	case v == "remote_addr":
		z.Scope = call.PerAddress
	case cmp.Or(c.Key, v) != v:
		return fmt.Sprintf("counts by $%s, while keys are named by $%s", v, c.Key)
	default:
		c.Key = v
	}
	return ""
}

var (
	hostVariables = []string{"server_name", "host", "http_host", "server_addr", "server_port", "hostname"}
	pathVariables = []string{"uri", "document_uri", "request_uri", "request"}
)

// rules are a location's zones, for calls that have a key and for those where its variable is empty.
type rules struct{ keyed, keyless call.Zones }

func (c *Config) makeRules() {
	c.rules = map[string]*rules{}
	for _, l := range c.locations {
		r := new(rules)
		for _, m := range l.modules() {
			for _, u := range m.uses {
				z := call.Zone{
					Name: u.zone.Name, Smaller: u.zone.Capacity - u.capacity, Delayed: u.capacity - u.undelayed,
					Status: m.status, DryRun: m.dryRun, Counted: u.zone.counted,
				}
				r.keyed.List = append(r.keyed.List, z)
				if !z.Counted || u.zone.Scope != call.PerKey {
					r.keyless.List = append(r.keyless.List, z)
				}
			}
		}
		description := fmt.Sprint(r.keyed.List)
		c.rules[description] = cmp.Or(c.rules[description], r)
		l.rules = c.rules[description]
	}
}

// makeLimits makes a limit of each zone that is counted.
func (c *Config) makeLimits() {
	for _, z := range c.zones {
		if !z.counted {
			continue
		}
		uses := func(l *location) bool { return l != nil && l.rules.keyed.Named(z.Name) != nil }
		var places []string
		for _, l := range c.locations {
			if name := cmp.Or(l.name, "/"); uses(l) && !slices.Contains(places, name) {
				places = append(places, name)
			}
		}
		if len(places) > maxPlacesNamed {
			places = append(places[:maxPlacesNamed], "…")
		}
		z.Routes = &call.Routes{Name: strings.Join(places, ", "), Covers: func(endpoint string) bool {
			path := strings.ReplaceAll(endpoint[max(strings.IndexByte(endpoint, '/'), 0):], "{id}", "12345")
			return slices.ContainsFunc(c.servers, func(s *server) bool { return uses(s.locate(path)) })
		}}
		c.Provider.Limits = append(c.Provider.Limits, z.Apply(call.Limit{Name: z.Name}))
	}
}

// maxPlacesNamed keeps the name of a zone's routes within a line.
const maxPlacesNamed = 4
