package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ratetop/internal/human"
)

var throttled = &rule{
	Rule: Rule{"throttled", "Calls on a key are refused: twice, or once with a wait of 30 s or more."},
	on:   onRefusal,
	see: func(s *step) {
		d, _ := s.note()
		// One refusal with a short wait is a hiccup; one with a long wait stops the job.
		wait := s.call.Wait
		if l := s.blamed; l != nil && wait < 0 && l.seen.resetAt > s.at {
			wait = l.seen.resetAt.Sub(s.at)
		}
		d.proven = d.proven || wait >= 30*time.Second
	},
	judge: func(d *dossier, of *subject) Finding {
		v := of.view
		if !d.tellsOfThrottling() || overloaded(of.key, d) {
			return Finding{}
		}
		cause := v.ThrottledBy[0].Limit
		by := "by a limit that the input does not show"
		if cause != unknownCause {
			by = "by " + limitPhrase(of.key, cause)
			if len(v.ThrottledBy) > 1 {
				by = "mostly " + by
			}
		}
		summary := fmt.Sprintf("%s had %d of %s refused, %s", v.Name, v.Throttled, human.Count(v.Calls, "call"), by)
		if t := of.key.trouble; t.resumeAt > t.refusedAt {
			summary += "; calls could resume " + human.Duration(t.resumeAt.Sub(t.refusedAt)) + " after the last refusal"
		}
		advice := adviceFor(of, cause)
		if p := of.key.provider; p != nil && p.Advice != "" {
			advice += " " + p.Advice
		}
		return Finding{Severity: Critical, Count: v.Throttled, Summary: summary + ".", Advice: advice}
	},
}

func (d *dossier) tellsOfThrottling() bool { return d != nil && (d.count >= 2 || d.proven) }

// limitPhrase names a limit with its size: "the bucket (40, draining 2 a second)".
func limitPhrase(k *key, name string) string {
	l := k.limit(name)
	if l == nil {
		return "the " + name + " limit"
	}
	capacity := human.Number(cmp.Or(l.latest.capacity, l.Capacity))
	switch {
	case l.Algorithm == LeakyBucket && l.rate > 0:
		return fmt.Sprintf("the bucket (%s, draining %s a second)", capacity, human.Number(l.rate))
	case l.Unit == InPercent:
		return "the " + name + " quota"
	case l.Unit == InSeconds:
		return fmt.Sprintf("the call-time quota (%s s in %s)", capacity, windowPhrase(l.Window))
	case l.Window > 0:
		return fmt.Sprintf("the %s quota (%s in %s)", name, capacity, windowPhrase(l.Window))
	}
	return fmt.Sprintf("the %s quota (%s)", name, capacity)
}

func windowPhrase(d time.Duration) string {
	if d%time.Minute == 0 && d < time.Hour {
		return human.Count(int64(d/time.Minute), "minute")
	}
	return human.Duration(d)
}

// adviceFor says what relieves a limit. It never suggests another key: that hides the cause, and breaks most terms.
func adviceFor(of *subject, cause string) string {
	l := of.key.limit(cause)
	switch {
	case cause == unknownCause:
		return "Back off and honour Retry-After; log the reply's limit headers to learn which limit it is."
	case cause == "billing":
		return "Waiting will not help: add credit or raise the spending cap."
	case l == nil:
		return "Send fewer calls at once, and wait out each refusal."
	case l.Unit == InSeconds:
		return slowEndpointAdvice(of.view)
	case l.Algorithm == LeakyBucket && l.Unit == InCalls && l.rate > 0:
		return fmt.Sprintf("Keep all the key's calls together at least %s apart.", human.Duration(seconds(1/l.rate)))
	case l.Unit == InCalls && l.rate > 0:
		return fmt.Sprintf("Stay under %s calls a minute: fetch larger pages, cache, and spread the work.", human.Number(60*l.rate))
	}
	return "Use less of it before each reset: fetch larger pages, cache, and spread the work."
}

func slowEndpointAdvice(v *Key) string {
	if v.Busy > 0 {
		slow := slices.MaxFunc(v.Endpoints, func(a, b Row) int { return cmp.Compare(a.Busy, b.Busy) })
		if slow.Name != "" && slow.Calls > 0 {
			return fmt.Sprintf("%s takes %s a call and %s of the call time: call it less often, or raise limit= to page less.",
				slow.Name, human.Duration(slow.Busy/time.Duration(slow.Calls)), human.Percent(slow.Busy, v.Busy))
		}
	}
	return "Call the slow endpoints less often, or raise limit= to page less."
}
