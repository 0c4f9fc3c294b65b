package export

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// rowCounts is the counters of one row, or what they rose by.
type rowCounts struct {
	statuses   []snapshot.StatusCount
	noResponse int64
	busy       time.Duration
	waits      []call.WaitBin
	waited     time.Duration
}

func countsOf(s *snapshot.Stats) *rowCounts {
	c := &rowCounts{statuses: s.Status, noResponse: s.NoResponse, busy: s.Busy}
	if s.Waits != nil {
		c.waits = s.Waits.Histogram
	}
	return c
}

func (c *rowCounts) add(more *rowCounts) {
	c.noResponse += more.noResponse
	c.busy += more.busy
	c.waited += more.waited
	for _, s := range more.statuses {
		if i := c.index(s); i >= 0 {
			c.statuses[i].Count += s.Count
		} else {
			c.statuses = append(c.statuses, s)
		}
	}
	for i, bin := range more.waits {
		if i == len(c.waits) {
			c.waits = append(c.waits, call.WaitBin{UpTo: bin.UpTo})
		}
		c.waits[i].Count += bin.Count
	}
}

func (c *rowCounts) index(s snapshot.StatusCount) int {
	return slices.IndexFunc(c.statuses, func(own snapshot.StatusCount) bool { return own.Status == s.Status && own.Class == s.Class })
}

func (c *rowCounts) calls(selects func(snapshot.StatusCount) bool) (n int64) {
	for _, s := range c.statuses {
		if selects(s) {
			n += s.Count
		}
	}
	return n
}

func anyStatus(snapshot.StatusCount) bool { return true }

func isThrottled(s snapshot.StatusCount) bool { return s.Class == call.Throttled }

// riseTo returns what is new in a row. A call that has only changed its class, as a 503 does when it is found to be a
// refusal, is not new.
func (c *rowCounts) riseTo(stats *snapshot.Stats) *rowCounts {
	now := countsOf(stats)
	rise := &rowCounts{noResponse: max(now.noResponse-c.noResponse, 0), busy: max(now.busy-c.busy, 0)}
	for _, s := range now.statuses {
		ofStatus := func(other snapshot.StatusCount) bool { return other.Status == s.Status }
		if i := c.index(s); i >= 0 {
			s.Count -= c.statuses[i].Count
		}
		s.Count = max(min(s.Count, now.calls(ofStatus)-c.calls(ofStatus)-rise.calls(ofStatus)), 0)
		rise.statuses = append(rise.statuses, s)
	}
	for i, bin := range now.waits {
		if i < len(c.waits) {
			bin.Count = max(bin.Count-c.waits[i].Count, 0)
		}
		longest := stats.Waits.Max
		if bin.UpTo != call.Unknown {
			longest = min(longest, bin.UpTo)
		}
		rise.waits = append(rise.waits, bin)
		rise.waited += longest * time.Duration(bin.Count)
	}
	return rise
}
