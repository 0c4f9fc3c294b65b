package rule

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// throttling is a key's refusals, and what caused them.
type throttling struct {
	refusals    refusals
	causes      []snapshot.Cause
	fillers     []filler
	lone        bool   // in a verdict: no episode had more than one refusal with a short wait
	latestCause string // in a verdict: the main cause of its latest episode

	// The provider's overload that the key was last refused in, and when the first began.
	overload     *episode[downtime]
	overloadFrom call.Instant
}

// A filler is a job that had spent most of a limit when it refused calls.
type filler struct {
	job, limit string
	refusals   int64
}

const (
	// Throttling is minRefusals refusals, or one whose wait is long enough to stall a job.
	minRefusals, minLongWait = 2, 30 * time.Second
	// overloadMargin covers the refusals at an overload's start and end, when too few keys are refused to show it.
	overloadMargin = time.Minute
	// A second cause is told of when it has at least one in so many of the refusals.
	refusalsPerSecondCause = 5
	// maxFillers caps the pairs of job and limit that are noted.
	maxFillers = 16
)

func addFiller(fillers []filler, next filler) []filler {
	if i := slices.IndexFunc(fillers, func(f filler) bool { return f.job == next.job && f.limit == next.limit }); i >= 0 {
		fillers[i].refusals += next.refusals
	} else if len(fillers) < maxFillers {
		fillers = append(fillers, next)
	}
	return fillers
}

func (t throttling) plus(later throttling) throttling {
	causes := slices.Clone(t.causes)
	for _, c := range later.causes {
		causes = limit.AddCause(causes, c.Limit, c.Count)
	}
	fillers := slices.Clone(t.fillers)
	for _, f := range later.fillers {
		fillers = addFiller(fillers, f)
	}
	return throttling{causes: causes, fillers: fillers, lone: t.lone && later.lone, latestCause: later.latestCause}
}

// refusals tells throttling from a hiccup: one refusal with a short wait.
type refusals struct {
	count     int64
	longWait  bool
	waitedOut int64
}

func (r *refusals) add(c *engine.Facts) {
	wait := c.Call.Wait
	if c.Blamed != nil && wait < 0 {
		wait = c.Blamed.Reading().ResetAt.Sub(c.At)
	}
	r.count += c.Calls
	r.longWait = r.longWait || wait >= minLongWait
}

// severity spares refusals that cost nothing but a wait.
func (r *refusals) severity() snapshot.Severity {
	if r.waitedOut >= r.count {
		return snapshot.Warning
	}
	return snapshot.Critical
}

func (r *refusals) throttle() bool { return r.count >= minRefusals || r.longWait }

func throttled() *rule[throttling] {
	return &rule[throttling]{
		Rule:     Rule{"throttled", "Calls on a key are refused: twice, or once with a wait of 30 s or more or with the key still blocked. Or ten keys of a provider are refused once each, and that is most of its refusals."},
		on:       engine.OnRefusal | engine.OnExplained | engine.OnWaitedOut,
		event:    true,
		failures: true,
		see: func(r *rule[throttling], c *engine.Facts) {
			if c.Is(engine.OnWaitedOut) {
				r.latest(c).notes.refusals.waitedOut++
			}
			if !c.Is(engine.OnRefusal | engine.OnExplained) {
				return
			}
			e := r.episode(c)
			if c.Is(engine.OnExplained) {
				e.notes.causes = limit.AddCause(e.notes.causes, c.Explained.Limit.ID(), c.Explained.Refusals)
				return
			}
			e.add(c, c.Job, c.Calls)
			e.notes.refusals.add(c)
			if c.Blamed != nil {
				if job := c.Blamed.Filler(); job >= 0 {
					e.notes.fillers = addFiller(e.notes.fillers, filler{c.Key.Jobs[job].Name, c.Cause, c.Calls})
				}
			}
			if c.Cause != "" {
				e.notes.causes = limit.AddCause(e.notes.causes, c.Cause, c.Calls)
			}
		},
		judge: func(e *episode[throttling]) verdict[throttling] {
			n := &e.notes
			overloaded := n.overload != nil && len(n.causes) == 0 && e.first > n.overloadFrom.Add(-overloadMargin) && e.last < n.overload.last.Add(overloadMargin)
			lone := !n.refusals.throttle() && !e.carriesOn
			if e.count == 0 || lone && n.refusals.waitedOut > 0 || overloaded {
				return verdict[throttling]{}
			}
			v := e.whole(n.refusals.severity())
			v.notes = throttling{causes: limit.RankCauses(slices.Clone(n.causes), e.count), fillers: slices.Clone(n.fillers), lone: lone}
			if lone {
				v.severity, v.latestSeverity = snapshot.Warning, snapshot.Warning
			}
			v.notes.latestCause = v.notes.causes[0].Limit
			return v
		},
		tell: func(v *verdict[throttling], of subject) (summary, advice message.Text) {
			if v.notes.lone && of.view.State != snapshot.Blocked {
				return summary, advice
			}
			// Refusals that still wait for their turn belong to the latest episode.
			v.count += of.view.Throttled - of.key.Refusals
			causes := limit.RankCauses(slices.Clone(v.notes.causes), 0)
			v.cause = causes[0].Limit
			v.lost = max(of.view.Lost, 0)
			by := causeWords(of.key, causes[0].Limit)
			if len(causes) > 1 && causes[0].Limit != limit.UnknownCause {
				by = message.New("mostly %s", by)
			}
			if v.notes.latestCause != causes[0].Limit {
				by = message.New("%s, and lately %s", by, causeWords(of.key, v.notes.latestCause))
			}
			summary = message.New("%s had %s of %s refused, %s", of.name, message.Int(v.count), message.Count(of.view.Calls, "call"), by)
			if others := of.view.Throttled - v.count; others > 0 {
				summary = message.New("%s, besides %s at other times", summary, message.Int(others))
			}
			if at, waitEnds := of.key.LastRefusal(); waitEnds > at {
				summary = message.New("%s; calls could resume %s after the last refusal", summary, message.Duration(waitEnds.Sub(at)))
			}
			advice = adviceFor(of, v.notes.latestCause)
			if v.notes.latestCause == limit.UnknownCause && of.gateway == nil {
				advice = adviceWithoutLimit(of)
			}
			if p := of.key.Profile; p != nil && p.Advice != "" {
				advice = message.New("%s %s", advice, message.Known(p.Advice))
			}
			why := measuredWords(of, causes[0])
			for i, cause := range causes[:min(len(causes), 2)] {
				if cause.Limit == limit.UnknownCause || i > 0 && refusalsPerSecondCause*cause.Count < v.count {
					continue
				}
				if i > 0 && cause.Count == 1 {
					why = joinClauses(why, message.New("1 was refused by %s", limitWords(of.key, cause.Limit)))
				} else if i > 0 {
					why = joinClauses(why, message.New("%s were refused by %s", message.Int(cause.Count), limitWords(of.key, cause.Limit)))
				}
				if spender, words := spenderOf(of, cause, v.notes.fillers); spender != "" {
					why = joinClauses(why, words)
					v.cause += "\x00" + spender
				}
			}
			if of.view.Lost > 0 {
				why = joinClauses(why, message.New("%s never accepted", lostWords(of.view.Lost)))
				v.severity = snapshot.Critical
			}
			summary = message.New("%s.", summary)
			if why.Template != "" {
				summary = message.New("%s %s.", summary, why)
			}
			v.detail = of.view.Learning
			return summary, advice
		},
	}
}

