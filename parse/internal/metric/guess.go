package metric

import (
	"cmp"
	"slices"
	"strings"
)

type wordSet map[string]bool

func setOf(list string) wordSet {
	set := wordSet{}
	for w := range strings.FieldsSeq(list) {
		set[w] = true
	}
	return set
}

// words is a family's name, cut at underscores.
type words []string

func wordsOf(name string) words {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '_' || r == ':' })
}

func (w words) has(set wordSet) bool {
	return slices.ContainsFunc(w, func(s string) bool { return set[s] })
}

func (w words) holds(phrase string) bool {
	return strings.Contains("_"+strings.Join(w, "_")+"_", "_"+phrase+"_")
}

func (w words) without(sets ...wordSet) words {
	return slices.DeleteFunc(slices.Clone(w), func(s string) bool {
		return slices.ContainsFunc(sets, func(set wordSet) bool { return set[s] })
	})
}

var (
	callWords    = setOf("request requests req reqs rq response responses call calls hits http https api grpc rpc handled")
	pluralCalls  = setOf("requests reqs responses calls hits")
	errorWords   = setOf("error errors failure failures failed")
	refusalWords = setOf("throttled throttles ratelimited 429 429s")
	inbound      = setOf("server incoming inbound")
	outbound     = setOf("client outgoing outbound upstream external")
	timeWords    = setOf("duration durations latency latencies time elapsed")
	unitWords    = setOf("seconds second secs milliseconds millis ms microseconds")
	filler       = setOf("total count counter sum bucket by per status code codes histogram summary metric of completed")

	// Things that have a status, a quota or a throttle without being calls.
	foreign = setOf("bytes size cpu cfs memory disk storage object objects exit smtp sip ftp probe scrape workqueue")
	// Counts that are not one to a call, and durations that are only a part of one.
	partial = setOf("retry retries active inflight flight pending tokens cost spend items rows " +
		"wait waiting limiter queue backoff sleep connect dns tls handshake ttfb")
	notCounts = setOf("bucket sum created max min avg gsum gcount info")

	limitWords = setOf("rate ratelimit ratelimits ratelimiter limiter limit limits quota bucket leaky x")
	// The order settles names with several: "rate_limit_time_left" is a reset, and "limit_remaining" no capacity.
	gaugeRoles = []struct {
		kind  kind
		words wordSet
	}{
		{reset, setOf("reset resets")},
		{window, setOf("window period")},
		{remaining, setOf("remaining left available")},
		{used, setOf("used usage use current consumed level fill utilization utilisation")},
		{capacity, setOf("limit ratelimit max maximum capacity total quota size allowed")},
	}
	gaugeFiller = setOf("ratio percent percentage pct timestamp epoch unix at after in until gauge")
)

const guessed = "its name"

// guess reads a shape from a family's name, or returns nil.
func guess(name, declared string) *shape {
	w := wordsOf(name)
	if len(w) == 0 || w.without(setSize).has(foreign) {
		return nil
	}
	last := w[len(w)-1]
	switch {
	case w.holds("retry_after") || w.holds("retryafter"):
		if last != "bucket" {
			return nil
		}
		return w.shape(waits)
	case last == "sum" || w.holds("seconds_total"):
		if declared == "gauge" {
			return w.guessGauge()
		}
		if w.has(callWords) && w.has(unitWords) && !w.has(partial) && !w.has(foreign) && !w.has(limitWords) {
			return w.shape(duration)
		}
		return nil
	case declared == "gauge":
		return w.guessGauge()
	case w.countsRefusals() && (last == "total" || declared == "counter"):
		s := w.shape(calls)
		s.rank, s.outcome = rankRefusals, outcomeOf(429)
		return s
	case declared == "" && !w.holds("requests_total") || declared == "" && w.has(gaugeRoles[2].words):
		if s := w.guessGauge(); s != nil && last != "count" && last != "bucket" {
			return s
		}
	}
	counts := last == "total" || last == "count" || pluralCalls[last] || declared == "counter"
	if !counts || notCounts[last] || w.has(partial) || w.has(foreign) {
		return nil
	}
	s := w.shape(calls)
	switch {
	case w.has(errorWords):
		s.rank = rankErrors
	case last == "count" && declared != "counter":
		s.rank = rankHistogram
	}
	return s
}

