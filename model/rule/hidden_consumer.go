package rule

import (
	"math"
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// The host's other keys explain the unseen calls when they made between these multiples of them. The upper one is
// wide, since the unseen calls are only a lower bound.
const minHostCalls, maxHostCalls = 0.6, 3

// unseenCalls is the use of each limit that the logged calls do not explain.
type unseenCalls struct {
	byLimit limit.UnseenByLimit

	// The key's successes less its other calls: when the episode began, and since.
	leadBefore, lead int64
}

func (u unseenCalls) plus(later unseenCalls) unseenCalls {
	sum := slices.Clone(u.byLimit)
	for _, rise := range later.byLimit {
		sum = sum.Add(rise)
	}
	return unseenCalls{byLimit: sum, lead: max(u.lead, later.lead)}
}

func hiddenConsumer() checker {
	return &rule[unseenCalls]{
		Rule: Rule{"hidden-consumer", "Reported use rises beyond what the logged calls explain, 4 times and by 10 calls or more."},
		on:   engine.OnUnseen,
		see: func(r *rule[unseenCalls], c *engine.Facts) {
			if c.Key.Coverage.Sampled {
				return
			}
			e := r.episode(c)
			lead := 2*c.Key.OKCalls - c.Key.Calls
			if e.count == 0 {
				e.notes.leadBefore = lead
			}
			e.notes.lead = lead - e.notes.leadBefore
			e.add(c, c.Job, 1)
			e.notes.byLimit = e.notes.byLimit.Add(c.Unseen)
		},
		judge: func(e *episode[unseenCalls]) verdict[unseenCalls] {
			most, enough := e.notes.byLimit.Most()
			if e.count < limit.LeastRises || !enough {
				return verdict[unseenCalls]{}
			}
			v := e.whole(snapshot.Warning)
			v.count, v.notes.byLimit = int64(math.Round(most.Calls)), limit.UnseenByLimit{most}
			return v
		},
		tell: func(v *verdict[unseenCalls], of subject) (summary, advice message.Text) {
			// In a log that is mostly errors, the unseen calls are the job's own.
			if v.notes.lead < 0 && 2*of.view.Count(call.OK) < of.view.Calls {
				return summary, advice
			}
			u, _ := v.notes.byLimit.Most()
			// The calls may also be those of a job that logs errors only, or late.
			if covered := &of.key.Coverage; covered.Lacks(snapshot.NoSuccesses) || covered.MayBeLate(u.Calls) {
				return summary, advice
			}
			advice = message.New("Find who else holds this key (another host, an old cron, a laptop), and add its log.")
			if others := float64(u.HostCalls); others > minHostCalls*u.Calls && others < maxHostCalls*u.Calls && of.key.Host != "" {
				advice = message.New("Other keys of %s explain the gap, so its limit seems to be per host: run with --key-by host.", message.Name(of.key.Host))
			}
			return message.New("%s has a consumer that is not in these logs: ~%s calls a second, ~%s in all, against %s.",
				of.name, message.Rate(u.Rate()), message.Number(math.Round(u.Calls)), limitWords(of.key, u.Limit.ID())), advice
		},
	}
}
