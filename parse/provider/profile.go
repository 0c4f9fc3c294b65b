// Package provider knows how APIs signal their limits: their hosts, headers and the replies that are throttles.
package provider

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
)

// A Profile is all that is known of one provider.
type Profile struct {
	call.Provider
	Hosts   []string   // globs; in place of a star, {key} marks the part that names the key
	Paths   []string   // prefixes; with none, any path
	Scope   call.Scope // of the limits that its headers state
	Markers []Marker

	LLM        bool // all that it serves is models
	ModelPaths bool // some of its paths name a model
}

// A Marker gives a reply a class that its status alone would not.
type Marker struct {
	Status call.Status // 0 for any status from 400 up
	Text   string      // lower case, looked for in the body or message; with none, the status is enough
	Code   string      // the value of the body's "code"
	Cause  string
	Benign bool // the reply is no throttle, although its status says so
	// Overloaded says that the server had no capacity, which is no throttle either.
	Overloaded bool
	// Distinct says that no other provider's replies would match, so the marker also holds where the host is not logged.
	Distinct bool
}

func says(cause string, texts ...string) (list []Marker) {
	for _, text := range texts {
		list = append(list, Marker{Text: text, Cause: cause, Distinct: true})
	}
	return list
}

func codes(list string) (markers []Marker) {
	for code := range strings.FieldsSeq(list) {
		markers = append(markers, Marker{Code: code})
	}
	return markers
}

var cafe24Hosts = []string{"{key}.cafe24api.com"}

// Cafe24 is the Admin API's profile, which X-Api-Call-Limit implies on any host.
var Cafe24 = &Profile{
	Provider: call.Provider{Name: "cafe24", OneKey: true, Abnormal: 10, Limits: []call.Limit{
		{Name: "bucket", Capacity: 40, Window: 20 * time.Second, Algorithm: call.LeakyBucket},
		{Name: "calls", Capacity: 3000, Window: 10 * time.Minute, Algorithm: call.SlidingWindow},
		{Name: "time", Capacity: 600, Window: 10 * time.Minute, Algorithm: call.SlidingWindow, Unit: call.InSeconds},
	}},
	Hosts: cafe24Hosts,
}

// cafe24Front has no limits of its own: without Basic auth they are lower, and unpublished.
var cafe24Front = &Profile{Provider: call.Provider{
	Name: "cafe24-front", OneKey: true, Advice: "Front API calls without Basic auth have lower limits: send it if you do not.",
}}

