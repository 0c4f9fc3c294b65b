package call

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An Override changes a limit, or adds one, for some keys.
type Override struct {
	Match string // a glob for the key, its host or a model; empty for all
	Name  string

	// What is zero or nil stays as the provider has it.
	Capacity  float64
	Window    time.Duration
	Rate      float64 // the calls a second that drain from a bucket, in place of a Window
	Algorithm *Algorithm
	Unit      *Unit
	Scope     Scope
	Routes    *Routes

	Counts        Counts
	FromFirstCall bool
	RefusesWith   Status
}

// ParseOverride reads [KEY:]NAME=CAPACITY[/WINDOW][,WORD]..., such as "mall-a:time=900/10m" or "window=20/10s,fixed",
// or nginx's spelling, such as "perkey=4r/s,burst=6".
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
	words := strings.Split(value, ",")
	value = words[0]
	for _, word := range words[1:] {
		if err := o.setWord(strings.ToLower(strings.TrimSpace(word))); err != nil {
			return o, err
		}
	}
	if strings.Contains(value, "r/") {
		err := o.SetRate(value)
		return o, err
	}
	if o.Capacity > 0 {
		return o, errors.New("a burst goes with a rate, as in perkey=4r/s,burst=6")
	}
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

// SetRate reads a rate as nginx spells it, 4r/s or 30r/m, and makes the limit a bucket that counts accepted calls.
func (o *Override) SetRate(text string) error {
	number, unit, _ := strings.Cut(text, "r/")
	rate, err := strconv.ParseFloat(number, 64)
	if err != nil || unit != "s" && unit != "m" || !(rate >= 1e-3 && rate < 1e9) {
		return fmt.Errorf("the rate %q is not one such as 4r/s or 30r/m", text)
	}
	if o.Algorithm != nil && *o.Algorithm != LeakyBucket {
		return fmt.Errorf("a rate such as %s makes a leaky bucket, so it cannot be %s", text, o.Algorithm)
	}
	if unit == "m" {
		rate /= 60
	}
	o.Rate, o.Algorithm = rate, new(LeakyBucket)
	o.Counts = cmp.Or(o.Counts, CountsAccepted)
	return nil
}

// SetBurst reads nginx's burst, which is the calls that a bucket holds besides the first.
func (o *Override) SetBurst(text string) error {
	burst, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return fmt.Errorf("the burst %q is not a whole number", text)
	}
	o.Capacity = float64(burst) + 1
	return nil
}

func (o *Override) setWord(word string) error {
	if burst, ok := strings.CutPrefix(word, "burst="); ok {
		return o.SetBurst(burst)
	}
	switch i := slices.Index(algorithmNames, word); {
	case word == "nodelay", strings.HasPrefix(word, "delay="): // a delayed call is accepted too
	case i >= 0:
		o.Algorithm = new(Algorithm(i))
	case word == "per-endpoint":
		o.Scope = PerEndpoint
	case word == "per-address":
		o.Scope = PerAddress
	case word == "shared":
		o.Scope = Shared
	case word == "accepted":
		o.Counts = CountsAccepted
	case word == "all":
		o.Counts = CountsAll
	case word == "first-call":
		o.FromFirstCall = true
	case word == "503":
		o.RefusesWith = 503
	case word == "403":
		o.RefusesWith = 403
	default:
		return fmt.Errorf("unknown word %q after the limit: want %s, burst=N, per-endpoint, per-address, shared, accepted, all, first-call, 503 or 403", word, strings.Join(algorithmNames, ", "))
	}
	return nil
}

// Apply returns l as overridden. A zero l is a limit that the provider lacks, shaped like Cafe24's of that name.
func (o Override) Apply(l Limit) Limit {
	if l.Name == "" {
		l = Limit{Name: o.Name, Algorithm: SlidingWindow}
		switch o.Name {
		case "bucket":
			l.Algorithm = LeakyBucket
		case "concurrency":
			l.Algorithm = Concurrency
		case "time":
			l.Unit = InSeconds
		case "points", "cost":
			l.Algorithm, l.Unit = LeakyBucket, InPoints
		}
		if strings.HasSuffix(o.Name, "tokens") {
			l.Algorithm, l.Unit = LeakyBucket, InTokens
		}
	}
	if o.Rate > 0 && (l.Algorithm != LeakyBucket || l.Capacity == 0) {
		l.Capacity = 1 // there is no burst to keep, and nginx's default is none
	}
	if o.Algorithm != nil {
		l.Algorithm = *o.Algorithm
	}
	if o.Unit != nil {
		l.Unit = *o.Unit
	}
	l.Scope, l.Routes = cmp.Or(o.Scope, l.Scope), cmp.Or(o.Routes, l.Routes)
	l.Counts = cmp.Or(o.Counts, l.Counts)
	l.FromFirstCall = l.FromFirstCall || o.FromFirstCall
	l.RefusesWith = cmp.Or(o.RefusesWith, l.RefusesWith)
	if o.Capacity > 0 {
		l = Resized(l, o.Capacity)
	}
	if o.Window > 0 {
		l.Window = o.Window
	}
	if o.Rate > 0 {
		l.Window = Seconds(min(l.Capacity/o.Rate, 1e9))
	}
	return l
}

// LimitsOf returns the limits that a key has from its provider, which may be nil, as overridden. They are not to be changed.
func LimitsOf(id KeyID, p *Provider, overrides []Override) (limits []Limit) {
	if p != nil {
		limits = p.Limits
	}
	if len(overrides) > 0 {
		limits = slices.Clone(limits)
	}
	for _, o := range overrides {
		if o.Match != "" && !Matches(o.Match, id.Name) && !Matches(o.Match, id.Host) {
			continue
		}
		if i := slices.IndexFunc(limits, func(l Limit) bool { return l.Name == o.Name }); i >= 0 {
			limits[i] = o.Apply(limits[i])
		} else if l := o.Apply(Limit{}); Defined(l) {
			limits = append(limits, l)
		}
	}
	return limits
}
