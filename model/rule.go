package model

// A Rule describes one kind of finding.
type Rule struct {
	Name string
	Doc  string // when it fires
}

// A rule gathers a dossier from the steps that it asks for, and judges it when a snapshot is taken.
type rule struct {
	Rule
	on    event
	see   func(s *step)
	judge func(d *dossier, of *subject) Finding // with no Summary to stay silent
	// perSource marks a fault of a log rather than of a key: it is told once, under the gravest of the keys.
	perSource bool
}

// A subject is what a dossier is about: a key, with its view, or a service.
type subject struct {
	key     *key
	view    *Key
	service *service
	opts    *Options
}

// rules lists every rule. A key's findings are told in this order: causes, then effects, then hygiene.
var rules = []*rule{
	outage, overloadAs429,
	cronPileup, burst, hiddenConsumer, earlyRetry, noBackoff, noJitter, endlessRetry, keySwap,
	sharedKey, sharedAcrossEnvs,
	throttled, nearLimit, authFailure, futileRetry,
	unsafeWriteRetry, duplicateRequest, waitExceedsTimeout, secretInLog, clockSkew, batchable, missingRetryAfter,
}

// Rules lists every rule, in the order that a key's findings are told.
func Rules() []Rule {
	list := make([]Rule, len(rules))
	for i, r := range rules {
		list[i] = r.Rule
	}
	return list
}
