package provider

import (
	"slices"
	"strconv"
	"time"

	"ratetop/model/call"
	"ratetop/parse/amount"
)

// statedKinds are the figures of a limit that a line gives in its own words, so with no header's name to tell which.
var statedKinds = map[string]*Kind{
	"used":      {Name: "used", read: (*reader).state, part: used},
	"limit":     {Name: "limit", read: (*reader).state, part: capacity},
	"remaining": {Name: "remaining", read: (*reader).state, part: remaining},
}

// StatedKind returns the kind of "used", "limit" or "remaining", and nil for any other name.
func StatedKind(name string) *Kind { return statedKinds[name] }

// Stated says whether StatedKind gives this kind.
func (k *Kind) Stated() bool { return statedKinds[k.Name] == k }

// state notes a figure. One that comes again starts another limit.
func (r *reader) state(k *Kind, value string) {
	n, ok := amount.Number(value)
	if !ok {
		return
	}
	if n := len(r.figures); n == 0 || r.figures[n-1][k.part] != "" {
		r.figures = append(r.figures, [parts]string{})
	}
	r.figures[len(r.figures)-1][k.part] = strconv.FormatFloat(n, 'f', -1, 64)
}

// placeStated writes the stated figures over those of the limits that they speak of.
func (r *reader) placeStated(p *Profile) {
	for i := range r.figures {
		figures := &r.figures[i]
		size, _ := amount.Plain(figures[capacity])
		g := r.groupOfSize(size, p)
		if figures[used] != "" || figures[remaining] != "" {
			g.values[used], g.values[remaining] = figures[used], figures[remaining]
		}
		if size > 0 {
			g.values[capacity] = figures[capacity]
		}
	}
	r.figures = r.figures[:0]
}

// groupOfSize finds the limit that has a capacity, which is 0 if unknown: among the reply's headers, else the provider's.
func (r *reader) groupOfSize(size float64, p *Profile) *group {
	for i := range r.groups {
		g := &r.groups[i]
		own, sized := leading(g.values[capacity])
		if g.limit.Capacity == 0 && (size == 0 || !sized || own == size || g.limit.Name == "") {
			return g
		}
	}
	g := group{limit: limitOfSize(size, p)}
	read := slices.IndexFunc(r.readings[r.first:], func(old call.Reading) bool {
		return size == 0 || old.Capacity == size || old.Name == g.limit.Name
	})
	if read >= 0 {
		read += r.first
		old := r.readings[read]
		if size == 0 || old.Capacity == size {
			g.limit = old.Limit
		}
		g.values[used] = strconv.FormatFloat(old.Used, 'f', -1, 64)
		r.readings = slices.Delete(r.readings, read, read+1)
	}
	if g.limit.Capacity > 0 {
		g.values[capacity] = strconv.FormatFloat(g.limit.Capacity, 'f', -1, 64)
	}
	g.limit.Capacity = 0 // a group's own capacity would win over its figures
	r.groups = append(r.groups, g)
	return &r.groups[len(r.groups)-1]
}

// limitOfSize is the provider's limit of that capacity. Any other size is taken for a bucket's, which varies by plan
// and drains no faster for it.
func limitOfSize(size float64, p *Profile) call.Limit {
	if p == nil || len(p.Limits) == 0 {
		return call.Limit{}
	}
	for _, l := range p.Limits {
		if size == 0 || l.Capacity == size {
			return l
		}
	}
	l := p.Limits[0]
	if l.Algorithm != call.LeakyBucket {
		return call.Limit{}
	}
	l.Window = max(duration(l.Window.Seconds()*size/l.Capacity, time.Second), 0)
	l.Capacity = size
	return l
}
