package provider

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
)

// A Header is a logged value that says something about limits.
type Header struct {
	*Kind
	Value string
}

// A Kind is what a header's name means.
type Kind struct {
	Name  string // for display
	read  func(r *reader, k *Kind, value string)
	group string // headers of one group describe one limit together
	part  part
	limit call.Limit // as far as the name tells it

	Wait    bool     // its mere presence in a log, even empty, shows that waits are logged
	Profile *Profile // the provider that it implies
}

// IsSpan says whether a value of this kind is a wait or a reset, and so may have a unit of time.
func (k *Kind) IsSpan() bool {
	return k.Wait || k == bodyWait || k.part == reset || k.part == resetAfter
}

type part uint8

const (
	capacity part = iota
	remaining
	used
	reset
	resetAfter
	resetMillis
	label
	refill
	interval
	period  // the window, as a word
	renewal // and in seconds
	policy
	parts
)

var (
	cafe24Bucket = call.Limit{Name: "bucket", Algorithm: call.LeakyBucket}
	cafe24Calls  = call.Limit{Name: "calls", Capacity: 100, Window: 10 * time.Minute, Algorithm: call.SlidingWindow, Unit: call.InPercent}
	cafe24Time   = call.Limit{Name: "time", Capacity: 100, Window: 10 * time.Minute, Algorithm: call.SlidingWindow, Unit: call.InPercent}

	retryAfter = &Kind{Name: "Retry-After", read: (*reader).retryAfter, Wait: true}
	ownField   = &Kind{Name: "Retry-After", read: (*reader).retryAfterField, Wait: true}
	callLimit  = &Kind{Name: "X-Api-Call-Limit", read: (*reader).cafe24Bucket, limit: cafe24Bucket, Profile: Cafe24}
	bodyWait   = &Kind{Name: "retry delay", read: (*reader).ownWait}
)

// whole maps a squashed name (lower case, letters and digits, no leading x) to its kind.
var whole = map[string]*Kind{
	"retryafter":        retryAfter,
	"retryafterheader":  retryAfter,
	"retryafters":       retryAfter,
	"retryaftersec":     retryAfter,
	"retryaftersecs":    retryAfter,
	"retryafterseconds": {Name: "retryAfterSeconds", read: (*reader).ownWait},
	"retryafterms":      {Name: "retry-after-ms", read: (*reader).retryAfterMillis, Wait: true},
	"msretryafterms":    {Name: "x-ms-retry-after-ms", read: (*reader).retryAfterMillis},

	"apicalllimit":     callLimit,
	"calllimit":        callLimit,
	"cafe24callusage":  {Name: "X-Cafe24-Call-Usage", read: (*reader).collect, group: "calls", part: used, limit: cafe24Calls, Profile: Cafe24},
	"cafe24timeusage":  {Name: "X-Cafe24-Time-Usage", read: (*reader).collect, group: "time", part: used, limit: cafe24Time, Profile: Cafe24},
	"cafe24callremain": {Name: "X-Cafe24-Call-Remain", read: (*reader).remain, group: "calls", part: resetAfter, limit: cafe24Calls, Profile: Cafe24},
	"cafe24timeremain": {Name: "X-Cafe24-Time-Remain", read: (*reader).remain, group: "time", part: resetAfter, limit: cafe24Time, Profile: Cafe24},

	"shopifyshopapicalllimit": {Name: "X-Shopify-Shop-Api-Call-Limit", read: (*reader).pair,
		limit: call.Limit{Name: "bucket", Algorithm: call.LeakyBucket, Window: 20 * time.Second}},
	"maximumavailable":   {Name: "maximumAvailable", read: (*reader).collect, group: "cost", part: capacity, limit: shopifyCost},
	"currentlyavailable": {Name: "currentlyAvailable", read: (*reader).collect, group: "cost", part: remaining, limit: shopifyCost},
	"restorerate":        {Name: "restoreRate", read: (*reader).collect, group: "cost", part: refill, limit: shopifyCost},

	"ratelimitrequestsquota": {Name: "X-Rate-Limit-Requests-Quota", read: (*reader).collect, group: "bigcommerce", part: capacity},
	"ratelimitrequestsleft":  {Name: "X-Rate-Limit-Requests-Left", read: (*reader).collect, group: "bigcommerce", part: remaining},
	"ratelimittimewindowms":  {Name: "X-Rate-Limit-Time-Window-Ms", read: (*reader).collect, group: "bigcommerce", part: interval},
	"ratelimittimeresetms":   {Name: "X-Rate-Limit-Time-Reset-Ms", read: (*reader).collect, group: "bigcommerce", part: resetMillis},

	"ratelimit":               {Name: "RateLimit", read: (*reader).structured, group: "ratelimit"},
	"sforcelimitinfo":         {Name: "Sforce-Limit-Info", read: (*reader).pair, limit: call.Limit{Name: "daily", Window: 24 * time.Hour}},
	"appusage":                {Name: "X-App-Usage", read: (*reader).metaUsage},
	"businessusecaseusage":    {Name: "X-Business-Use-Case-Usage", read: (*reader).metaUsage},
	"adaccountusage":          {Name: "X-Ad-Account-Usage", read: (*reader).adAccountUsage},
	"envoyratelimited":        {Name: "x-envoy-ratelimited", read: (*reader).refusal},
	"striperatelimitedreason": {Name: "Stripe-Rate-Limited-Reason", read: (*reader).reason},
}

var shopifyCost = call.Limit{Name: "cost", Unit: call.InPoints}

