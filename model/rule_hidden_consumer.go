package model

import (
	"fmt"
	"math"

	"ratetop/internal/human"
)

// A restart or a lost line gives one rise; a consumer gives rise after rise.
const minUnseenRises, minUnseenCalls = 4, 10

var hiddenConsumer = &rule{
	Rule: Rule{"hidden-consumer", "Reported use rises beyond what the logged calls explain, 4 times and by 10 calls or more."},
	on:   onUnseen,
	see: func(s *step) {
		d, _ := s.note()
		d.name(s.hidden.Name)
	},
	judge: func(d *dossier, of *subject) Finding {
		l := of.key.unseenLimit()
		// In a log that is mostly errors, the unseen calls are the job's own.
		if d.count < minUnseenRises || l == nil || 2*of.view.Count(OK) < of.view.Calls {
			return Finding{}
		}
		a := l.audit
		f := Finding{
			Severity: Warning,
			Count:    int64(math.Round(a.unseen)),
			Summary: fmt.Sprintf("%s has a consumer that is not in these logs: ~%s calls a second, ~%s in all, against %s.",
				of.view.Name, rateFigure(a.rate()), human.Number(math.Round(a.unseen)), limitPhrase(of.key, l.Name)),
			Advice: "Find who else holds this key (another host, an old cron, a laptop), and add its log.",
		}
		if siblings := float64(a.siblings); siblings > 0.6*a.unseen && siblings < 3*a.unseen && of.key.Host != "" {
			f.Advice = "Other keys of " + of.key.Host + " explain the gap, so its limit seems to be per host: run with --key-by host."
		}
		return f
	},
}

// unseenLimit returns the limit with the most unexplained use, if that is enough to speak of.
func (k *key) unseenLimit() (worst *limit) {
	for _, l := range k.limits {
		if l.audit != nil && l.audit.unseen >= minUnseenCalls && (worst == nil || l.audit.unseen > worst.audit.unseen) {
			worst = l
		}
	}
	return worst
}

func rateFigure(perSecond float64) string {
	if perSecond < 0.1 {
		return fmt.Sprintf("%.2g", perSecond)
	}
	return human.Number(perSecond)
}
