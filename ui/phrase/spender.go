package phrase

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// Contested returns the limit whose spenders are shown: the one that blocks the key, else the one that refused most.
// No other limit stands in for it, so it is nil when no limit was blamed for the key's refusals.
func Contested(k *snapshot.Key) (contested *snapshot.Gauge) {
	if k.Throttled == 0 && k.State != snapshot.Blocked {
		return k.Tightest()
	}
	for i := range k.Limits {
		g := &k.Limits[i]
		if k.State == snapshot.Blocked && g.Name == k.BlockedBy && g.Model() == k.BlockedModel {
			return g
		}
		if g.Refusals > 0 && (contested == nil || g.Refusals > contested.Refusals) {
			contested = g
		}
	}
	return contested
}

// unseenRow stands for the callers that are in no log, so none of its counts is known.
var unseenRow = snapshot.Row{Name: snapshot.Unseen, Stats: snapshot.Stats{
	Calls: call.Unknown, Throttled: call.Unknown, Retried: call.Unknown, Lost: call.Unknown, Tokens: call.Unknown,
	Latency: snapshot.Quantiles{P50: call.Unknown, P90: call.Unknown, P99: call.Unknown},
}}

// IsUnseen tells the row of callers that are in no log from that of a job.
func IsUnseen(row *snapshot.Row) bool { return row.Calls < 0 }

// Spenders returns a key's jobs, and a last row for the part of the contested limit that they did not spend.
func Spenders(k *snapshot.Key) []snapshot.Row {
	if g := Contested(k); g != nil && g.Unseen > 0 {
		return append(slices.Clip(k.Jobs), unseenRow)
	}
	return k.Jobs
}

// SpentBy is a spender's share of the contested limit, or Unknown. With no such limit it is the share of the calls,
// unless a gap in the logs would make that misleading.
func SpentBy(k *snapshot.Key, spender *snapshot.Row) float64 {
	g := Contested(k)
	misleads := func(gap snapshot.Gap) bool { return gap.Missing != snapshot.NoHeaders }
	switch {
	case IsUnseen(spender):
		return g.Unseen
	case g == nil && slices.ContainsFunc(k.Gaps, misleads):
		return call.Unknown
	}
	return k.Share(spender, g)
}

// Spender names a row of Spenders.
func (l Lang) Spender(row *snapshot.Row) string {
	if IsUnseen(row) {
		return l.Say("(unseen)")
	}
	return l.Job(row.Name)
}

// Percent words a share, which may be Unknown.
func Percent(share float64) string {
	if share < 0 {
		return Unknown
	}
	return human.Percent(share, 1)
}

// Throughput words what a key let through while it was refusing: "~3/min (2 to 5)".
func (l Lang) Throughput(t *snapshot.Throughput) string {
	if t.PerSecond >= 1 {
		return l.Say("~%s/s (%s to %s) while refusing", message.Rate(t.PerSecond), message.Rate(t.Range[0]), message.Rate(t.Range[1]))
	}
	return l.Say("~%s/min (%s to %s) while refusing", message.Rate(60*t.PerSecond), message.Rate(60*t.Range[0]), message.Rate(60*t.Range[1]))
}

// Notices lists what the reader must know before trusting a snapshot's figures, its gaps last.
func (l Lang) Notices(s *snapshot.Snapshot) []string {
	notices := slices.Clone(s.Notices)
	for _, gap := range s.GapNotices {
		notices = append(notices, l.Of(gap))
	}
	return notices
}
