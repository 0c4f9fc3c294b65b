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

// sharedWithin is the longest quota window that jobs commonly compete for.
const sharedWithin = 10 * time.Minute

// sharing is the calls that a key refused while it was shared.
type sharing struct{ refusals refusals }

func (sharing) plus(later sharing) sharing { return later }

func sharedKey(g *gateway) checker {
	return &rule[sharing]{
		Rule:    Rule{"shared-key", "Two or more jobs use one key within 10 minutes."},
		on:      engine.OnOtherJob | engine.OnRefusal | engine.OnWaitedOut,
		sharing: true,
		see: func(r *rule[sharing], c *engine.Facts) {
			if before := &c.Key.Previous; c.Is(engine.OnOtherJob) && c.At.Sub(before.At) <= sharedWithin {
				// Within one log, a line that names no job is no sign of a second one.
				named := !before.JobGuessed && !c.JobGuessed
				// A gateway's logs and scrapes are those of its replicas, not of the caller's jobs.
				replicas := g.owns(c.Key) && (!named || c.Origin == call.FromMetrics)
				if (named || before.Source != c.Call.Source) && !replicas {
					e := r.episode(c)
					e.partOf(before.Job).count++
					e.add(c, c.Job, 1)
				}
			}
			if c.Is(engine.OnWaitedOut) {
				if noted := &r.latest(c).notes.refusals; noted.waitedOut < noted.count {
					noted.waitedOut++
				}
			}
			if c.Is(engine.OnRefusal) && len(c.Key.Jobs) > 1 {
				if e := r.episode(c); e.count > 0 && c.At.Sub(e.last) <= sharedWithin {
					e.notes.refusals.add(c)
				}
			}
		},
		judge: func(e *episode[sharing]) verdict[sharing] {
			switch {
			case e.count == 0:
				return verdict[sharing]{}
			case e.jobs[0].job.Key.Kind <= call.ByAddress:
				return e.guilty(1, snapshot.Info)
			}
			return e.guilty(1, e.notes.refusals.severity())
		},
		tell: func(v *verdict[sharing], of subject) (summary, advice message.Text) {
			// What counts is not how often the jobs took turns, but their shares of the limit that they compete for.
			tightest := of.view.Tightest()
			rows := make([]*snapshot.Row, 0, len(v.jobs))
			for i := range of.view.Jobs {
				if row := &of.view.Jobs[i]; v.jobIndex(row.Name) >= 0 {
					rows = append(rows, row)
				}
			}
			if len(rows) < 2 {
				return summary, advice
			}
			if tightest != nil && tightest.Unit == call.InCalls && tightest.Spent == nil && tightest.Unseen == 0 {
				tightest = nil
			}
			slices.SortStableFunc(rows, func(a, b *snapshot.Row) int {
				return cmp.Compare(of.view.Share(b, tightest), of.view.Share(a, tightest))
			})
			v.jobs, v.count = make([]jobCount, 0, len(rows)), 0
			shares := make(message.List, 0, len(rows))
			for i := range rows {
				v.jobs = append(v.jobs, jobCount{rows[i].Name, int64(len(rows) - i)})
				v.count += rows[i].Calls
				shares = append(shares, message.New("%s %s", message.Name(rows[i].Name), message.Percent(of.view.Share(rows[i], tightest))))
			}
			advice = message.New("Give each job its own key, or make them share one limiter.")
			if p := of.key.Profile; p != nil && p.OneKey {
				advice = message.New("Make the jobs share one limiter: the provider counts all of an account's calls together.")
			} else if of.key.Kind <= call.ByAddress {
				advice = message.New("They may hold different keys: record the key or its alias to be sure.")
			}
			if tightest != nil && tightest.Unseen > 0 {
				shares = append(shares, message.New("%s %s", message.Known(snapshot.Unseen), message.Percent(tightest.Unseen)))
			}
			if tightest != nil {
				return message.New("%s is shared by %s jobs: %s of %s.", of.name, message.Int(len(rows)), shares, limitWords(of.key, limit.ID(tightest.Name, tightest.Model()))), advice
			}
			if len(of.view.Gaps) > 0 || slices.ContainsFunc(of.view.Limits, func(g snapshot.Gauge) bool { return g.Refusals > 0 && g.Unit != call.InCalls }) {
				return message.New("%s is shared by %s jobs: %s of the logged calls.", of.name, message.Int(len(rows)), shares), advice
			}
			return message.New("%s is shared by %s jobs: %s.", of.name, message.Int(len(shares)), shares), advice
		},
	}
}
