package rule

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// downtime is a time in which a provider failed many keys.
type downtime struct {
	keys      names
	length    time.Duration // of the episodes, without the time between them
	accessLog bool          // the latest failure is a 503 in one
}

func (d downtime) plus(later downtime) downtime {
	later.length += d.length
	return later
}

func (d downtime) lengthWords() message.Text {
	if d.length < time.Second {
		return message.Text{}
	}
	return message.New(" over %s", wholeSeconds(d.length))
}

func providerVerdict(e *episode[downtime]) verdict[downtime] {
	v := e.whole(snapshot.Critical)
	v.keys, v.notes.length = e.notes.keys, e.last.Sub(e.first)
	return v
}

func outage() checker {
	return &rule[downtime]{
		Rule:       Rule{"outage", "A provider answers 503 three times in a row, or 500, 502 or 504 six times, on one key or across its keys."},
		on:         engine.OnFailure,
		event:      true,
		failures:   true,
		ofProvider: true,
		see: func(r *rule[downtime], c *engine.Facts) {
			if n := c.Run.ProviderUnavailable; n > 0 {
				e := r.episode(c)
				e.add(c, nil, n)
				e.cover(c.Run.Since)
				e.notes.keys = e.notes.keys.with(c.Key.Name)
				e.notes.accessLog = c.Call.Traits.Has(call.AccessLog) && c.Call.Status == 503 && c.Origin == call.FromLog && c.Call.Gate == nil
			}
		},
		judge: func(e *episode[downtime]) verdict[downtime] {
			return providerVerdict(e)
		},
		tell: func(v *verdict[downtime], of subject) (summary, advice message.Text) {
			advice = message.New("This is their side, not your quota: check the status page, and back off meanwhile.")
			switch {
			case v.notes.accessLog:
				advice = message.New("If this is nginx, add its error log, since limit_req answers 503 too; otherwise check the upstream.")
			case of.gateway != nil:
				advice = message.New("No limit refused these calls: check the upstream.")
			}
			return message.New("%s was unavailable for %s%s, on %s.", of.name, message.Count(v.count, "call"), v.notes.lengthWords(), message.Names(v.keys)), advice
		},
	}
}
