package snapshot

import (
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
	Summary     message.Text // one sentence of what happened
	Advice      message.Text // one sentence of what to do
	Evidence    []call.Call  // a few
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
