package phrase

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// A NowLine is what to know and do about a key at this moment, as sentences. Any but State may be empty.
type NowLine struct {
	State  string // what is blocked, by which limit, and until when
	Action string // whom to stop, or why that is unknown
	Harm   string // who is losing work
}

func (n NowLine) String() string {
	return strings.Join(slices.DeleteFunc([]string{n.State, n.Action, n.Harm}, func(s string) bool { return s == "" }), " ")
}

// NowLine words a key's now line, with times of day in a zone.
func (l Lang) NowLine(k *snapshot.Key, now time.Time, zone *time.Location) NowLine {
	name, n := l.Key(k.KeyID), NowLine{}
	var filler string
	toldToWait := k.ResumeAt.After(now) && k.Waits != nil && k.Waits.Count > 0
	switch g := k.Blocker(); {
	case k.State == snapshot.Blocked && g != nil && hasDrained(g) && !toldToWait:
		n.State = l.Say("%s was blocked moments ago; %s has room again.", name, l.limitNoun(*g))
		n.Action, filler = l.whomToStop(k, g), g.Filler
	case k.State == snapshot.Blocked && g != nil && hasDrained(g):
		n.State = l.Say("%s is blocked by %s%s.", name, l.Say("its Retry-After"), l.until(k, now, zone))
		n.Action, filler = l.whomToStop(k, g), g.Filler
	case k.State == snapshot.Blocked && g != nil:
		n.State = l.Say("%s is blocked by %s%s.", name, l.limitNoun(*g), l.until(k, now, zone))
		n.Action, filler = l.whomToStop(k, g), g.Filler
	case k.State == snapshot.Blocked && k.BlockedBy != "":
		n.State = l.Say("%s is blocked by %s%s.", name, l.Say("the %s limit", l.LimitName(k.BlockedBy)), l.until(k, now, zone))
	case k.State == snapshot.Blocked:
		n.State = l.Say("%s is blocked by %s%s.", name, l.Say("a limit that the logs do not show"), l.until(k, now, zone))
		n.Action = l.whyUnknown(k)
	case k.State == snapshot.Outage:
		n.State = l.Say("%s is failing: the server is down, and no limit is full.", name)
	case k.State == snapshot.AuthFailing:
		n.State = l.Say("%s is denied with 401 or 403: that is its credential, not a limit.", name)
	case k.State == snapshot.Healthy && k.Throttled > 0:
		n.State = l.Say("%s is not blocked now; %s refused earlier.", name, l.Count(k.Throttled, "call"))
	default:
		n.State = l.Say("%s: %s.", name, l.Headline(k, now))
		if near := nearest(k); k.State == snapshot.NearLimit && near != nil && near.Filler != "" && len(k.Jobs) > 1 {
			n.Action = l.Say("%s spends %s of it.", near.Filler, fillerShare(k, near))
		}
	}
	n.Harm = l.harm(k, filler)
	return n
}

// longestClock is the longest wait whose end a time of day tells without its date.
const longestClock = 12 * time.Hour

func (l Lang) until(k *snapshot.Key, now time.Time, zone *time.Location) string {
	left := k.ResumeAt.Sub(now)
	switch {
	case k.ResumeAt.IsZero():
		return l.Say("; until when is unknown")
	case left <= 0:
		return l.Say(" on and off")
	case left > longestClock:
		return l.Say(" until %s (%s)", Time(k.ResumeAt, zone, Stamp), Countdown(left))
	}
	return l.Say(" until %s (%s)", Time(k.ResumeAt, zone, Clock), Countdown(left))
}

// drainedBelow is the fill under which a bucket's gauge no longer looks like the cause of a refusal.
const drainedBelow = 0.5

// hasDrained says whether a bucket is known to have plenty of room.
func hasDrained(g *snapshot.Gauge) bool {
	return g.Track() == call.BucketTrack && g.Basis != snapshot.NoBasis && !g.AtLeast && g.Fill() < drainedBelow
}

func (l Lang) whomToStop(k *snapshot.Key, g *snapshot.Gauge) string {
	switch {
	case g.Filler != "" && g.Track() == call.BucketTrack:
		return l.Say("Slow down %s, which spends %s of it.", g.Filler, fillerShare(k, g))
	case g.Filler != "":
		return l.Say("Stop %s, which spends %s of it.", g.Filler, fillerShare(k, g))
	case g.WithOthers:
		return l.Say("Other keys spend it too: see Limits.")
	case g.SpentEarlier:
		return l.Say("%s of it was spent before these logs began.", human.Percent(g.Unseen, 1))
	case g.Unseen > 0:
		return l.Say("Callers that are not in these logs spend %s of it.", human.Percent(g.Unseen, 1))
	case g.Unseen < 0:
		return l.Say("The logs do not show who spends it.")
	}
	return ""
}

// sameShare is the difference under which two shares would read as one figure, told two ways.
const sameShare = 0.1

// fillerShare is the filler's share of late or, where that is about the same, over the whole input, as tables give it.
func fillerShare(k *snapshot.Key, g *snapshot.Gauge) string {
	share := g.FillerShare
	if i := slices.IndexFunc(k.Jobs, func(j snapshot.Row) bool { return j.Name == g.Filler }); i >= 0 {
		if whole := k.Share(&k.Jobs[i], g); math.Abs(whole-share) < sameShare {
			share = whole
		}
	}
	return human.Percent(share, 1)
}

// whyUnknown names the gap that most likely hides the limit.
func (l Lang) whyUnknown(k *snapshot.Key) string {
	if len(k.Gaps) == 0 {
		return ""
	}
	worst := slices.MinFunc(k.Gaps, func(a, b snapshot.Gap) int { return cmp.Compare(a.Missing, b.Missing) })
	return l.Of(worst.Missing.Tell(message.Name(worst.Job)))
}

// harm names the job that has lost the most requests or else, during a block, the most refused one beside the filler.
func (l Lang) harm(k *snapshot.Key, filler string) string {
	if len(k.Jobs) == 0 {
		return ""
	}
	if j := slices.MaxFunc(k.Jobs, func(a, b snapshot.Row) int { return cmp.Compare(a.Lost, b.Lost) }); j.Lost > 0 {
		return l.Say("%s has lost %s: ratetop events --lost lists them.", l.Job(j.Name), l.Count(j.Lost, "request"))
	}
	for _, j := range k.Jobs {
		if k.State == snapshot.Blocked && len(k.Jobs) > 1 && j.Throttled > 0 && j.Name != filler {
			return l.Say("%s has had %s refused.", l.Job(j.Name), l.Count(j.Throttled, "call"))
		}
	}
	return ""
}
