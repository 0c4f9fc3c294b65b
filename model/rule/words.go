package rule

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// limitWords names a limit with its size, and with its scope where that is not plain:
// "perip, for each address (20 at once, then 16 a second)".
func limitWords(k *engine.Key, id string) message.Text {
	l := k.Limit(id)
	if l == nil {
		return sizeWords(k, id)
	}
	name, hasOwnName := message.Known(l.Name).(message.Name)
	scope := snapshot.ScopeWords(l.Limit)
	switch {
	case hasOwnName && l.Algorithm == call.LeakyBucket && l.Unit == call.InCalls && l.Window > 0:
		return message.New("%s, %s (%s%s at once, then %s%s a second)", name, scope, about(l), message.Number(l.Size()), aboutRate(l), message.Rate(call.Rate(l.Limit)))
	case hasOwnName && l.Algorithm == call.Concurrency:
		return message.New("%s, %s (%s%s in flight)", name, scope, about(l), message.Number(l.Size()))
	case l.Scope.Broad() != call.PerKey || l.Routes != nil:
		return message.New("%[1]s that holds %[2]s", sizeWords(k, id), scope)
	}
	return sizeWords(k, id)
}

func aboutRate(l *limit.Limit) message.Name {
	if l.Learned != nil {
		return "~"
	}
	return ""
}

// sizeWords names a limit with its size: "the bucket (40, draining 2 a second)".
func sizeWords(k *engine.Key, id string) message.Text {
	l := k.Limit(id)
	name, model := limit.SplitID(id)
	if l == nil {
		return message.New("the %s limit", message.Known(name))
	}
	size := message.Number(l.Size())
	switch {
	case model != "" && l.Window > 0:
		return message.New("the %s limit of %s (%s in %s)", message.Known(name), message.Name(model), message.Amount(l.Size()), windowWords(l.Window))
	case model != "":
		return message.New("the %s limit of %s (%s)", message.Known(name), message.Name(model), message.Amount(l.Size()))
	case l.Unit == call.InTokens && l.Window > 0:
		return message.New("the %s limit (%s in %s)", message.Known(name), message.Amount(l.Size()), windowWords(l.Window))
	case l.Costed() && l.Track() == call.BucketTrack && l.Window > 0:
		return message.New("the bucket (%s points, draining %s a second)", size, message.Number(call.Rate(l.Limit)))
	case l.Algorithm == call.Concurrency:
		return message.New("the limit on calls in flight (%s%s)", about(l), size)
	case l.Learned != nil && l.Track() == call.BucketTrack:
		return message.New("the bucket (%s%s, draining ~%s a second)", about(l), size, message.Rate(call.Rate(l.Limit)))
	case l.Learned != nil:
		return message.New("the window (~%s in %s)", size, windowWords(l.Window))
	case l.Track() == call.BucketTrack && l.Window > 0:
		return message.New("the bucket (%s, draining %s a second)", size, message.Number(call.Rate(l.Limit)))
	case l.Unit == call.InPercent:
		return message.New("the %s quota", message.Known(name))
	case l.Unit == call.InSeconds:
		return message.New("the call-time quota (%s s in %s)", size, windowWords(l.Window))
	case l.Window > 0:
		return message.New("the %s quota (%s in %s)", message.Known(name), size, windowWords(l.Window))
	}
	return message.New("the %s quota (%s)", message.Known(name), size)
}

// about marks a learned limit's figure as an estimate.
func about(l *limit.Limit) message.Name {
	switch {
	case l.Learned == nil:
		return ""
	case l.Learned.AtLeast:
		return "≥"
	}
	return "~"
}

func windowWords(d time.Duration) message.Arg {
	if d%time.Minute == 0 && d < time.Hour {
		return message.Count(int64(d/time.Minute), "minute")
	}
	return message.Duration(d)
}

func wholeSeconds(d time.Duration) message.Duration { return message.Duration(d.Round(time.Second)) }

// adviceFor says what relieves a limit. It never suggests another key: that hides the cause, and breaks most terms.
func adviceFor(of subject, cause string) message.Text {
	l := of.key.Limit(cause)
	switch {
	case of.gateway != nil:
		return ownersAdvice(of, cause)
	case cause == "billing":
		return message.New("Waiting will not help: add credit or raise the spending cap.")
	case l == nil:
		return message.New("Send fewer calls at once, and wait out each refusal.")
	case l.Unseen() > limit.MostlyUnseen && !l.SpentEarlier() && !of.key.Coverage.Lacks(snapshot.NoSuccesses):
		return message.New("Find who else spends it (a job with no log, another host, an earlier run), and add that log.")
	case l.Oversized() > 0:
		return message.New("A request of %s %s is larger than the whole limit, so no wait will help: split it, or have the limit raised.",
			message.Amount(l.Oversized()), message.Word(l.Unit))
	case l.Unit == call.InTokens && l.Window > 0:
		return message.New("Pace the calls to under %s tokens a second in all; shorten prompts, or move work to another model or a batch.",
			message.Amount(call.Rate(l.Limit)))
	case l.Unit == call.InSeconds:
		return slowEndpointAdvice(of.view, l)
	case l.Algorithm == call.Concurrency:
		return message.New("Keep at most %s of the key's calls in flight at once.", message.Number(l.Size()))
	case l.Unit != call.InCalls || l.Window <= 0:
		return message.New("Use less of it before each reset: fetch larger pages, cache, and spread the work.")
	}
	gap := max(l.LastingGap(), of.key.LastingGap(l.Model()))
	if l.Learned != nil || l.Track() == call.BucketTrack {
		return message.New("Keep all the key's calls together at least %s apart.", message.Duration(gap))
	}
	return message.New("Stay under %s calls a minute: fetch larger pages, cache, and spread the work.", message.Number(float64(time.Minute)/float64(gap)))
}

func slowEndpointAdvice(v *snapshot.Key, l *limit.Limit) message.Text {
	if v.Busy > 0 && l.Unseen() == 0 {
		slow := slices.MaxFunc(v.Endpoints, func(a, b snapshot.Row) int { return cmp.Compare(a.Busy, b.Busy) })
		if slow.Name != "" && slow.MeanCall > 0 {
			return message.New("%s takes %s a call and %s of the call time: call it less often, or raise limit= to page less.",
				message.Name(slow.Name), message.Duration(slow.MeanCall), message.Percent(float64(slow.Busy)/float64(v.Busy)))
		}
	}
	return message.New("Call the slow endpoints less often, or raise limit= to page less.")
}

// gauge returns the key's limit of that ID, or nil.
func (of subject) gauge(id string) *snapshot.Gauge {
	name, model := limit.SplitID(id)
	for i := range of.view.Limits {
		if g := &of.view.Limits[i]; g.Name == name && g.Model() == model {
			return g
		}
	}
	return nil
}
