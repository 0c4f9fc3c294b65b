package phrase

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// A Gap is something that a log lacks, and what logging it would give.
type Gap struct{ Log, Unlocks string }

// gaps are by the name of a Source's field, the most useful first.
var gaps = []struct {
	field        string
	log, unlocks message.Template
}{
	{"time", "a timestamp", "the timeline, estimates, retries and what-if"},
	{"success", "successful calls too", "estimated limits, refusal rates, hidden consumers and what-if"},
	{"key", "key (an alias, never the token)", "telling which credential or tenant is limited"},
	{"limit headers", "the reply's limit headers", "reported use, which limit refused, and hidden consumers"},
	{"retry-after", "the reply's Retry-After", "when calls can resume, and who retries too early"},
	{"job", "job (or map a [name] with --field job=tag)", "who shares a key, and which of them is to blame"},
	{"endpoint", "method and url", "figures by endpoint, retry chains and duplicate requests"},
	{"duration", "duration_ms", "latency, the call-time quota and slow endpoints"},
	{"sub-second time", "milliseconds in the timestamp", "bursts, backoff and jitter"},
	{"request id", "request_id", "an id to quote to the provider, and one count for a call in two logs"},
}

// Gaps lists what none of a source's calls has, the most useful first.
func (l Lang) Gaps(s *snapshot.Source) (missing []Gap) {
	if s.Calls == 0 || s.Captured {
		return nil
	}
	for _, g := range gaps {
		for _, f := range s.Fields {
			// A log in which every call succeeded has had no Retry-After to show.
			if f.Name == g.field && f.Count == 0 && (f.Name != "retry-after" || !allSucceeded(s)) {
				missing = append(missing, Gap{l.Say(g.log), l.Say(g.unlocks)})
			}
		}
	}
	return missing
}

// LacksHeaders says whether a log has lines, but no limit header in any.
func LacksHeaders(s *snapshot.Source) bool {
	hasHeaders := func(f snapshot.Tally) bool { return f.Name == "limit headers" && f.Count > 0 }
	return s.Kind.Origin() == call.FromLog && s.Lines > 0 && !s.Captured && !slices.ContainsFunc(s.Fields, hasHeaders)
}

func allSucceeded(s *snapshot.Source) bool {
	for _, f := range s.Fields {
		if f.Name == "success" {
			return f.Count >= s.Calls
		}
	}
	return false
}

// Lines accounts for a source's lines.
func (l Lang) Lines(s *snapshot.Source) string {
	if s.Kind.Origin() == call.FromMetrics { // its lines are series, not calls
		return l.Say("%d read, %d malformed", s.Lines, s.Malformed)
	}
	return l.Say("%d read: %s, %d with no call, %d malformed", s.Lines, l.Count(s.Calls, "call"), s.Ignored, s.Malformed)
}

// Problem names a malformed line.
func (l Lang) Problem(p snapshot.Problem) string { return l.Say("line %d: %s", p.Line, p.Reason) }

// Input adds up the sources' counts.
func Input(s *snapshot.Snapshot) (sum snapshot.Source) {
	for i := range s.Sources {
		from := &s.Sources[i]
		sum.Lines, sum.Calls = sum.Lines+from.Lines, sum.Calls+from.Calls
		sum.Ignored, sum.Malformed = sum.Ignored+from.Ignored, sum.Malformed+from.Malformed
	}
	return sum
}
