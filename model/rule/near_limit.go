package rule

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// pressure is the limits that were near in an episode. In a verdict it is the latest, after an earlier one if that was
// fuller.
type pressure struct {
	limits    []nearness
	refusals  refusals
	blockEnds call.Instant
}

// nearness is how near one limit was.
type nearness struct {
	limit   *limit.Limit
	peak    snapshot.Gauge
	last    call.Instant
	sure    bool
	refused bool // it went on to refuse calls
}

func (p *pressure) of(l *limit.Limit) *nearness {
	i := slices.IndexFunc(p.limits, func(n nearness) bool { return n.limit == l })
	if i < 0 {
		i = len(p.limits)
		p.limits = append(p.limits, nearness{limit: l})
	}
	return &p.limits[i]
}

// visiblyFuller is the least difference in fill that shows in a whole percentage.
const visiblyFuller = 0.01

func (p pressure) plus(later pressure) pressure {
	if fullest := p.limits[0]; fullest.peak.Fill() > later.limits[0].peak.Fill()+visiblyFuller {
		later.limits = []nearness{fullest, later.limits[0]}
	}
	return later
}

func nearLimit() checker {
	return &rule[pressure]{
		Rule:  Rule{"near-limit", "A limit passes 80%, or a quota is a third gone and will run out at this rate."},
		on:    engine.OnPressure | engine.OnRefusal | engine.OnExplained,
		event: true,
		see: func(r *rule[pressure], c *engine.Facts) {
			e := r.episode(c)
			if c.Is(engine.OnPressure) {
				e.add(c, c.Job, 1)
				near := e.notes.of(c.Near)
				// A quota's reading is the sum of many calls, so one is enough; a bucket's can be a blip.
				near.sure = near.last != 0 || near.sure || c.Near.Track() != call.BucketTrack || c.Key.Origin == call.FromMetrics
				near.last = max(near.last, c.At, 1)
				if near.peak.Capacity == 0 || c.Gauge.Fill() >= near.peak.Fill() {
					near.peak = c.Gauge
				}
			}
			if c.Is(engine.OnRefusal) {
				e.notes.refusals.add(c)
				e.notes.blockEnds = max(e.notes.blockEnds, c.At.Add(max(c.Call.Wait, 0)))
			}
			if c.Blamed != nil {
				e.notes.of(c.Blamed).refused = true
			}
			if c.Is(engine.OnExplained) {
				e.notes.of(c.Explained.Limit).refused = true
			}
		},
		judge: func(e *episode[pressure]) verdict[pressure] {
			var fullest *nearness
			for i := range e.notes.limits {
				near := &e.notes.limits[i]
				// Once a limit has refused calls, throttled tells of it, until the pressure outlasts that.
				told := near.refused && e.notes.refusals.throttle() && near.last.Sub(e.notes.blockEnds) < activeFor
				refuted := near.peak.Basis == snapshot.Estimated && near.limit.Refuted()
				if near.sure && !told && !refuted && (fullest == nil || near.peak.Fill() > fullest.peak.Fill()) {
					fullest = near
				}
			}
			if fullest == nil {
				return verdict[pressure]{}
			}
			v := e.whole(snapshot.Warning)
			v.notes = pressure{limits: []nearness{*fullest}}
			return v
		},
		tell: func(v *verdict[pressure], of subject) (summary, advice message.Text) {
			latest := v.notes.limits[len(v.notes.limits)-1]
			g := latest.peak
			summary = message.New("%s reached %s", of.name, fillWords(of.key, &latest))
			if g.FullIn > 0 {
				summary = message.New("%s, on course to run out in %s", summary, wholeSeconds(g.FullIn))
			}
			if len(v.notes.limits) > 1 {
				summary = message.New("%s, and earlier %s", summary, fillWords(of.key, &v.notes.limits[0]))
			}
			return message.New("%s.", summary), adviceFor(of, latest.limit.ID())
		},
	}
}

func fillWords(k *engine.Key, near *nearness) message.Text {
	g := near.peak
	if g.Basis == snapshot.Estimated {
		return message.New("~%s of %s", message.Percent(g.Fill()), limitWords(k, near.limit.ID()))
	}
	return message.New("%s of %s", message.Percent(g.Fill()), limitWords(k, near.limit.ID()))
}
