package phrase

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// These match the engine's states: a key is near a limit from this share on, and stale after this long with no call.
const (
	nearlyFull = 0.8
	staleAfter = 10 * time.Minute
)

// Key names a key, with its pool and origin where those tell it from another of the same name.
func (l Lang) Key(id call.KeyID) string {
	name := cmp.Or(id.Name, l.Say("(no key)"))
	if id.Pool != "" {
		name += " (" + id.Pool + ")"
	}
	if id.Origin == call.FromMetrics {
		name = l.Say("%s (metrics)", name)
	}
	return name
}

// Subject names the key or provider that a finding is about.
func (l Lang) Subject(f *snapshot.Finding) string {
	switch {
	case f.Key != (call.KeyID{}):
	case f.Provider != "":
		return f.Provider
	case len(f.Keys) > 1:
		return l.Of(message.Count(len(f.Keys), "key"))
	}
	return l.Key(f.Key)
}

// State is a key's state in a word: for a blocked key, the limit to blame. Trouble is in capitals.
func (l Lang) State(k *snapshot.Key) string {
	switch {
	case k.State >= snapshot.Stale:
		return l.Word(k.State)
	case k.State == snapshot.Blocked && k.Blocker() != nil && hasDrained(k.Blocker()):
		return l.Say("REFUSED")
	case k.State == snapshot.Blocked && k.BlockedBy != "" && k.BlockedBy != "unknown":
		return strings.ToUpper(human.Clean(l.LimitName(k.BlockedBy)))
	}
	return strings.ToUpper(l.Word(k.State))
}

// Resume says how soon calls can go out.
func (l Lang) Resume(k *snapshot.Key, now time.Time) string {
	switch {
	case k.ResumeAt.After(now):
		return Countdown(k.ResumeAt.Sub(now))
	case k.State == snapshot.Healthy, k.State == snapshot.NearLimit, !k.ResumeAt.IsZero():
		return l.Say("now")
	}
	return Unknown
}

// Headline says in a few words how a key is.
func (l Lang) Headline(k *snapshot.Key, now time.Time) string {
	resume := ""
	if k.ResumeAt.After(now) {
		resume = l.Say("; resume in %s", l.Resume(k, now))
	}
	switch k.State {
	case snapshot.Blocked:
		return l.blockage(k) + resume
	case snapshot.AuthFailing:
		return l.Say("401 or 403: a credential problem, not a rate limit")
	case snapshot.Outage:
		return l.Say("5xx: the provider is unavailable") + resume
	case snapshot.NearLimit:
		return l.nearness(k)
	case snapshot.Stale:
		quiet := now.Sub(k.Last)
		if k.NoResponse > 0 && k.Origin == call.FromLog && (k.Calls == 0 || quiet <= staleAfter) {
			return l.Say("the latest requests got no response")
		}
		if !k.Last.IsZero() && quiet >= time.Second {
			return l.Say("nothing heard for %s", Duration(quiet.Truncate(time.Second)))
		}
		if k.Calls == 0 {
			return l.Say("no call in the last 10 minutes")
		}
		return l.Say("no fresh data")
	case snapshot.Healthy:
	}
	if k.Throttled > 0 {
		return l.Say("ok now; %s refused earlier", l.Count(k.Throttled, "call"))
	}
	if n := Failures(&k.Stats); n > 0 {
		return l.Say("ok now; %s failed earlier, none by a rate limit", l.Count(n, "call"))
	}
	return l.Say("no call refused")
}

// Failures counts the calls that were throttled, denied or met an outage.
func Failures(s *snapshot.Stats) int64 {
	return s.Throttled + s.Count(call.Unauthorized) + s.Count(call.Forbidden) + serverDown(s)
}

func (l Lang) blockage(k *snapshot.Key) string {
	if blocker := k.Blocker(); blocker != nil {
		g := *blocker
		if hasDrained(blocker) {
			return l.Say("refused moments ago; %s has room again", l.limitNoun(g))
		}
		if g.Track() == call.BucketTrack {
			return l.Say("refused by %s", l.limitNoun(g))
		}
		if b, ok := k.Gauge(call.BucketTrack); ok && b.Basis != snapshot.NoBasis && b.Fill() < nearlyFull {
			return l.Say("%s is used up; the bucket has room", l.limitNoun(g))
		}
		return l.Say("%s is used up", l.limitNoun(g))
	}
	if k.BlockedBy == "" || k.BlockedBy == "unknown" {
		return l.Say("refused by a limit that the input does not show")
	}
	return l.Say("refused by the %s limit", l.LimitName(k.BlockedBy))
}

// nearest returns the key's most urgent limit, or nil.
func nearest(k *snapshot.Key) (fullest *snapshot.Gauge) {
	for i := range k.Limits {
		if g := &k.Limits[i]; g.Basis != snapshot.NoBasis && (fullest == nil || urgency(g) > urgency(fullest)) {
			fullest = g
		}
	}
	return fullest
}

func (l Lang) nearness(k *snapshot.Key) string {
	fullest := nearest(k)
	if fullest == nil {
		return l.Say("near a limit")
	}
	words := l.Say("%s is at %s", l.limitNoun(*fullest), Fill(*fullest))
	if fullest.FullIn > 0 && Level(*fullest) < 1 {
		words += l.Say("; full in %s at this rate", Countdown(fullest.FullIn))
	}
	return words
}

// urgency ranks limits by how full they are. A quota that is forecast to run out ranks as at least nearly full.
func urgency(g *snapshot.Gauge) float64 {
	if g.FullIn > 0 && g.Track() != call.BucketTrack {
		return max(g.Fill(), nearlyFull)
	}
	return g.Fill()
}