var setSize = setOf("size") // a bucket has one too

func (w words) countsRefusals() bool {
	return w.has(refusalWords) || w.holds("rate_limited") || w.holds("too_many_requests") ||
		(w.holds("rate_limit") || w.holds("ratelimit")) && w.has(overWords)
}

var (
	overWords    = setOf("exceeded hits hit errors rejected rejections")
	subjectNoise = setOf("retry after retryafter limited too many")
)

func (w words) shape(k kind) *shape {
	subject := w.without(callWords, errorWords, refusalWords, timeWords, unitWords, filler, limitWords, overWords, subjectNoise)
	s := &shape{kind: k, origin: guessed, labels: usualLabels, scale: 1, rank: rankCounter}
	s.server = w.has(inbound) && !w.has(outbound)
	s.subject, s.owner = strings.Join(subject, "_"), strings.Join(subject.without(inbound, outbound), "_")
	switch {
	case w.holds("milliseconds") || w.holds("millis") || w.holds("ms"):
		s.scale = 1e-3
	case w.holds("microseconds"):
		s.scale = 1e-6
	}
	return s
}

// limitMark returns where the name begins to speak of a rate limit, or -1.
func (w words) limitMark() int {
	for i, word := range w {
		next := words(w[i+1 : min(i+2, len(w))])
		switch word {
		case "ratelimit", "ratelimits", "ratelimiter", "quota", "bucket":
			return i
		case "rate":
			if next.has(limitWords) || next.has(gaugeRoles[0].words) || next.holds("remaining") || next.holds("used") {
				return i
			}
		case "call", "calls", "request", "requests":
			if next.holds("limit") || next.holds("remaining") {
				return i
			}
		}
	}
	return -1
}

func (w words) guessGauge() *shape {
	mark := w.limitMark()
	if mark < 0 {
		return nil
	}
	before, rest := w[:mark], w[mark:]
	if slices.Contains(before, "remaining") { // remaining_quota
		rest = append(words{"remaining"}, rest...)
		before = before.without(gaugeRoles[2].words)
	}
	s := before.shape(ignored)
	s.scale = w.shape(ignored).scale
	for _, role := range slices.Backward(gaugeRoles) {
		if rest.has(role.words) {
			s.kind = role.kind
		}
	}
	switch {
	case s.kind == ignored:
		return nil
	case rest.holds("time_left"):
		s.kind, rest = reset, rest.without(timeWords)
	case s.kind == reset:
		rest = rest.without(timeWords)
	case s.kind == remaining && (rest.holds("ratio") || rest.holds("percent")):
		return nil
	case rest.holds("ratio"):
		s.kind, s.scale = percent, 100
	case rest.holds("percent") || rest.holds("percentage") || rest.holds("pct"):
		s.kind = percent
	}
	s.limit = limitName(before, rest)
	return s
}

// limitName names the limit that a gauge is about, as Cafe24's profile does where it can.
func limitName(before, rest words) string {
	own := rest.without(limitWords, callWords, unitWords, filler, gaugeFiller)
	for _, role := range gaugeRoles {
		own = own.without(role.words)
	}
	switch {
	case rest.holds("bucket"), rest.holds("call_limit"):
		return "bucket"
	case own.has(timeWords), before.has(timeWords):
		return "time"
	case len(own) == 0 && (rest.holds("quota") || rest.holds("calls")):
		return "calls"
	}
	return cmp.Or(strings.Join(own, "-"), "requests")
}
