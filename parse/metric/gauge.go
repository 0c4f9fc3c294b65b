package metric

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/parse/names"
)

// A gaugePart is one of the series that together state a limit's use.
type gaugePart struct {
	kind    kind
	id      limitID
	limit   call.Limit // its Capacity and Window are the config's, or zero
	highest float64    // the highest value of a gauge of what remains
	moved   bool
}

type limitID struct {
	scope, subject, name string
	labels               uint64 // zero for a part that holds for every key
}

func (m *Meter) gaugePart(s *meaning, f *facts, labels []label, scope string) *gaugePart {
	p := &gaugePart{kind: s.kind, limit: call.Limit{Name: s.limit, Capacity: s.capacity, Window: s.window}}
	if name := f[limitSlot]; name != "" && name != s.limit && (s.genericLimit || s.rank != rankMapped) {
		p.limit.Name = m.callerOf(Who{Who: names.Who{Key: name}}).Value().Key // cleaned as a key is
		if !s.genericLimit {
			p.limit.Name = s.limit + ":" + p.limit.Name
		}
	}
	p.limit.Algorithm, p.limit.Unit = call.FixedWindow, call.InCalls
	switch name, _, _ := strings.Cut(p.limit.Name, ":"); name {
	case "bucket":
		p.limit.Algorithm = call.LeakyBucket
	case "time":
		p.limit.Unit = call.InSeconds
	case "tokens", "points", "cost", "graphql":
		p.limit.Unit = call.InPoints
	}
	if s.origin == ownOrigin {
		p.limit.Algorithm = names.Constant(valueOf(labels, "algorithm"), call.Concurrency)
		p.limit.Unit = names.Constant(valueOf(labels, "unit"), call.InTokens)
	}

	// The parts of a limit have the same labels, but for one that says which part each is: rate_limit{type="used"}.
	common := slices.DeleteFunc(slices.Clone(labels), func(l label) bool {
		k, isPart := partNamed(l.value)
		if isPart && partLabels[l.name] && s.kind == capacity && s.origin == guessed {
			p.kind = k
			return true
		}
		return s.origin != guessed && partLabels[l.name]
	})
	p.id = limitID{scope: scope, subject: s.subject, name: p.limit.Name}
	keyed := f[keySlot]+f[credentialSlot]+f[userSlot]+f[hostSlot]+f[placeSlot]+s.key != ""
	if keyed || p.kind != capacity && p.kind != window {
		p.id.labels = m.hash(s.key, common) | 1
	}
	return p
}

var partLabels = setOf("type kind state stat measure field limit")

func partNamed(word string) (kind, bool) {
	for _, role := range gaugeRoles {
		if role.words[word] {
			return role.kind, true
		}
	}
	return 0, false
}

// parts holds a limit's values by kind. One that is missing has no series.
type parts [percent + 1]observation

// readGauges adds a reading for each limit whose use is known. Of several for one key, it keeps the fullest.
func (m *Meter) readGauges(out *call.Metrics, observations []observation) {
	byID := map[limitID]*parts{}
	var order []*parts
	for _, t := range observations {
		p := byID[t.gauge.id]
		if p == nil {
			p = new(parts)
			byID[t.gauge.id] = p
			order = append(order, p)
		}
		p[t.gauge.kind] = t
	}
	type keyLimit struct {
		key  call.KeyID
		name string
	}
	index := map[keyLimit]int{}
	for _, p := range order {
		lead := cmp.Or(p[used].series, p[remaining].series, p[percent].series)
		if lead == nil {
			continue
		}
		common := lead.gauge.id
		common.labels = 0
		if all := byID[common]; all != nil {
			p[capacity], p[window] = cmp.Or(p[capacity], all[capacity]), cmp.Or(p[window], all[window])
		}
		caller, _ := m.callerFor(lead)
		who := caller.Value()
		r, ok := m.reading(p, lead, who.Provider, out.Time)
		if !ok {
			if lead.family.uncapped {
				out.Rises = append(out.Rises, zeroRise(caller, noEndpoint))
			}
			continue
		}
		for _, part := range p {
			if part.series != nil {
				part.family.stated = true
			}
		}
		id, g := keyLimit{who.KeyID(), r.Name}, call.GaugeReading{Caller: caller, Reading: r}
		if i, ok := index[id]; !ok {
			index[id] = len(out.Gauges)
			out.Gauges = append(out.Gauges, g)
		} else if held := &out.Gauges[i]; r.Used/r.Capacity > held.Used/held.Capacity {
			*held = g
		}
	}
}

func (m *Meter) reading(p *parts, lead *series, provider *call.Provider, at call.Instant) (call.Reading, bool) {
	r := call.Reading{Limit: lead.gauge.limit, Reset: call.Unknown}
	has := func(k kind) bool { return p[k].series != nil }
	switch {
	case has(capacity):
		r.Capacity = p[capacity].amount
	case has(used) && has(remaining):
		r.Capacity = p[used].amount + p[remaining].amount
	case r.Capacity == 0 && provider != nil:
		if i := slices.IndexFunc(provider.Limits, func(l call.Limit) bool { return l.Name == r.Name }); i >= 0 {
			r.Capacity = provider.Limits[i].Capacity
		}
	}
	switch {
	case r.Capacity > 0 && has(used):
		r.Used = p[used].amount
	case r.Capacity > 0 && has(remaining):
		r.Used = max(r.Capacity-p[remaining].amount, 0)
	case has(percent):
		r.Unit, r.Capacity, r.Used = call.InPercent, 100, p[percent].amount*p[percent].family.meaning.scale
	case has(remaining) && !has(capacity) && !lead.family.meaning.unsure:
		// The most that ever remained stands in for the capacity, once the gauge has moved or run out.
		left, part := p[remaining].amount, p[remaining].gauge
		lead.family.uncapped = true
		part.highest = max(part.highest, left)
		if left > 0 && left == part.highest && !part.moved {
			return r, false
		}
		part.moved = true
		r.Unit, r.Capacity, r.Used = call.InPercent, 100, 100-100*left/max(part.highest, 1)
	default:
		lead.family.uncapped = !has(capacity) && lead.family.meaning.rank == rankMapped
		return r, false
	}
	if has(window) {
		r.Window = seconds(p[window].amount * p[window].family.meaning.scale)
	}
	if has(reset) {
		r.Reset = untilReset(p[reset].amount, p[reset].family.meaning.scale, at)
	}
	return r, true
}

// untilReset reads a delay, or a time in Unix seconds or milliseconds.
func untilReset(v, scale float64, at call.Instant) time.Duration {
	if v > 0 && v < 1e9 {
		return seconds(v * scale)
	}
	if v > 1e12 {
		v /= 1000
	}
	if left := v - float64(at)/1e9; at != 0 && left >= 0 {
		return seconds(left).Round(time.Millisecond)
	}
	return call.Unknown
}