func (l Lang) limitNoun(g snapshot.Gauge) string {
	name := l.LimitName(g.Name)
	switch {
	case g.Model() != "":
		return l.Say("the %s limit of %s", name, g.Model())
	case g.Unit == call.InTokens:
		return l.Say("the %s limit", name)
	case g.Name == "bucket", g.Name == "window":
		return l.Say("the %s", name)
	case g.Track() == call.BucketTrack && g.Window == 0 && g.Algorithm != call.LeakyBucket:
		return l.Say("the limit on calls in flight")
	case g.Track() == call.TimeTrack:
		return l.Say("call time")
	case g.Track() == call.BucketTrack:
		return l.Say("the %s bucket", name)
	}
	return l.Say("the %s quota", name)
}

// Causes says which limits refused a key's calls: "bucket 35, unknown 1".
func (l Lang) Causes(k *snapshot.Key) string {
	parts := make([]string, len(k.ThrottledBy))
	for i, c := range k.ThrottledBy {
		parts[i] = fmt.Sprintf("%s %d", l.LimitName(c.Limit), c.Count)
	}
	return cmp.Or(strings.Join(parts, ", "), Unknown)
}

// Limit names a limit with its window: "10m calls".
func (l Lang) Limit(limit call.Limit) string {
	if limit.Algorithm == call.LeakyBucket || limit.Window <= 0 {
		return l.LimitName(limit.Name)
	}
	return Period(limit.Window) + " " + l.LimitName(limit.Name)
}

// Gauge names a key's limit: "10m calls", "gpt-4o tokens".
func (l Lang) Gauge(g snapshot.Gauge) string {
	if g.Model() != "" {
		return g.Model() + " " + l.Limit(g.Limit)
	}
	return l.Limit(g.Limit)
}

// UseInUnit is Use with the unit of a cost: "412k/450k tokens".
func (l Lang) UseInUnit(g snapshot.Gauge) string {
	if g.Unit == call.InTokens || g.Unit == call.InPoints {
		return Use(g) + " " + l.Word(g.Unit)
	}
	return Use(g)
}

// Track names a track.
func (l Lang) Track(t call.Track) string {
	return l.Say([...]message.Template{"bucket", "quota", "time"}[t])
}

// Use words a limit's use: "~202/3000".
func Use(g snapshot.Gauge) string {
	if g.Basis == snapshot.NoBasis {
		return Unknown + outOf(g)
	}
	return mark(g) + amount(g.Limit, g.Used) + outOf(g)
}

// Peak words the most that a limit was used.
func Peak(g snapshot.Gauge) string {
	if g.Peak < 0 {
		return Unknown
	}
	return mark(g) + amount(g.Limit, g.Peak) + outOf(g)
}

// Fill words a limit's use as a percentage.
func Fill(g snapshot.Gauge) string {
	if g.Basis == snapshot.NoBasis || g.Capacity <= 0 {
		return Unknown
	}
	return mark(g) + human.Percent(g.Used, g.Capacity)
}

func mark(g snapshot.Gauge) string { return Mark(g.AtLeast, g.Basis == snapshot.Estimated) }

// Mark goes before a figure that is a lower bound or an estimate.
func Mark(atLeast, estimated bool) string {
	switch {
	case atLeast:
		return "≥"
	case estimated:
		return "~"
	}
	return ""
}

func amount(l call.Limit, used float64) string { return Count(int64(rounded(l, used))) }

func rounded(l call.Limit, used float64) float64 {
	if l.Algorithm == call.LeakyBucket {
		return math.Ceil(used - 1e-6) // a partly drained call still takes its place
	}
	return math.Round(used)
}

// Level is the share of a limit in use, rounded as Use rounds it, so that a bar agrees with its figure.
func Level(g snapshot.Gauge) float64 { return rounded(g.Limit, g.Used) / g.Capacity }

func outOf(g snapshot.Gauge) string {
	return "/" + Mark(g.Learned != nil && g.Learned.AtLeast, false) + size(g.Limit)
}

func size(l call.Limit) string {
	capacity := human.Number(l.Capacity)
	if l.Capacity >= 10 {
		capacity = Count(int64(math.Round(l.Capacity)))
	}
	switch l.Unit {
	case call.InSeconds:
		capacity += "s"
	case call.InPercent:
		capacity += "%"
	case call.InCalls, call.InPoints, call.InTokens:
	}
	return capacity
}

// Forecast says when a limit fills or resets, or is empty.
func (l Lang) Forecast(g snapshot.Gauge, now time.Time) string {
	switch {
	case g.Basis != snapshot.NoBasis && g.FullIn > 0 && Level(g) < 1:
		return l.Say("full in %s", Countdown(g.FullIn))
	case g.ResetAt.After(now):
		return l.Say("reset in %s", Countdown(g.ResetAt.Sub(now)))
	case g.Basis != snapshot.NoBasis && Level(g) >= 1:
		return l.Say("full")
	case g.Refusals > 0 && hasDrained(&g):
		return l.Say("was full")
	}
	return ""
}

// Incident counts an incident's failures.
func (l Lang) Incident(in snapshot.Incident) string {
	switch {
	case in.Failed == 0:
		return l.Say("%d refused", in.Refused)
	case in.Refused == 0:
		return l.Say("%d failed", in.Failed)
	}
	return l.Say("%d refused, %d failed", in.Refused, in.Failed)
}
