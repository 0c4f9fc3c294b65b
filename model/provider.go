package model

import (
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"
)

// A Provider is an API's profile: the limits that hold even when no reply states them.
type Provider struct {
	Name   string
	Limits []Limit
	Advice string // added to the advice when a key is throttled
	Apart  bool   // its calls are counted apart from the same key's other calls
}

// A Limit is one ceiling on a key's use.
type Limit struct {
	Name      string
	Capacity  float64
	Window    time.Duration // for a leaky bucket, the time that a full one takes to drain; 0 when unknown
	Algorithm Algorithm
	Unit      Unit
	Scope     Scope
}

// Algorithm is how use is forgotten.
type Algorithm uint8

// The algorithms.
const (
	FixedWindow Algorithm = iota
	SlidingWindow
	LeakyBucket
)

func (a Algorithm) String() string { return [...]string{"fixed", "sliding", "leaky"}[a] }

// Unit is what a limit counts.
type Unit uint8

// The units. InPoints covers tokens, query costs and whatever else a log of calls cannot add up.
const (
	InCalls Unit = iota
	InSeconds
	InPercent
	InPoints
)

func (u Unit) String() string { return [...]string{"calls", "seconds", "percent", "points"}[u] }

// Scope is what the provider says shares one allowance. Use is always counted by key: only PerEndpoint changes that, to
// the fullest of the endpoints' readings.
type Scope uint8

// The scopes.
const (
	PerKey Scope = iota
	PerEndpoint
	PerResource
	PerHost
	PerAddress
)

func (s Scope) String() string {
	return [...]string{"key", "endpoint", "resource", "host", "address"}[s]
}

// A Reading is a limit's use as a reply or a gauge stated it.
type Reading struct {
	Limit
	Used  float64
	Reset time.Duration // or Unknown
}

// An Override changes a limit, or adds one, for some keys.
type Override struct {
	Match string // a glob for the key or its host; empty for all
	Name  string

	// What is zero or nil stays as the provider has it.
	Capacity  float64
	Window    time.Duration
	Algorithm *Algorithm
	Unit      *Unit
}

// ParseOverride reads [KEY:]NAME=CAPACITY[/WINDOW], such as "mall-a:time=900/10m".
func ParseOverride(s string) (Override, error) {
	var o Override
	name, value, ok := strings.Cut(s, "=")
	if i := strings.LastIndexByte(name, ':'); i >= 0 {
		o.Match, name = name[:i], name[i+1:]
	}
	if !ok || name == "" {
		return o, errors.New("want [KEY:]NAME=CAPACITY[/WINDOW], such as time=900/10m")
	}
	o.Name = name
	capacity, window, timed := strings.Cut(value, "/")
	var err error
	if o.Capacity, err = strconv.ParseFloat(capacity, 64); err != nil || !(o.Capacity > 0 && o.Capacity < 1e15) {
		return o, fmt.Errorf("the capacity %q is not a positive number", capacity)
	}
	if timed {
		if o.Window, err = time.ParseDuration(window); err != nil {
			o.Window, err = time.ParseDuration("1" + window) // 10/s
		}
		if err != nil || o.Window < time.Millisecond {
			return o, fmt.Errorf("the window %q is not a duration such as 10m", window)
		}
	}
	return o, nil
}

func (o Override) covers(key, host string) bool {
	return o.Match == "" || matches(o.Match, key) || matches(o.Match, host)
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name) // a bad pattern can still be equal
	return ok || pattern == name
}

// Apply returns l as overridden. A zero l is a limit that the provider lacks, shaped like Cafe24's of that name.
func (o Override) Apply(l Limit) Limit {
	if l.Name == "" {
		l = Limit{Name: o.Name, Algorithm: SlidingWindow}
		switch o.Name {
		case "bucket":
			l.Algorithm = LeakyBucket
		case "time":
			l.Unit = InSeconds
		}
	}
	if o.Algorithm != nil {
		l.Algorithm = *o.Algorithm
	}
	if o.Unit != nil {
		l.Unit = *o.Unit
	}
	if o.Capacity > 0 {
		l = l.resized(o.Capacity)
	}
	if o.Window > 0 {
		l.Window = o.Window
	}
	return l
}

// resized changes the capacity. A bucket keeps its drain rate.
func (l Limit) resized(capacity float64) Limit {
	if l.Algorithm == LeakyBucket && l.Capacity > 0 {
		l.Window = time.Duration(min(float64(l.Window)*capacity/l.Capacity, 1e18))
	}
	l.Capacity = capacity
	return l
}

// drain is the use that a limit gives back each second, or 0 when unknown.
func (l Limit) drain() float64 {
	if l.Window <= 0 {
		return 0
	}
	return l.Capacity / l.Window.Seconds()
}
