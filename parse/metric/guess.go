package metric

import (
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
	foreign = setOf("bytes cpu cfs memory disk storage object objects exit workqueue scrapes probes smtp sip ftp")
	// Counts that are not one to a call, and durations that are only a part of one.
	partial = setOf("size tokens cost spend items rows active inflight flight pending retry retries " +
		"wait waiting limiter queue backoff sleep connect dns tls handshake ttfb")
	// What makes "…_requests_total" something else.
	otherRequests = setOf("active inflight flight pending retry retried probe scrape smtp sip ftp")
	notCounts     = setOf("bucket sum created max min avg gsum gcount info")
)

const guessed = "its name"

// guess reads a meaning from a family's name, or returns nil.
func guess(name, declared string) *meaning {
	w := wordsOf(name)
	if len(w) == 0 {
		return nil
	}
	last, stem := w[len(w)-1], w.without(timeWords, unitWords, filler)
	// In storage_api_requests_total, storage is only the API's name.
	ofCalls := len(stem) > 0 && callWords[stem[len(stem)-1]] && !w.has(otherRequests)
	wholeCalls := ofCalls || !w.has(partial) && !w.has(foreign)
	switch {
	case w.holds("retry_after") || w.holds("retryafter"):
		if last == "bucket" {
			return w.meaning(waits)
		}
	case declared == "gauge":
		return w.guessGauge()
	case last == "sum" || w.holds("seconds_total"):
		if wholeCalls && (w.has(callWords) || w.has(timeWords)) && w.has(unitWords) && !w.has(limitWords) {
			return w.meaning(duration)
		}
	case declared == "" && last != "count" && last != "bucket" && !w.countsRefusals() && w.guessGauge() != nil &&
		(last != "total" || !ofCalls || w.has(gaugeRoles[remainingRole].words)):
		return w.guessGauge()
	case wholeCalls && !notCounts[last] && (last == "total" || last == "count" || pluralCalls[last] || declared == "counter"):
		return w.guessCalls(last == "count" && declared != "counter")
	}
	return nil
}

func (w words) guessCalls(histogram bool) *meaning {
	s := w.meaning(calls)
	switch {
	case histogram:
		s.rank = rankHistogram
	case w.countsRefusals():
		s.rank, s.outcome = rankRefusals, outcomeOf(429)
	case w.has(errorWords):
		s.rank = rankErrors
	}
	return s
}

func (w words) countsRefusals() bool {
	if w.has(timeWords) || w.has(unitWords) || w.holds("cache") || w.holds("total_hits") {
		return false
	}
	return w.has(refusalWords) || w.holds("rate_limited") || w.holds("over_limit") || w.holds("too_many_requests") ||
		(w.holds("rate_limit") || w.holds("ratelimit")) && w.has(overWords)
}

var (
	overWords    = setOf("exceeded hits hit errors rejected rejections")
	subjectNoise = setOf("retry after retryafter limited too many")
)

func (w words) meaning(k kind) *meaning {
	subject := w.without(callWords, errorWords, refusalWords, timeWords, unitWords, filler, limitWords, overWords, subjectNoise)
	s := &meaning{kind: k, origin: guessed, labels: usualLabels, scale: 1, rank: rankCounter}
	s.direction = w.direction()
	s.server = s.direction == inboundCalls
	s.subject, s.owner = strings.Join(subject, "_"), strings.Join(subject.without(inbound, outbound), "_")
	switch {
	case w.holds("milliseconds") || w.holds("millis") || w.holds("ms"):
		s.scale = 1e-3
	case w.holds("microseconds"):
		s.scale = 1e-6
	}
	return s
}
