package compare

import (
	"math"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

const (
	// Errors come in runs, so a difference must be well beyond what independent errors would give by chance.
	minStandardErrors = 3
	// With enough calls every difference is significant, so it must also be this large.
	minRatio = 1.25
	// A failure, unlike a refusal, is not cured by waiting. A rise to this share outweighs any fall in refusals.
	harmfulFailureShare = 0.1
	// A log of errors only does not show when it began or ended, so one short burst must not count as a high rate.
	minSpan = 10 * time.Minute
)

// Failed counts the requests that no limit refused and that still did not get through: a 4xx, a 5xx or no response.
func Failed(s *snapshot.Stats) int64 {
	failed := s.NoResponse
	for _, c := range s.Status {
		redirect := c.Status == 3 || c.Status/100 == 3
		informational := c.Status == 1 || c.Status/100 == 1
		if c.Class != call.OK && c.Class != call.Throttled && c.Class != call.NoResponse && !redirect && !informational {
			failed += c.Count
		}
	}
	return failed
}

func sent(s *snapshot.Stats) int64 { return s.Calls + s.NoResponse }

// noneAccepted is true both when every request failed and when the log has errors only. The log cannot say which.
func noneAccepted(s *snapshot.Stats) bool { return s.Throttled+Failed(s) >= sent(s) }

// A side is the calls of one job, or of all, before or after the change.
type side struct {
	*snapshot.Stats
	span             time.Duration // of the whole input on that side
	mayLackSuccesses bool
}

func jobSide(s *snapshot.Snapshot, stats *snapshot.Stats) side {
	return side{Stats: stats, span: max(s.To.Sub(s.From), minSpan), mayLackSuccesses: noneAccepted(stats)}
}

func totalSide(s *snapshot.Snapshot) side {
	total := jobSide(s, &s.Total)
	if slices.ContainsFunc(s.Jobs, func(j snapshot.Job) bool { return noneAccepted(&j.Stats) }) {
		total.mayLackSuccesses = true
	}
	return total
}

// A measure counts one kind of error, and the calls that could have met it.
type measure func(side) (errors, of int64)

func refusals(s side) (errors, of int64) { return s.Throttled, s.Calls }

// failures leaves refused calls out, or an end to refusals would look like a rise in a job's usual 404s.
func failures(s side) (errors, of int64) { return Failed(s.Stats), sent(s.Stats) - s.Throttled }

func allErrors(s side) (errors, of int64) { return s.Throttled + Failed(s.Stats), sent(s.Stats) }

// losses leaves retries out, since fewer retries mean fewer calls for the same work.
func losses(s side) (errors, of int64) { return s.Lost, s.Calls - max(s.Retried, 0) }

// judge says whether more or less of the work got through.
func judge(before, after side) Verdict {
	all := trend(allErrors, before, after)
	refused := trend(refusals, before, after)
	failed := trend(failures, before, after)
	count, of := failures(after)
	harmful := failed == Worse && float64(count) >= harmfulFailureShare*float64(of)
	moreLost := before.Lost >= 0 && after.Lost >= 0 && trend(losses, before, after) == Worse
	switch {
	case all == Worse, moreLost:
		return Worse
	case harmful && all == Better && noneAccepted(after.Stats):
		return Unknown // either a log of errors has fewer of them, or a job that calls less now always fails
	case harmful:
		return Worse
	case all != Same:
		return all
	case refused == Unknown, refused == Better && failed == Worse:
		return Same // the errors changed in kind, not in number
	}
	return refused
}

// trend says whether one kind of error became more or less common. A share of the calls means nothing in a log of errors
// only, and errors per minute mean little if the traffic changed. Where either may be so, two tests must agree.
func trend(m measure, before, after side) Verdict {
	was, wasOf := m(before)
	is, isOf := m(after)
	byShare := shareTrend(was, wasOf, is, isOf)
	byTime := rateTrend(was, before.span.Seconds(), is, after.span.Seconds())
	switch {
	case !before.mayLackSuccesses && !after.mayLackSuccesses:
		return byShare
	case noneAccepted(before.Stats) && noneAccepted(after.Stats):
		byCount := rateTrend(was, 1, is, 1)
		return agreed(byCount, byTime)
	}
	return agreed(byShare, byTime)
}

func agreed(a, b Verdict) Verdict {
	if a != b {
		return Unknown
	}
	return a
}

// shareTrend is a two-proportion z-test. The ratio may be that of the errors or of the other calls: from 90% of errors to
// 99%, a tenth as much gets through.
func shareTrend(errorsBefore, before, errorsAfter, after int64) Verdict {
	if before == 0 || after == 0 {
		return Same
	}
	was := float64(errorsBefore) / float64(before)
	is := float64(errorsAfter) / float64(after)
	pooled := float64(errorsBefore+errorsAfter) / float64(before+after)
	standardError := math.Sqrt(pooled * (1 - pooled) * (1/float64(before) + 1/float64(after)))
	return direction(is-was, standardError, farApart(was, is) || farApart(1-was, 1-is))
}

// rateTrend is the z-test for two Poisson rates.
func rateTrend(errorsBefore int64, secondsBefore float64, errorsAfter int64, secondsAfter float64) Verdict {
	was := float64(errorsBefore) / secondsBefore
	is := float64(errorsAfter) / secondsAfter
	standardError := math.Sqrt(float64(errorsBefore+errorsAfter) / (secondsBefore * secondsAfter))
	return direction(is-was, standardError, farApart(was, is))
}

func farApart(a, b float64) bool { return max(a, b) > minRatio*min(a, b) }

func direction(rise, standardError float64, large bool) Verdict {
	switch {
	case !large || math.Abs(rise) <= minStandardErrors*standardError:
		return Same
	case rise > 0:
		return Worse
	}
	return Better
}
