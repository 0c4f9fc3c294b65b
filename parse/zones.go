package parse

import (
	"unique"

	"ratetop/model/call"
)

// A zonedCaller is a caller with its way through nginx's limits.
type zonedCaller struct {
	caller    unique.Handle[call.Caller]
	zones     *call.Zones
	forwarded bool
}

// maxZonedCallers caps a builder's cache of them.
const maxZonedCallers = 1 << 16

// addZones gives a call that a log_format has read the zones of its location, and nginx's limits as its provider's.
func (b *builder) addZones(c *call.Call, t *target) {
	passage := b.scanner.Passage
	id := zonedCaller{c.Caller, passage.Zones(t.host, t.path), passage.Forwarded}
	zoned, known := b.zoned[id]
	if !known {
		if b.zoned == nil || len(b.zoned) == maxZonedCallers {
			b.zoned = map[zonedCaller]unique.Handle[call.Caller]{}
		}
		who := c.Caller.Value()
		who.Provider, who.Zones, who.Forwarded = &b.parser.opts.Nginx.Provider, id.zones, id.forwarded
		zoned = unique.Make(who)
		b.zoned[id] = zoned
	}
	c.Caller = zoned
}
