package metric

import (
	"cmp"
	"math"
	"slices"
	"time"
	"unique"

	"ratetop/model/call"
)

var noEndpoint = unique.Make("")

// metrics turns the observations of one moment into what the model takes. Every key among them also gets a rise of
// zero, so that an idle key is shown.
func (m *Meter) metrics(observations []observation, at call.Instant) *call.Metrics {
	observations = dropReceiverCopies(observations)
	for _, t := range observations {
		if t.family.meaning.kind == calls && t.amount > 0 {
			t.family.totals[t.status] += int64(t.amount)
		}
	}
	m.choose()
	m.nameDirections(observations)

	out := &call.Metrics{Source: m.opts.Source, Time: at}
	announced := map[unique.Handle[call.Caller]]bool{}
	var byEndpoint, denied, buckets, gauges []observation
	var counted []call.Rise
	for _, t := range observations {
		if !t.family.read {
			continue
		}
		switch t.family.meaning.kind {
		case calls:
			caller := m.directed(t.caller, t.family)
			if !announced[caller] {
				announced[caller] = true
				out.Rises = append(out.Rises, zeroRise(caller, noEndpoint))
			}
			if t.amount > 0 {
				r := zeroRise(caller, t.endpoint)
				r.Status, r.Class, r.Calls = t.status, t.class, int64(t.amount)
				r.Served = t.family.meaning.server
				counted = append(counted, r)
			}
		case duration:
			if t.amount <= 0 {
				continue
			}
			if caller, ok := m.callerFor(t.series); ok {
				r := zeroRise(m.directed(caller, t.family), t.endpoint)
				r.Busy = seconds(t.amount * t.family.meaning.scale)
				out.Rises = append(out.Rises, r)
			}
		case endpoints:
			byEndpoint = append(byEndpoint, t)
		case denials:
			denied = append(denied, t)
		case waits:
			buckets = append(buckets, t)
		default:
			gauges = append(gauges, t)
		}
	}
	out.Rises = slices.Concat(out.Rises, spread(markDenied(counted, denied), byEndpoint), m.waitRises(buckets))
	m.readGauges(out, gauges)
	return out
}

func zeroRise(caller unique.Handle[call.Caller], endpoint unique.Handle[string]) call.Rise {
	return call.Rise{Caller: caller, Endpoint: endpoint, Class: call.OtherClass, Busy: call.Unknown}
}

// seconds stops at three years, so that sums of them do not overflow.
func seconds(s float64) time.Duration { return time.Duration(math.Round(min(s, 1e8) * 1e9)) }

// markDenied splits off the failures that a gateway's own counter says it denied. A deny gives a 4xx, and a tarpit a 5xx.
func markDenied(rises []call.Rise, denied []observation) []call.Rise {
	for _, t := range denied {
		left := int64(t.amount)
		for _, class := range [...]call.Status{4, 5} {
			i := slices.IndexFunc(rises, func(r call.Rise) bool { return r.Caller == t.caller && r.Status == class && !r.Denied })
			if i < 0 || left <= 0 {
				continue
			}
			rest := rises[i]
			rises[i].Calls, rises[i].Denied = min(rest.Calls, left), true
			left -= rises[i].Calls
			if rest.Calls -= rises[i].Calls; rest.Calls > 0 {
				rises = append(rises, rest)
			}
		}
	}
	return rises
}

// spread distributes calls that are counted by job over the endpoints that count them again. Which job called which
// endpoint is not known, and no view shows it; the sums by job and by endpoint are exact.
func spread(byJob []call.Rise, byEndpoint []observation) []call.Rise {
	if len(byEndpoint) == 0 {
		return byJob
	}
	type outcomeID struct {
		key, host string
		status    call.Status
		class     call.Class
	}
	left := map[outcomeID][]observation{}
	for _, t := range byEndpoint {
		if c := t.caller.Value(); t.amount > 0 {
			id := outcomeID{c.Key, c.Host, t.status, t.class}
			left[id] = append(left[id], t)
		}
	}
	var all []call.Rise
	for _, r := range byJob {
		c := r.Caller.Value()
		id := outcomeID{c.Key, c.Host, r.Status, r.Class}
		for r.Calls > 0 && len(left[id]) > 0 {
			top, part := &left[id][0], r
			part.Endpoint, part.Calls = top.endpoint, min(r.Calls, int64(top.amount))
			all = append(all, part)
			r.Calls -= part.Calls
			top.amount -= float64(part.Calls)
			if top.amount < 1 {
				left[id] = left[id][1:]
			}
		}
		if r.Calls > 0 {
			all = append(all, r)
		}
	}
	return all
}

// waitRises takes the cumulative buckets of Retry-After histograms apart.
func (m *Meter) waitRises(buckets []observation) (rises []call.Rise) {
	type histogram struct {
		family   *family
		caller   unique.Handle[call.Caller]
		endpoint unique.Handle[string]
	}
	index := map[histogram]int{}
	var histograms [][]observation
	for _, t := range buckets {
		id := histogram{t.family, t.caller, t.endpoint}
		i, ok := index[id]
		if !ok {
			i = len(histograms)
			histograms = append(histograms, nil)
			index[id] = i
		}
		histograms[i] = append(histograms[i], t)
	}
	for _, h := range histograms {
		if bins := binsOf(h); len(bins) > 0 {
			caller, _ := m.callerFor(h[0].series)
			r := zeroRise(m.directed(caller, h[0].family), h[0].endpoint)
			r.Waits = bins
			rises = append(rises, r)
		}
	}
	return rises
}

// binsOf adds up the buckets with one bound. Waits beyond the last bound count as just beyond it.
func binsOf(buckets []observation) (bins []call.WaitBin) {
	slices.SortFunc(buckets, func(a, b observation) int { return cmp.Compare(a.bound, b.bound) })
	var below, sum int64
	var previous float64
	for i, t := range buckets {
		sum += int64(t.amount)
		if i+1 < len(buckets) && buckets[i+1].bound == t.bound {
			continue
		}
		bound := t.bound
		if math.IsInf(bound, 1) {
			bound = previous + max(1, previous/100)
		}
		if sum > below {
			bins = append(bins, call.WaitBin{UpTo: seconds(bound), Count: sum - below})
			below = sum
		}
		sum, previous = 0, bound
	}
	return bins
}