// builtIn is searched in order.
var builtIn = []*Profile{
	{
		Provider: call.Provider{Name: "cafe24-dcollection", Apart: true, Limits: []call.Limit{
			{Name: "calls", Capacity: 40, Window: time.Minute, Algorithm: call.SlidingWindow, Scope: call.PerAddress},
		}},
		Hosts: []string{"dcollection-api.cafe24.com"},
	},
	Cafe24,
	cafe24Front,
	{Provider: named("cafe24-analytics"), Hosts: []string{"ca-api.cafe24data.com"}, Scope: call.PerEndpoint},
	{Provider: named("github"), Hosts: []string{"api.github.com"}, Scope: call.PerResource,
		Markers: says("secondary", "secondary rate limit", "secondary-rate-limit", "abuse detection")},
	{Provider: named("shopify"), Hosts: []string{"{key}.myshopify.com"},
		Markers: []Marker{{Status: 200, Code: "THROTTLED", Distinct: true}}},
	{Provider: named("openai"), LLM: true, Hosts: []string{"api.openai.com"}, Markers: append(says("billing", "insufficient_quota"),
		Marker{Status: 200, Text: "insufficient_quota", Cause: "billing", Distinct: true}, // a stream that ends with an error
		Marker{Status: 200, Text: "rate_limit_exceeded", Distinct: true})},
	{Provider: named("azure-openai"), LLM: true, Hosts: []string{"*.openai.azure.com"}, Markers: says("", "out of call volume quota", "token quota is exceeded")},
	{Provider: named("groq"), LLM: true, Hosts: []string{"api.groq.com"}},
	{Provider: named("cerebras"), LLM: true, Hosts: []string{"api.cerebras.ai"}},
	{Provider: named("mistral"), LLM: true, Hosts: []string{"api.mistral.ai"}},
	{Provider: named("anthropic"), LLM: true, Hosts: []string{"api.anthropic.com"}, Markers: []Marker{
		{Status: 200, Text: "overloaded_error", Overloaded: true, Distinct: true}, // a stream that ends with an error
		{Status: 200, Text: "rate_limit_error", Distinct: true},
	}},
	{Provider: named("openrouter"), LLM: true, Hosts: []string{"openrouter.ai"}},
	{Provider: named("google"), ModelPaths: true, Hosts: []string{"*.googleapis.com"},
		Markers: says("", "ratelimitexceeded", "dailylimitexceeded", "resource_exhausted", `"quotaexceeded`)},
	{Provider: named("aws"), ModelPaths: true, Hosts: []string{"*.amazonaws.com"}, Markers: append(
		says("", "throttlingexception", "throttledexception", "provisionedthroughputexceeded", "requestlimitexceeded", "slowdown",
			"requestthrottled", "bandwidthlimitexceeded", "toomanyrequestsexception", "rate exceeded", ">throttling<"),
		Marker{Text: "throttling"}, Marker{Status: 503, Text: "slow down", Distinct: true})},
	{Provider: named("stripe"), Hosts: []string{"api.stripe.com"},
		Markers: []Marker{{Status: 429, Text: "lock_timeout", Benign: true, Distinct: true}}},
	{Provider: named("slack"), Hosts: []string{"slack.com", "*.slack.com"}, Scope: call.PerEndpoint},
	{Provider: named("discord"), Hosts: []string{"discord.com", "discordapp.com"}, Scope: call.PerEndpoint},
	{Provider: named("telegram"), Hosts: []string{"api.telegram.org"}},
	{Provider: named("x"), Hosts: []string{"api.twitter.com", "api.x.com"}, Scope: call.PerEndpoint, Markers: []Marker{{Status: 420}}},
	{Provider: named("reddit"), Hosts: []string{"oauth.reddit.com"}},
	{Provider: named("gitlab"), Hosts: []string{"gitlab.com"}},
	{Provider: named("docker-hub"), Hosts: []string{"registry-1.docker.io"}},
	{Provider: named("atlassian"), Hosts: []string{"*.atlassian.net"}, Scope: call.PerEndpoint},
	{Provider: named("zendesk"), Hosts: []string{"*.zendesk.com"}},
	{Provider: named("hubspot"), Hosts: []string{"api.hubapi.com"}},
	{Provider: named("salesforce"), Hosts: []string{"*.salesforce.com"}, Markers: says("", "request_limit_exceeded")},
	{Provider: named("meta"), Hosts: []string{"graph.facebook.com", "graph.instagram.com"}, Markers: append(
		says("", "request limit reached"), codes("4 17 32 613 80000 80001 80002 80003 80004 80005 80006 80008 80009 80014")...)},
	{Provider: named("azure"), Hosts: []string{"management.azure.com"},
		Markers: []Marker{{Status: 429, Text: "retryableerrorduetoanotheroperation", Benign: true, Distinct: true}}},
	{Provider: named("bigcommerce"), Hosts: []string{"api.bigcommerce.com"}},
	{Provider: named("okta"), Hosts: []string{"*.okta.com"}, Scope: call.PerEndpoint},
	{Provider: named("cloudflare"), Hosts: []string{"api.cloudflare.com"}},
	{Provider: named("binance"), Hosts: []string{"api*.binance.com", "fapi.binance.com"}, Scope: call.PerAddress,
		Markers: []Marker{{Status: 418, Cause: "ban"}}},
	{Provider: named("kakao"), Hosts: []string{"*.kakao.com"},
		Markers: append(says("", "api limit has been exceeded"), Marker{Code: "-10"}, Marker{Code: "-11", Cause: "billing"})},
	{Provider: named("toss"), Hosts: []string{"api.tosspayments.com"}, Markers: says("", "forbidden_consecutive_request")},
	{Provider: named("naver-commerce"), Hosts: []string{"api.commerce.naver.com"}, Scope: call.PerEndpoint,
		Markers: append(says("bucket", "gw.rate_limit"), says("quota", "gw.quota_limit")...)},
	{Provider: named("naver"), Hosts: []string{"openapi.naver.com"}},
	{Provider: named("coupang"), Hosts: []string{"api-gateway.coupang.com"}},
	{Provider: named("upbit"), Hosts: []string{"api.upbit.com"}, Markers: []Marker{{Status: 418, Cause: "ban"}}},
	{Provider: named("bizppurio"), Hosts: []string{"api.bizppurio.com"}},
}

