package provider

import (
	"cmp"
	"net/http"
	"strings"
	"time"
	"unique"

	"github.com/dunglas/httpsfv"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/parse/amount"
	"ratetop/parse/secret"
)

// A group is the headers that describe one limit together.
type group struct {
	id     string
	limit  call.Limit
	values [parts]string
	items  string // a RateLimit header of drafts 08 and later
}

func (r *reader) group(k *Kind) *group {
	for i := range r.groups {
		if r.groups[i].id == k.group {
			return &r.groups[i]
		}
	}
	r.groups = append(r.groups, group{id: k.group, limit: k.limit})
	return &r.groups[len(r.groups)-1]
}

func (r *reader) collect(k *Kind, value string) { r.group(k).values[k.part] = value }

// structured reads the single RateLimit header: a dictionary in draft 07, a list of named items after it.
func (r *reader) structured(k *Kind, value string) {
	if strings.Contains(value, "remaining=") {
		r.dictionary(k, value)
	} else {
		r.group(k).items = value
	}
}

func (r *reader) dictionary(k *Kind, value string) {
	g := r.group(k)
	for member := range strings.FieldsFuncSeq(value, func(c rune) bool { return c == ',' || c == ';' || c == ' ' }) {
		switch name, number, _ := strings.Cut(member, "="); name {
		case "limit", "total":
			g.values[capacity] = number
		case "remaining":
			g.values[remaining] = number
		case "reset", "resets":
			g.values[reset] = number
		}
	}
}

// leading reads the number that a value starts with, before its parameters or other members. 5,000 is one number, as a
// spreadsheet writes it, but 100,100 is a header that came twice.
func leading(value string) (float64, bool) {
	if n, ok := amount.Plain(value); ok || value == "" { // nearly every value
		return n, ok
	}
	i := strings.IndexAny(value, ";,")
	if i < 0 {
		return amount.Plain(strings.TrimSpace(amount.Narrow(value)))
	}
	if rest := value[i+1:]; (len(rest) == 3 || len(rest) > 3 && rest[3] == ',') && rest != value[:i] {
		if n, ok := amount.Number(value); ok {
			return n, true
		}
	}
	return amount.Plain(strings.TrimSpace(value[:i]))
}

func (r *reader) resolve(g *group) {
	if g.items != "" {
		r.resolveItems(g)
	}
	size, sized := leading(g.values[capacity])
	left, hasLeft := leading(g.values[remaining])
	use, hasUse := leading(g.values[used])
	switch {
	case g.limit.Capacity > 0:
		size = g.limit.Capacity
	case !sized && hasLeft && hasUse:
		size = use + left
	}
	if !hasUse && !hasLeft {
		return
	}
	if !hasUse {
		use = max(size-left, 0)
	}
	l := g.limit
	l.Capacity = size
	if name := g.values[label]; name != "" {
		l.Name = keep(name)
		if name == "graphql" {
			l.Unit = call.InPoints
		}
	}
	if rate, ok := amount.Plain(g.values[refill]); ok && rate > 0 {
		l.Name, l.Algorithm, l.Window = cmp.Or(l.Name, "bucket"), call.LeakyBucket, max(duration(size/rate, time.Second), 0)
	} else if ms, ok := leading(g.values[interval]); ok {
		l.Window = max(duration(ms, time.Millisecond), 0)
	} else if seconds, ok := leading(g.values[renewal]); ok {
		l.Window = max(duration(seconds, time.Second), 0)
	} else if l.Window == 0 {
		l.Window = cmp.Or(periodOf(g.values[period]), windowOf(size, g.values[capacity], g.values[policy]))
	}
	next := call.Reading{Limit: l, Used: use, Reset: r.resetOf(cmp.Or(g.values[resetAfter], g.values[reset]))}
	if ms, ok := leading(g.values[resetMillis]); ok {
		next.Reset = duration(ms, time.Millisecond)
	}
	if size == 0 && hasLeft && !sized {
		r.addUnsized(l.Name, left, next.Reset)
		return
	}
	if l.Window == 0 && Steady(&l) {
		next.Window = refillWindow(&next, g.values[reset])
	}
	r.add(next)
}

