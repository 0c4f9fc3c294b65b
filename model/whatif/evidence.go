package whatif

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// errorsOnlyJobs lists the key's jobs whose logs do not show their demand.
func errorsOnlyJobs(k *engine.Key) (jobs []*engine.Job) {
	for _, gap := range k.Gaps() {
		if j := k.Job(gap.Job); j != nil && gap.Missing == snapshot.NoSuccesses {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// errorsOnlyNote names the jobs that are not replayed, or is empty.
func errorsOnlyNote(k *engine.Key) message.Text {
	var names message.Names
	for _, j := range errorsOnlyJobs(k) {
		names = append(names, j.Name)
	}
	if len(names) == 0 {
		return message.Text{}
	}
	return message.New("is replayed without the calls and refusals of %s, of which only errors are logged", names)
}

// uncounted names a limit that may have refused calls and that no replay can count, or is empty.
func uncounted(k *engine.Key) message.Text {
	l := k.Uncounted()
	if l == nil {
		return message.Text{}
	}
	return message.New("its %s limit may be the cause, and the logs do not show all that spends it", message.Known(l.Name))
}

// evidenceNote says what the logs leave too open to suggest or predict anything by, or is empty.
func evidenceNote(k *engine.Key, suggesting bool) message.Text {
	switch reason := uncounted(k); {
	case reason.Template != "":
		return message.New("may be refused whatever is changed: %s", reason)
	case suggesting && spenderUnseen(k):
		return message.New("is spent mostly by calls that are not in these logs, so no logged job is told to slow down: add the log that has them")
	}
	return message.Text{}
}

// unseenShare is the largest part of a limit that refused calls which was spent by calls that are not in the logs.
// Where readings cannot tell, the jobs that log errors only are taken to spend as large a part as they had of the refusals.
func unseenShare(k *engine.Key) (share float64) {
	for _, l := range k.Limits {
		if l.Refusals > 0 || k.MostlyUnexplained() && l.Binding() {
			unseen := l.Unseen()
			if unseen == call.Unknown {
				unseen = k.Coverage.ErrorsOnlyShare()
			}
			share = max(share, unseen)
		}
	}
	return share
}

// spenderUnseen says that callers whose demand is not in the logs spent most of a limit, or spent a part of it and
// had most of the refusals.
func spenderUnseen(k *engine.Key) bool {
	share := unseenShare(k)
	return share > limit.MostlyUnseen || share > 0 && k.Coverage.ErrorsOnlyShare() > limit.MostlyUnseen
}

// unseenRate is a first estimate of the calls a second that are not in the logs: what readings show, or else the
// part of the jobs that log errors only. A learned limit is what those left to the others, so it needs none.
func (s *replay) unseenRate() float64 {
	if most, enough := s.recording.unseen.Most(); enough {
		return most.Rate()
	}
	share := s.key.Coverage.ErrorsOnlyShare()
	if share == 1 || slices.ContainsFunc(s.key.Limits, func(l *limit.Limit) bool { return l.Learned != nil }) {
		return 0
	}
	accepted, _ := s.key.Coverage.Logged()
	return share / (1 - share) * float64(accepted) / max(s.demand.span().Seconds(), 1)
}

// unsure says that plays against a server may miss refusals which would really come.
func (s *replay) unsure(against *server) bool {
	guessed := func(l serverLimit) bool { return l.learned != nil && !l.learned.Confident }
	return slices.ContainsFunc(against.limits, guessed) || s.key.Uncounted() != nil || len(errorsOnlyJobs(s.key)) > 0
}
