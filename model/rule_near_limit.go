package model

import (
	"fmt"
	"time"

	"ratetop/internal/human"
)

var nearLimit = &rule{
	Rule: Rule{"near-limit", "A limit passes 80%, or a quota is a third gone and will run out at this rate."},
	on:   onPressure,
	see: func(s *step) {
		d := s.dossier()
		d.add(s, s.job, 1)
		// A quota's reading is the sum of many calls, so one is enough; a bucket's can be a blip.
		d.proven = d.proven || s.near.Algorithm != LeakyBucket || s.key.Origin == FromMetrics
		if d.gauge == nil {
			d.gauge = &Gauge{Limit: s.gauge.Limit}
		}
		if s.gauge.Fill() >= d.gauge.Fill() {
			*d.gauge = s.gauge
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		g, l, t := d.gauge, of.key.limit(d.gauge.Name), of.key.trouble
		if d.count < 2 && !d.proven || g.Basis == Estimated && l.belied() {
			return Finding{}
		}
		// Once the limit has refused calls, throttled tells the story, until the pressure outlasts it.
		if l.refusals > 0 && find(of.key.cases, throttled).tellsOfThrottling() && d.last.Sub(max(t.refusedAt, t.resumeAt)) < activeFor {
			return Finding{}
		}
		mark := ""
		if g.Basis == Estimated {
			mark = "~"
		}
		summary := fmt.Sprintf("%s reached %s%s of %s", of.view.Name, mark, human.Percent(g.Used, g.Capacity), limitPhrase(of.key, g.Name))
		if g.FullIn > 0 {
			summary += ", on course to run out in " + human.Duration(g.FullIn.Round(time.Second))
		}
		return Finding{Severity: Warning, Summary: summary + ".", Advice: adviceFor(of, g.Name)}
	},
}