// families are the prefixes of names like X-RateLimit-Remaining-Tokens: a part and maybe a limit's name follow, in
// either order.
var families = []struct{ prefix, display, name string }{
	{"ratelimit", "RateLimit", ""},
	{"anthropicratelimit", "anthropic-ratelimit", ""},
	{"hubspotratelimit", "X-HubSpot-RateLimit", "interval"},
	{"gncpgwratelimit", "GNCP-GW-RateLimit", "bucket"},
	{"gncpgwquota", "GNCP-GW-Quota", "quota"},
}

var partNames = []struct {
	name string
	part part
}{
	{"resetafter", resetAfter}, {"burstcapacity", capacity}, {"replenishrate", refill}, {"intervalmilliseconds", interval},
	{"remaining", remaining}, {"limit", capacity}, {"max", capacity}, {"used", used}, {"observed", used}, {"reset", reset},
	{"resource", label}, {"renewalperiod", renewal}, {"period", period}, {"policy", policy}, {"", capacity},
}

var limitNames = map[string]call.Limit{
	"":              {},
	"requests":      {Name: "requests", Algorithm: call.LeakyBucket},
	"tokens":        {Name: "tokens", Algorithm: call.LeakyBucket, Unit: call.InTokens},
	"inputtokens":   {Name: "input-tokens", Algorithm: call.LeakyBucket, Unit: call.InTokens},
	"outputtokens":  {Name: "output-tokens", Algorithm: call.LeakyBucket, Unit: call.InTokens},
	"projecttokens": {Name: "project-tokens", Algorithm: call.LeakyBucket, Unit: call.InTokens},
	"second":        {Name: "second", Window: time.Second},
	"minute":        {Name: "minute", Window: time.Minute},
	"hour":          {Name: "hour", Window: time.Hour},
	"day":           {Name: "day", Window: 24 * time.Hour},
	"daily":         {Name: "daily", Window: 24 * time.Hour},
	"month":         {Name: "month", Window: 30 * 24 * time.Hour},
	"year":          {Name: "year", Window: 365 * 24 * time.Hour},
}

// limitNamed reads a limit's name in a header: its unit, its period, or as at Cerebras and Mistral both.
func limitNamed(name string) (call.Limit, bool) {
	if l, ok := limitNames[name]; ok {
		return l, true
	}
	for _, period := range [...]string{"second", "minute", "hour", "day", "month"} {
		counted, ok := strings.CutSuffix(name, period)
		if counted == "req" {
			counted = "requests"
		}
		if l := limitNames[counted]; ok && l.Algorithm == call.LeakyBucket {
			return call.Limit{Name: nameFor(l.Name, period), Unit: l.Unit, Window: limitNames[period].Window}, true
		}
	}
	return call.Limit{}, false
}

// nameFor names a limit of requests or tokens. Most are by the minute, which goes unsaid.
func nameFor(counted, period string) string {
	if strings.HasPrefix(period, "min") {
		return counted
	}
	return keep(counted + "-per-" + period)
}

var azureRemainder = regexp.MustCompile(`^msratelimitremaining(subscription|tenant)(global|resource)?(reads|writes|deletes|requests)$`)

// KindOf returns what a squashed name (lower case, letters and digits only) means, or nil.
func KindOf(name string) *Kind {
	name, x := strings.CutPrefix(name, "x")
	if k := whole[name]; k != nil && (!x || name != "ratelimit") {
		return k
	}
	if endpoint, ok := strings.CutPrefix(name, "zendeskratelimit"); ok && endpoint != "" {
		return &Kind{Name: "zendesk-ratelimit-" + endpoint, read: (*reader).dictionary, group: name, limit: call.Limit{Name: endpoint}}
	}
	if m := azureRemainder.FindStringSubmatch(name); m != nil {
		which := strings.Join(slices.DeleteFunc(m[1:], func(word string) bool { return word == "" }), "-")
		return &Kind{Name: "x-ms-ratelimit-remaining-" + which, read: (*reader).collect, group: name, part: remaining, limit: call.Limit{Name: which}}
	}
	for _, f := range families {
		rest, ok := strings.CutPrefix(name, f.prefix)
		if !ok {
			continue
		}
		if x && f.prefix == "ratelimit" {
			f.prefix, f.display = "xratelimit", "X-RateLimit"
		}
		for _, p := range partNames {
			which, ok := strings.CutPrefix(rest, p.name)
			if !ok {
				which, ok = strings.CutSuffix(rest, p.name)
			}
			if limit, known := limitNamed(which); ok && known {
				display := strings.Trim(strings.ReplaceAll(f.display+"-"+p.name+"-"+limit.Name, "--", "-"), "-")
				if limit.Name == "" {
					limit.Name = f.name
				}
				return &Kind{Name: display, read: (*reader).collect, group: f.prefix + which, part: p.part, limit: limit}
			}
		}
	}
	return nil
}

// BodyKindOf is KindOf for a name in a reply's body, where a wait ranks below the header's.
func BodyKindOf(name string) *Kind {
	k := KindOf(name)
	if k == retryAfter || name == "retrydelay" {
		return bodyWait
	}
	return k
}

// FieldKindOf is KindOf for a field of the log's own, where a wait may have been formatted with its unit.
func FieldKindOf(name string) *Kind {
	if k := KindOf(name); k != retryAfter {
		return k
	}
	return ownField
}

// HeaderNames lists the squashed names of the limit headers, and the start of each family of them.
func HeaderNames() (names []string) {
	for name, k := range whole {
		if k.limit != shopifyCost { // those are fields of a body
			names = append(names, name)
		}
	}
	for _, f := range families {
		names = append(names, f.prefix)
	}
	return names
}
