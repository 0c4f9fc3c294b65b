package provider

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/parse/amount"
)

// reader gathers what one reply's headers say.
type reader struct {
	now      call.Instant // by the server's clock where that is known; 0 when there is no time at all
	readings []call.Reading
	first    int // where this reply's readings start
	groups   []group
	unsized  call.Reading    // of the spent limits that state no size, the last to reset; it has no name if there is none
	figures  [][parts]string // what a pattern's groups state without naming a limit

	waits   [3]time.Duration // the waits that the reply states, in order of priority
	dated   bool
	usedNow bool // a value was a moment, so what it says depends on when it is read
	refused bool
	cause   string
}

const (
	inMillis = iota
	inHeader
	inBody
)

func duration(n float64, unit time.Duration) time.Duration {
	if d, ok := amount.Of(n, unit); ok {
		return d
	}
	return call.Unknown
}

// until is the time left to t, which is 0 once it has passed.
func (r *reader) until(t time.Time) time.Duration {
	r.usedNow = true
	if r.now == 0 {
		return call.Unknown
	}
	return duration(max(t.Sub(r.now.Time()).Seconds(), 0), time.Second)
}

func (r *reader) wait(priority int, d time.Duration) { r.waits[priority] = max(r.waits[priority], d) }

// dateLayouts are the three of RFC 9110, and those that servers send in their place.
var dateLayouts = []string{http.TimeFormat, time.RFC850, time.ANSIC, "Mon, 2 Jan 2006 15:04:05 UTC", time.RFC1123Z, time.RFC3339}