// periodOf reads Naver's SECONDS and HOURS. Its ROUND, a subscription's term, has no set length.
func periodOf(word string) time.Duration {
	if word == "" {
		return 0
	}
	return limitNames[strings.TrimSuffix(strings.ToLower(word), "s")].Window
}

// windowOf finds the w= of the member that has the given size, in lists such as "100, 100;w=60, 5000;w=86400".
func windowOf(size float64, lists ...string) time.Duration {
	for _, list := range lists {
		if strings.IndexByte(list, ';') < 0 {
			continue
		}
		for member := range strings.SplitSeq(list, ",") {
			_, window, ok := strings.Cut(member, ";w=")
			if n, _ := leading(member); ok && n == size {
				w, _ := leading(window)
				return max(duration(w, time.Second), 0)
			}
		}
	}
	return 0
}

// resetOf reads a reset: Unix ms, Unix s or seconds from now by its size, a Go duration, or a date.
func (r *reader) resetOf(value string) time.Duration {
	if value == "" {
		return call.Unknown
	}
	switch n, ok := leading(value); {
	case ok && n >= 1e12:
		return r.until(time.UnixMilli(int64(n)))
	case ok && n >= 1e9:
		return r.until(time.UnixMilli(int64(n*1000 + 0.5)))
	case ok:
		return duration(n, time.Second)
	}
	if d, length := amount.LeadingSpan(value); length > 0 && length == len(value) {
		return d
	}
	for _, layout := range [...]string{time.RFC3339, "2006-01-02T15:04Z07:00", http.TimeFormat} {
		if t, err := time.Parse(layout, value); err == nil {
			return r.until(t)
		}
	}
	return call.Unknown
}

// resolveItems joins the items of RateLimit to those of RateLimit-Policy, which is optional, by name. Malformed fields
// are ignored, as the draft asks.
func (r *reader) resolveItems(g *group) {
	policies := items(g.values[policy])
	for _, state := range items(g.items) {
		name, named := state.Value.(string)
		if token, isToken := state.Value.(httpsfv.Token); isToken {
			name, named = string(token), true
		}
		left, ok := parameter(state, "r")
		if !ok || !named {
			continue
		}
		reset := time.Duration(call.Unknown)
		if t, ok := parameter(state, "t"); ok {
			reset = duration(t, time.Second)
		}
		hasPolicy := false
		for _, p := range policies {
			size, sized := parameter(p, "q")
			if !sized || p.Value != state.Value {
				continue
			}
			window, _ := parameter(p, "w")
			next := call.Reading{Used: max(size-left, 0), Reset: reset}
			next.Limit = call.Limit{Name: keep(name), Capacity: size, Window: max(duration(window, time.Second), 0)}
			if unit, ok := p.Params.Get("qu"); ok && unit != "requests" {
				next.Unit = call.InPoints
			}
			r.add(next)
			hasPolicy = true
		}
		if !hasPolicy {
			r.addUnsized(keep(name), left, reset)
		}
	}
}

func items(field string) (list []httpsfv.Item) {
	if strings.Contains(field, "%") { // no draft uses display strings
		return nil
	}
	members, _ := httpsfv.UnmarshalList([]string{field})
	for _, m := range members {
		if item, ok := m.(httpsfv.Item); ok && len(list) < maxReadings {
			list = append(list, item)
		}
	}
	return list
}

func parameter(item httpsfv.Item, name string) (float64, bool) {
	value, _ := item.Params.Get(name)
	n, ok := value.(int64)
	return float64(n), ok && n >= 0
}

// keep makes a name from a reply safe to show and to hold on to.
func keep(name string) string {
	return unique.Make(human.Clean(secret.Redact(name[:min(len(name), 40)]))).Value()
}
