// Package export serves the state of the keys as Prometheus metrics.
//
// The number of series is capped. Places go first to blocked keys, then to those that are throttled, failing or near a
// limit, then to active ones, and last to those that have been silent for 10 minutes.
//
// No counter falls, and each call raises one series of ratetop_calls_total once, so sums of rate and increase stay
// exact. The calls of an evicted series go to ratetop_unlisted_calls, because under (overflow) they would look new.
// A series that returns goes on from its old value, unless the engine has evicted its key too. Calls that were served
// keep their labels when two credentials turn out to be one key, or 503s to be refusals.
package export