func parseDate(value string) (time.Time, bool) {
	for i := 0; i < len(dateLayouts) && len(value) >= len("2026-12-25T00:00:00Z"); i++ {
		if t, err := time.Parse(dateLayouts[i], value); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// retryAfter reads seconds and dates, of which clients join several with commas.
func (r *reader) retryAfter(_ *Kind, value string) {
	if d, ok := amount.Span(value, 0); ok { // HTTP has no units here, but a client that prints the header may add one
		r.wait(inHeader, d)
		return
	}
	for value != "" {
		one, rest, _ := strings.Cut(value, ",")
		if day := strings.TrimSpace(one); day >= "A" && !strings.Contains(day, " ") { // that comma is a date's own
			date, after, _ := strings.Cut(rest, ",")
			one, rest = value[:min(len(one)+1+len(date), len(value))], after
		}
		one, value = strings.TrimSpace(one), rest
		if n, ok := amount.Plain(one); ok {
			r.wait(inHeader, duration(n, time.Second))
		} else if t, ok := parseDate(one); ok {
			r.wait(inHeader, r.until(t))
			r.dated = true
		} else if one >= "A" {
			return // a date of no known form, whose year is no wait
		}
	}
}

func (r *reader) retryAfterField(k *Kind, value string) {
	if d, ok := amount.Span(value, time.Second); ok {
		r.wait(inHeader, d)
	} else {
		r.retryAfter(k, value)
	}
}

func (r *reader) retryAfterMillis(_ *Kind, value string) {
	if d, ok := amount.Span(value, time.Millisecond); ok {
		r.wait(inMillis, d)
	} else if n, ok := leading(value); ok {
		r.wait(inMillis, duration(n, time.Millisecond))
	}
}

func (r *reader) ownWait(_ *Kind, value string) {
	if d, ok := amount.Span(value, time.Second); ok {
		r.wait(inBody, d)
	}
}

var waitUntil = regexp.MustCompile(`[Rr]etry after (\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d(?:\.\d+)?)(?:Z| UTC)`)

// datedWait reads a message that gives the moment to retry, as Let's Encrypt's and Gmail's do.
func (r *reader) datedWait(text string) {
	if !strings.Contains(text, "y after 2") {
		return
	}
	if m := waitUntil.FindStringSubmatch(text[:min(len(text), maxText)]); m != nil {
		if t, ok := parseDate(m[1] + "T" + m[2] + "Z"); ok {
			r.wait(inBody, r.until(t))
		}
	}
}

// remain reads Cafe24's Remain headers, which are seconds until calls resume, not calls left.
func (r *reader) remain(k *Kind, value string) {
	r.ownWait(k, value)
	r.collect(k, value)
}

func (r *reader) refusal(*Kind, string) { r.refused = true }

func (r *reader) reason(_ *Kind, value string) { r.cause = value }

// pair reads "used/capacity", after a "name=" and before a ";" or "," if there is one.
func (r *reader) pair(k *Kind, value string) {
	before, after, _ := strings.Cut(value, "/")
	use, ok := amount.Plain(before)
	size, sized := amount.Plain(after)
	if !ok || !sized {
		use, ok = amount.Plain(strings.TrimSpace(before[strings.IndexByte(before, '=')+1:]))
		size, sized = amount.Plain(strings.TrimSpace(after[:strings.IndexAny(after+";", ";,")]))
	}
	if ok && sized {
		l := k.limit
		l.Capacity = size
		r.add(call.Reading{Limit: l, Used: use, Reset: call.Unknown})
	}
}

func (r *reader) cafe24Bucket(k *Kind, value string) {
	n := len(r.readings)
	r.pair(k, value)
	if len(r.readings) > n {
		r.readings[n].Window = duration(r.readings[n].Capacity/2, time.Second)
	}
}

var metaFigure = regexp.MustCompile(`(call_count|total_time|total_cputime|estimated_time_to_regain_access)\\?"\s*:\s*([\d.]+)`)

func (r *reader) metaUsage(_ *Kind, value string) {
	for _, m := range metaFigure.FindAllStringSubmatch(value, 32) {
		switch n, ok := amount.Plain(m[2]); {
		case !ok:
		case m[1][0] != 'e':
			l := call.Limit{Name: keep(m[1]), Capacity: 100, Window: time.Hour, Algorithm: call.SlidingWindow, Unit: call.InPercent}
			r.add(call.Reading{Limit: l, Used: n, Reset: call.Unknown})
		case n > 0:
			r.wait(inBody, duration(n, time.Minute))
		}
	}
}

var adAccountFigure = regexp.MustCompile(`(acc_id_util_pct|reset_time_duration)\\?["']\s*:\s*([\d.]+)`)

func (r *reader) adAccountUsage(_ *Kind, value string) {
	next := call.Reading{Limit: call.Limit{Name: "ad-account", Unit: call.InPercent}, Reset: call.Unknown}
	for _, m := range adAccountFigure.FindAllStringSubmatch(value, 2) {
		switch n, ok := amount.Plain(m[2]); {
		case ok && m[1] == "acc_id_util_pct":
			next.Used, next.Capacity = n, 100
		case ok && n > 0:
			next.Reset = duration(n, time.Second)
		}
	}
	r.add(next)
}

// addUnsized notes a limit that states what remains and not of how much. That shows no use, until it is nothing.
func (r *reader) addUnsized(name string, left float64, reset time.Duration) {
	if left == 0 && (r.unsized.Name == "" || reset > r.unsized.Reset) {
		r.unsized = call.Reading{Limit: call.Limit{Name: cmp.Or(name, "requests")}, Reset: reset}
	}
}

// maxReadings caps the limits of one reply.
const maxReadings = 16

// add keeps a reading, unless it has no capacity or restates another.
func (r *reader) add(next call.Reading) {
	if !(next.Capacity > 0) || len(r.readings)-r.first >= maxReadings {
		return
	}
	for i := r.first; i < len(r.readings); i++ {
		old := &r.readings[i]
		same := old.Capacity == next.Capacity && old.Used == next.Used
		if old.Name == next.Name || same && (old.Name == "" || next.Name == "") {
			if !same && old.Used*next.Capacity < next.Used*old.Capacity {
				*old = next
			}
			old.Name, old.Window, old.Reset = max(old.Name, next.Name), max(old.Window, next.Window), max(old.Reset, next.Reset)
			return
		}
	}
	r.readings = append(r.readings, next)
}