// anyProvider holds the words that any API may use for a throttle that is no 429.
var anyProvider = says("", "rate limit exceeded", "rate limit reached", "rate_limit_exceeded", "too many requests")

func named(name string) call.Provider { return call.Provider{Name: name} }

// A Set is the built-in profiles, after the user's own.
type Set struct {
	profiles []*Profile
	prefixes []string // of paths, longest first
	distinct []Marker
	keyed    []string // the hosts that have a keyMark
}

// NewSet returns the built-in profiles with own ones in front.
func NewSet(own []*Profile) *Set {
	s := &Set{profiles: slices.Concat(own, builtIn)}
	s.prefixes = append(slices.Clone(cafe24Private), cafe24API)
	for _, p := range s.profiles {
		s.prefixes = append(s.prefixes, p.Paths...)
		for _, host := range p.Hosts {
			if strings.Contains(host, keyMark) {
				s.keyed = append(s.keyed, host)
			}
		}
		for _, m := range p.Markers {
			if m.Distinct {
				s.distinct = append(s.distinct, m)
			}
		}
	}
	s.distinct = append(s.distinct, anyProvider...)
	slices.SortStableFunc(s.prefixes, func(a, b string) int { return len(b) - len(a) })
	return s
}

// Names lists the profiles.
func (s *Set) Names() []string {
	names := make([]string, len(s.profiles))
	for i, p := range s.profiles {
		names[i] = p.Name
	}
	return names
}

// Named returns a profile, or nil.
func (s *Set) Named(name string) *Profile {
	if i := slices.IndexFunc(s.profiles, func(p *Profile) bool { return p.Name == name }); i >= 0 {
		return s.profiles[i]
	}
	return nil
}

// For returns the profile of a call, or nil. host is in lower case.
func (s *Set) For(host, urlPath string, basicAuth bool) *Profile {
	bare, _, _ := strings.Cut(host, ":")
	under := func(prefix string) bool { return strings.HasPrefix(urlPath, prefix) }
	for _, p := range s.profiles {
		if !slices.ContainsFunc(p.Hosts, func(glob string) bool {
			return hostMatches(glob, bare) || bare != host && strings.Contains(glob, ":") && hostMatches(glob, host)
		}) {
			continue
		}
		if len(p.Paths) > 0 && !slices.ContainsFunc(p.Paths, under) {
			continue
		}
		if p == Cafe24 && !basicAuth && under(cafe24API) && !slices.ContainsFunc(cafe24Private, under) {
			return cafe24Front
		}
		return p
	}
	return nil
}

// The rest of Cafe24's API is its Front API.
const cafe24API = "/api/v2/"

var cafe24Private = []string{cafe24API + "admin", cafe24API + "oauth"}

// PrefixOf numbers the longest prefix of a path that For goes by, or returns 0. On one host, paths with the same number
// have the same profile.
func (s *Set) PrefixOf(urlPath string) int {
	for i, prefix := range s.prefixes {
		if n := len(prefix); len(urlPath) >= n && urlPath[n-1] == prefix[n-1] && urlPath[:n] == prefix {
			return i + 1
		}
	}
	return 0
}

// keyMark stands for the part of a host that names a key. The built-in profiles use it for shops alone. Elsewhere that
// part is the company's name, and acme.zendesk.com and acme.okta.com would both be shown as acme.
const keyMark = "{key}"

// KeyIn returns the key that a host names, such as moonshop for moonshop.cafe24api.com, or "". host is in lower case.
func (s *Set) KeyIn(host string) string {
	bare, _, _ := strings.Cut(host, ":")
	for _, pattern := range s.keyed {
		if key := cmp.Or(keyIn(pattern, bare), keyIn(pattern, host)); key != "" {
			return key
		}
	}
	return ""
}

func keyIn(pattern, host string) string {
	prefix, suffix, _ := strings.Cut(pattern, keyMark)
	rest, hasPrefix := strings.CutPrefix(host, prefix)
	key, hasSuffix := strings.CutSuffix(rest, suffix)
	if !hasPrefix || !hasSuffix {
		return ""
	}
	return key
}

func hostMatches(glob, host string) bool {
	if strings.Contains(glob, keyMark) {
		return keyIn(glob, host) != ""
	}
	if suffix, ok := strings.CutPrefix(glob, "*"); ok && !strings.Contains(suffix, "*") {
		return strings.HasSuffix(host, suffix)
	}
	if !strings.ContainsAny(glob, `*?[\`) {
		return glob == host
	}
	ok, _ := path.Match(glob, host)
	return ok
}
