// Package rule holds the rules, one to a file. Each sees the facts of the calls that it asks for, notes what it needs
// in a type of its own, and judges each episode by itself.
package rule

import (
	"math/bits"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// all lists every rule, of which a Set holds 32 at most. A key's findings are told in this order: causes, then effects, then hygiene.
func all(opts *Options, g *gateway) []checker {
	throttled := throttled()
	overload := overloadAs429(throttled)
	return []checker{
		outage(), overload,
		cronPileup(), burst(), hiddenConsumer(), earlyRetry(), noBackoff(), noJitter(), endlessRetry(), keySwap(),
		sharedKey(g), sharedAcrossEnvs(),
		throttled, throttledThinly(throttled, overload), nearLimit(), gatewayDenied(), dryRun(), authFailure(), futileRetry(),
		unsafeWriteRetry(), duplicateRequest(), waitExceedsTimeout(opts), secretInLog(), clockSkew(), batchable(), missingRetryAfter(),
	}
}

// A Rule describes one kind of finding.
type Rule struct {
	Name string
	Doc  string // when it fires
}

// List describes every rule, in the order that a key's findings are told.
func List() (list []Rule) {
	for _, r := range all(new(Options), new(gateway)) {
		described, _ := r.about()
		list = append(list, described)
	}
	return slices.Compact(list)
}

// A Mute silences a rule.
type Mute struct {
	Rule string
	Key  string // a glob for the key, or the provider of a finding about one; empty for all
}

// Options are what the user has said about the rules.
type Options struct {
	Mutes       []Mute
	Role        Role
	JobTimeout  time.Duration
	JobTimeouts map[string]time.Duration // by job, before JobTimeout
}

// A Set is every rule, with what it has noted. It is an engine's Observer and its Judge.
type Set struct {
	opts    Options
	gateway gateway
	rules   []checker
	asking  [32]uint32 // by an event's bit: a bit for each rule that asks for it

	// What is being judged.
	subject subject
	finding engine.Finding
}

// New returns the rules, with nothing noted.
func New(opts Options) *Set {
	s := &Set{opts: opts, gateway: gateway{role: opts.Role}}
	s.rules = all(&s.opts, &s.gateway)
	for i, r := range s.rules {
		_, on := r.about()
		for event := range s.asking {
			s.asking[event] |= uint32(on) >> event & 1 << i
		}
	}
	return s
}

// See shows a call to the rules that ask for it.
func (s *Set) See(c *engine.Facts) {
	if s.gateway.concerns(c) {
		s.gateway.see(c)
	}
	var asking uint32
	for events := uint32(c.Events); events != 0; events &= events - 1 {
		asking |= s.asking[bits.TrailingZeros32(events)]
	}
	for ; asking != 0; asking &= asking - 1 {
		s.rules[bits.TrailingZeros32(asking)].check(c)
	}
}

// Forget implements engine.Observer.
func (s *Set) Forget(k *engine.Key) {
	s.gateway.forget(k)
	for _, r := range s.rules {
		r.forget(k)
	}
}

// Key implements engine.Judge.
func (s *Set) Key(k *engine.Key, view func() *snapshot.Key) []engine.Finding {
	return s.findings(subject{name: message.Name(k.Name), number: k.Number, key: k, makeView: view}, s.gateway.owns(k))
}

// Provider implements engine.Judge.
func (s *Set) Provider(p *engine.Provider) []engine.Finding {
	return s.findings(subject{name: message.Name(p.Name), number: p.Number}, s.gateway.ownsProvider(p))
}

func (s *Set) findings(of subject, owned bool) (findings []engine.Finding) {
	if owned {
		of.gateway = &s.gateway
	}
	s.subject = of
	muted := func(m Mute) bool {
		return m.Rule == s.finding.Rule && (m.Key == "" || call.Matches(m.Key, string(of.name)) || isNamedByHost(of.key) && call.Matches(m.Key, of.key.Host))
	}
	for _, r := range s.rules {
		if r.finding(&s.finding, &s.subject) && !slices.ContainsFunc(s.opts.Mutes, muted) && (!owned || toOwner(&s.finding)) {
			findings = append(findings, s.finding)
		}
	}
	return findings
}

// isNamedByHost says whether a key's host starts with its name, as a shop's does. A mute may then give either.
func isNamedByHost(k *engine.Key) bool { return k != nil && strings.HasPrefix(k.Host, k.Name+".") }