// measuredWords is a clause on the rate that got through, where that tells more than the limit does. It may be empty.
func measuredWords(of subject, cause snapshot.Cause) message.Text {
	replicas := replicaWords(of, of.key.Limit(cause.Limit))
	if replicas.Template == "" && of.view.Throughput != nil {
		return throughputWords(of.view.Throughput)
	}
	return replicas
}

func joinClauses(first, second message.Text) message.Text {
	if first.Template == "" {
		return second
	}
	return message.New("%s; %s", first, second)
}

// spenderOf names who filled the limit behind a cause, and says so in a clause. It names nobody where the logs cannot tell.
func spenderOf(of subject, cause snapshot.Cause, fillers []filler) (string, message.Text) {
	g := of.gauge(cause.Limit)
	if g != nil && g.SpentEarlier {
		return snapshot.Unseen, message.New("%s of it was spent before these logs began", message.Percent(g.Unseen))
	}
	if g != nil && g.Unseen > limit.MostlyUnseen {
		return snapshot.Unseen, message.New("%s of it went to calls that are not in these logs", message.Percent(g.Unseen))
	}
	i := slices.IndexFunc(fillers, func(f filler) bool { return f.limit == cause.Limit && 2*f.refusals > cause.Count })
	if i < 0 || len(of.view.Jobs) < 2 || g != nil && (g.Unseen < 0 || g.WithOthers) {
		return "", message.Text{}
	}
	job := fillers[i].job
	if g == nil {
		return job, message.New("%s filled it", message.Name(job))
	}
	share := of.view.Share(&of.view.Jobs[slices.IndexFunc(of.view.Jobs, func(row snapshot.Row) bool { return row.Name == job })], g)
	switch {
	case share < g.Unseen:
		return "", message.Text{}
	case g.Unit != call.InCalls && share > 0:
		return job, message.New("%s filled it, and spends %s of the %s", message.Name(job), message.Percent(share), message.Word(g.Unit))
	}
	return job, message.New("%s filled it", message.Name(job))
}

// throughputWords tells a rate by the second, or by the minute if it is slow.
func throughputWords(t *snapshot.Throughput) message.Text {
	if t.PerSecond >= 1 {
		return message.New("While refusing, it let through about %s calls a second (%s to %s)",
			message.Rate(t.PerSecond), message.Rate(t.Range[0]), message.Rate(t.Range[1]))
	}
	return message.New("While refusing, it let through about %s calls a minute (%s to %s)",
		message.Rate(60*t.PerSecond), message.Rate(60*t.Range[0]), message.Rate(60*t.Range[1]))
}

func lostWords(n int64) message.Text {
	if n == 1 {
		return message.New("1 request was")
	}
	return message.New("%s requests were", message.Int(n))
}

// adviceWithoutLimit asks only for what the log shows to be there, or to be missing.
func adviceWithoutLimit(of subject) message.Text {
	advice := message.New("Back off exponentially, with jitter.")
	if w := of.view.Waits; w != nil && w.Count > 0 {
		advice = message.New("Wait as long as each refusal says, and send fewer calls at once.")
	}
	if of.key.Coverage.Prompts() {
		return message.New("%s On an LLM, tokens are the likely cause: log each reply's usage and its limit headers.", advice)
	}
	if !of.key.Coverage.Lacks(snapshot.NoHeaders) {
		return advice
	}
	return message.New("%s Log the reply's headers, if it has any on limits, to learn which limit it is.", advice)
}

func causeWords(k *engine.Key, cause string) message.Text {
	if cause == limit.UnknownCause {
		return message.New("by a limit that the input does not show")
	}
	return message.New("by %s", limitWords(k, cause))
}
