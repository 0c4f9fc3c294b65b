package phrase

import (
	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// LimitTitle names a limit over all its keys, with its model if it has one.
func (l Lang) LimitTitle(limit *snapshot.Limit) string {
	if limit.Model != "" {
		return limit.Model + " " + l.LimitName(limit.Name)
	}
	return l.LimitName(limit.Name)
}

var scopeNames = map[call.Scope]message.Template{
	call.PerKey: "each key", call.PerEndpoint: "each endpoint", call.PerAddress: "each address", call.Shared: "all callers",
}

// Scope says in short who shares one allowance of a limit.
func (l Lang) Scope(limit *snapshot.Limit) string {
	if limit.Capacity == 0 {
		return Unknown
	}
	return l.Say(scopeNames[limit.Scope.Broad()])
}

// Allowance words a limit's size in short: "7/s, burst 13", "3000/10m".
func (l Lang) Allowance(limit *snapshot.Limit) string {
	size := Capacity(&snapshot.Gauge{Limit: limit.Limit, Learned: limit.Learned})
	switch {
	case limit.Capacity == 0:
		return Unknown
	case limit.Algorithm == call.Concurrency:
		return l.Say("%s in flight", size)
	case limit.Window <= 0:
		return size
	case limit.Algorithm != call.LeakyBucket || limit.Unit != call.InCalls:
		return size + "/" + Period(limit.Window)
	}
	rate := message.Rate(call.Rate(limit.Limit)).String()
	if limit.Learned != nil {
		rate = "~" + rate
	}
	return l.Say("%s/s, %s at once", rate, size)
}

// PeakDemand words the most calls in a second that a limit was asked for.
func PeakDemand(limit *snapshot.Limit) string {
	if limit.PeakDemand == 0 {
		return Unknown
	}
	return human.Number(limit.PeakDemand) + "/s"
}

// Hit names the first few keys that a limit had an effect on, and counts the rest.
func (l Lang) Hit(limit *snapshot.Limit, few int) string {
	names := ""
	for i, k := range limit.Keys {
		if i == few {
			return l.Say("%s and %d more", names, len(limit.Keys)-few)
		}
		if i > 0 {
			names += ", "
		}
		names += l.Key(k.KeyID)
	}
	return names
}
