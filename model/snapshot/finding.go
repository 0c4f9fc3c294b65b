package snapshot

import (
	"cmp"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
)

// A Finding is one rule's verdict on one key, or on one provider.
type Finding struct {
	Rule     string
	Severity Severity
	Active   bool // its cause is recent

	Key      call.KeyID // zero for a finding about a provider
	Provider string     // for a finding about a provider
	Keys     []string   // the keys that such a finding touches
	Jobs     []string   // only the guilty

	Count       int64
	First, Last time.Time    // zero when the calls have no time
	Summary     message.Text // what happened, in two sentences at most
	Advice      message.Text // what to do
	Detail      message.Text // how its limit was fitted, or why none was; may be empty
	Evidence    []call.Call  // a few
}

// CompareFindings puts the worst first: what is going on, unless it is only info, then the gravest. Among equals a
// shared key comes last, since it is a standing risk.
func CompareFindings(a, b *Finding) int {
	urgent := func(f *Finding) bool { return f.Active && f.Severity > Info }
	standing := func(f *Finding) bool { return f.Rule == "shared-key" }
	return cmp.Or(trueFirst(urgent(a), urgent(b)), cmp.Compare(b.Severity, a.Severity), trueFirst(!standing(a), !standing(b)))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// Severity is how much a finding matters.
type Severity uint8

// The severities.
const (
	Info Severity = iota
	Warning
	Critical
)

func (s Severity) String() string { return [...]string{"info", "warning", "critical"}[s] }
