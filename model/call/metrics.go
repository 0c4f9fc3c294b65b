package call

import (
	"time"
	"unique"
)

// Metrics is what one scrape, or one step of a query, says.
type Metrics struct {
	Source string
	Time   Instant
	Totals bool // Rises are the counters' whole values, which belong to no particular time
	Rises  []Rise
	Gauges []GaugeReading
}

// A Rise is the growth of the counters of one series.
type Rise struct {
	Caller   unique.Handle[Caller]
	Endpoint unique.Handle[string]
	Status   Status
	Class    Class
	Calls    int64         // 0 when the rise is of Busy or Waits only, or only says that the key exists
	Busy     time.Duration // summed durations, or Unknown
	Denied   bool          // a gateway denied the calls itself, by a rate limit or by an access rule
	Waits    []WaitBin     // Retry-After values, each counted at its bin's upper bound
	Served   bool          // a server or gateway counted the calls that it received
}

// A GaugeReading is a limit's use as a gauge gave it.
type GaugeReading struct {
	Caller unique.Handle[Caller]
	Reading
}

// A WaitBin counts the waits above the previous bin and up to UpTo, which is Unknown for the last, open bin.
type WaitBin struct {
	UpTo  time.Duration
	Count int64
}
