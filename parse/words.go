package parse

import (
	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/prose"
	"ratetop/parse/provider"
	"ratetop/parse/record"
)

// readWords adds what a failure's message or body says in words: that it is a refusal, the wait and the limit. Headers
// and the provider's own markers come first.
func (b *builder) readWords(c *call.Call, reply *provider.Reply, m *format.Mention) {
	said := b.prose.Read(reply.Text)
	// A record of a 401 or a 500 that quotes a refusal is none. A 429 that is no throttle was found so by a marker.
	quoted := said.Refusal == prose.ByCode && m.Role != format.Complete || said.Refusal != prose.NoRefusal && record.MayRefuse(c.Status)
	if c.Status != 429 && (m.Refused || quoted) {
		c.Class = call.Throttled
	}
	if c.Wait < 0 && said.Wait > 0 && (c.Class == call.Throttled || c.Class == call.Unavailable) {
		c.Wait = said.Wait
	}
	if c.Class != call.Throttled || len(c.Limits) > 0 {
		return
	}
	if l := b.prose.Limit(); l.Capacity > 0 {
		c.Limits = []call.Reading{{Limit: l, Used: l.Capacity, Reset: call.Unknown}}
	}
}
