package call

import "time"

const (
	// Lookback is how much time the counts of an earlier moment cover.
	Lookback = 10 * time.Minute
	// MaxQueried is the most calls that one query returns.
	MaxQueried = 5000
)

// A Query selects calls. What is left zero selects all.
type Query struct {
	From, To time.Time
	Key      *KeyID
	Job      string
	Endpoint string
	Failed   bool // only calls that did not succeed

	Knowledge *Knowledge // with it, Key selects all the credentials that are one key
}

// Matches reports whether the query selects c. A call with no time is within every span.
func (q *Query) Matches(c *Call) bool {
	if t := c.Time; t != 0 && (t < InstantOf(q.From) || !q.To.IsZero() && t > InstantOf(q.To)) {
		return false
	}
	if q.Failed && !Failed(c) || q.Endpoint != "" && q.Endpoint != c.Endpoint.Value() {
		return false
	}
	who := c.Caller.Value()
	return (q.Job == "" || q.Job == who.Job) && (q.Key == nil || q.Knowledge.KeyOf(*q.Key) == q.Knowledge.KeyOf(q.Knowledge.OwnKey(who.KeyID(), who.Kind, who.Job)))
}
