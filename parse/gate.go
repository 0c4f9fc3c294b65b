package parse

import (
	"cmp"
	"strings"
	"unique"

	"ratetop/model/call"
	"ratetop/parse/names"
	"ratetop/parse/record"
)

// gateOf returns what a line says that a gateway's limits did, or nil.
func (b *builder) gateOf(r *record.Record) *call.Gate {
	var g call.Gate
	zone := r.Get(record.Zone)
	ofRequests := readNginxStatus(&g, r.Get(record.LimitReq), "limit_req", zone)
	ofConnections := readNginxStatus(&g, r.Get(record.LimitConn), "limit_conn", zone)
	ofEnvoy := readEnvoyFlags(&g, r.Get(record.EnvoyFlags))
	if !ofRequests && !ofConnections && !ofEnvoy {
		return nil
	}
	return b.gates.shared(g)
}

// readNginxStatus reads a value of $limit_req_status or $limit_conn_status, and reports whether it is one.
func readNginxStatus(g *call.Gate, status, module, zone string) bool {
	name := module
	if zone != "" && status != "" {
		name += ":" + names.Tidy(zone)
	}
	switch status {
	case "REJECTED":
		g.RefusedBy = name
	case "REJECTED_DRY_RUN":
		g.WouldRefuse = name
	case "DELAYED":
		g.DelayedBy = name
	case "PASSED", "DELAYED_DRY_RUN":
	default:
		return false
	}
	return true
}

// readEnvoyFlags reads %RESPONSE_FLAGS% or its long form, and reports whether a flag tells a refusal from a failure.
func readEnvoyFlags(g *call.Gate, flags string) (told bool) {
	for flag := range strings.SplitSeq(flags, ",") {
		switch flag {
		case "RL", "RateLimited":
			g.RefusedBy = "envoy"
		case "UO", "UpstreamOverflow": // a cluster's cap on connections or requests
			g.RefusedBy = cmp.Or(g.RefusedBy, "envoy:circuit_breaker")
		case "RLSE", "RateLimitServiceError", "UH", "NoHealthyUpstream", "UF", "UpstreamConnectionFailure",
			"UC", "UpstreamConnectionTermination", "UR", "UpstreamRemoteReset":
		default:
			continue
		}
		told = true
	}
	return told
}

// gates lets the calls that a gateway treated alike share one Gate, which nobody may change.
type gates map[call.Gate]*call.Gate

const maxGates = 1024

func (all *gates) shared(g call.Gate) *call.Gate {
	if found := (*all)[g]; found != nil {
		return found
	}
	if *all == nil || len(*all) == maxGates {
		*all = gates{}
	}
	kept := new(g)
	(*all)[g] = kept
	return kept
}

// A routing is what HAProxy did with a request.
type routing uint8

const (
	notHAProxy routing = iota
	forwarded
	denied // by a deny or a tarpit rule
)

// routingOf reads a termination state. PR with a 400 or a 500 is a request that could not be parsed or rewritten.
func routingOf(state string, status call.Status) routing {
	switch {
	case strings.HasPrefix(state, "PT"), strings.HasPrefix(state, "PR") && (status == 403 || status == 429 || status == 503):
		return denied
	case strings.HasPrefix(state, "P"), strings.HasPrefix(state, "L"):
		return notHAProxy
	}
	return forwarded
}

var refusedByHAProxy = &call.Gate{RefusedBy: "haproxy"}

// maxForwarded caps the callers and endpoints that denials remembers.
const maxForwarded = 100_000

// denials tells HAProxy's rate limits from its access rules, which it logs alike. An access rule always denies a
// client or a path, and a rate limit denies what it has let through before.
type denials struct {
	forwarded map[route]bool // a route with no caller stands for any caller
	refused   map[unique.Handle[call.Caller]]bool
}

type route struct {
	caller   unique.Handle[call.Caller]
	endpoint unique.Handle[string]
}

// judge makes a throttle of a denial that is a rate limit's.
func (d *denials) judge(c *call.Call, r routing) {
	if d.forwarded == nil || len(d.forwarded)+len(d.refused) >= maxForwarded {
		d.forwarded, d.refused = map[route]bool{}, map[unique.Handle[call.Caller]]bool{}
	}
	own, anyones := route{c.Caller, c.Endpoint}, route{endpoint: c.Endpoint}
	switch {
	case r == forwarded:
		if !d.forwarded[own] {
			d.forwarded[own], d.forwarded[anyones] = true, true
		}
		delete(d.refused, c.Caller)
	case c.Class == call.Throttled, d.forwarded[own], d.refused[c.Caller] && d.forwarded[anyones]:
		c.Class, c.Gate = call.Throttled, refusedByHAProxy
		d.refused[c.Caller] = true
	}
}
