package config

import (
	"errors"
	"fmt"
	"time"

	"github.com/pelletier/go-toml/v2/unstable"

	"ratetop/model/call"
	"ratetop/parse"
)

// A Duration is written as "10s" or "1h30m".
type Duration struct{ time.Duration }

// UnmarshalText reads a duration that is not negative. Its error points into the file, even for a bare number.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	d.Duration, err = time.ParseDuration(string(text))
	if err != nil || d.Duration < 0 {
		return unstable.NewParserError(text, `want a duration such as "10s" or "5m"`)
	}
	return nil
}

// A Limit is one limit of a provider.
type Limit struct {
	Name      string   `toml:"name"`
	Capacity  float64  `toml:"capacity"`
	Window    Duration `toml:"window"`
	Drain     float64  `toml:"drain"`
	Algorithm string   `toml:"algorithm"`
	Unit      string   `toml:"unit"`
	Scope     string   `toml:"scope"`
	Rate      string   `toml:"rate"`
	Burst     *uint32  `toml:"burst"`

	Counts      string `toml:"counts"`
	FirstCall   bool   `toml:"first_call"`
	RefusesWith int    `toml:"refuses_with"`
}

// A KeyLimit changes or adds a limit for some keys or hosts.
type KeyLimit struct {
	Match string `toml:"match"`
	Limit
}

// A Provider is an API that ratetop does not know.
type Provider struct {
	Name      string   `toml:"name"`
	Hosts     []string `toml:"hosts"`
	Throttles []string `toml:"throttles"`
	Advice    string   `toml:"advice"`
	Limits    []Limit  `toml:"limit"`
}

// override converts the limit. With an error comes the key that is at fault, if it is one key.
func (l Limit) override() (m call.Override, key string, err error) {
	m = call.Override{Name: l.Name, Capacity: l.Capacity, Window: l.Window.Duration, FromFirstCall: l.FirstCall}
	switch {
	case l.Name == "":
		return m, "", errors.New("a limit needs a name")
	case !(l.Capacity >= 0 && l.Capacity < 1e15):
		return m, "capacity", errors.New("the capacity must be a positive number")
	case l.Drain != 0 && !(l.Drain > 1e-6 && l.Capacity > 0 && l.Window.Duration == 0):
		return m, "drain", errors.New("drain is calls a second: it needs a capacity, and no window")
	case l.Drain > 0:
		m.Window = time.Duration(min(l.Capacity/l.Drain, 1e9) * float64(time.Second))
	}
	switch l.Algorithm {
	case "":
		if l.Drain > 0 {
			m.Algorithm = new(call.LeakyBucket)
		}
	case "sliding":
		m.Algorithm = new(call.SlidingWindow)
	case "fixed":
		m.Algorithm = new(call.FixedWindow)
	case "leaky":
		m.Algorithm = new(call.LeakyBucket)
	case "weighted":
		m.Algorithm = new(call.WeightedWindow)
	case "concurrency":
		m.Algorithm = new(call.Concurrency)
	default:
		return m, "algorithm", fmt.Errorf("unknown algorithm %q: want leaky, sliding, fixed, weighted or concurrency", l.Algorithm)
	}
	switch l.Counts {
	case "":
	case "accepted":
		m.Counts = call.CountsAccepted
	case "all":
		m.Counts = call.CountsAll
	default:
		return m, "counts", fmt.Errorf("unknown counts %q: want accepted or all", l.Counts)
	}
	switch l.RefusesWith {
	case 0, 403, 503:
		m.RefusesWith = call.Status(l.RefusesWith)
	default:
		return m, "refuses_with", fmt.Errorf("refuses_with is %d: want 503 or 403, or leave it out for 429", l.RefusesWith)
	}
	switch l.Unit {
	case "":
	case "calls":
		m.Unit = new(call.InCalls)
	case "seconds":
		m.Unit = new(call.InSeconds)
	case "tokens":
		m.Unit = new(call.InTokens)
	default:
		return m, "unit", fmt.Errorf("unknown unit %q: want calls, seconds or tokens", l.Unit)
	}
	switch l.Scope {
	case "":
	case "per-endpoint":
		m.Scope = call.PerEndpoint
	case "per-address":
		m.Scope = call.PerAddress
	case "shared":
		m.Scope = call.Shared
	default:
		return m, "scope", fmt.Errorf("unknown scope %q: want per-endpoint, per-address or shared, or leave it out for each key", l.Scope)
	}
	switch {
	case l.Rate == "" && l.Burst == nil:
		return m, "", nil
	case l.Rate == "":
		return m, "burst", errors.New(`a burst goes with a rate, such as "4r/s"`)
	case m.Capacity > 0 || m.Window > 0:
		return m, "rate", errors.New("a rate goes with a burst, and with no capacity, window or drain")
	case l.Burst != nil:
		m.Capacity = float64(*l.Burst) + 1
	}
	err = m.SetRate(l.Rate)
	return m, "rate", err
}

// Overrides returns the limits for keys and hosts.
func (f *File) Overrides() (list []call.Override) {
	for _, l := range f.Limits {
		m, _, _ := l.override() // checked on loading
		m.Match = l.Match
		list = append(list, m)
	}
	return list
}

// OwnProviders returns the providers.
func (f *File) OwnProviders() (list []parse.Provider) {
	for _, p := range f.Providers {
		own := parse.Provider{Provider: call.Provider{Name: p.Name, Advice: p.Advice}, Hosts: p.Hosts, Throttles: p.Throttles}
		for _, l := range p.Limits {
			m, _, _ := l.override() // checked on loading
			own.Limits = append(own.Limits, m.Apply(call.Limit{}))
		}
		list = append(list, own)
	}
	return list
}
