package pipeline

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"unique"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/parse/names"
)

const (
	// maxRemembered is how many lines of a set of copies are remembered, if they span less than Disorder.
	maxRemembered = 1 << 18
	// maxCopyNotices is how many copies are named above the figures. Each has a note under Sources.
	maxCopyNotices = 3
)

// A copySet is logs that are known to overlap. A line counts as often as it occurs in the log that has it most often.
type copySet struct {
	logs          []*Log
	recent, older map[lineKey]*lineCount
	since         call.Instant // the time of the first line in recent
}

// A lineCount is how often each cursor has had a line.
type lineCount struct {
	passed  int
	first   *Log // the log that had the line first
	cursors []cursorCount
}

type cursorCount struct {
	cursor *cursor
	count  int
}

// link puts a copy in its original's set, and gives it that one's job.
func link(copied, original *Log) {
	if job := original.guessedJob(); job != copied.guessedJob() {
		copied.job = job
	}
	if original.copies == nil {
		original.copies = &copySet{logs: []*Log{original}}
	}
	joining := []*Log{copied}
	if copied.copies != nil {
		joining = copied.copies.logs
	}
	for _, l := range joining {
		if l.copies != original.copies {
			l.copies = original.copies
			l.copies.logs = append(l.copies.logs, l)
		}
	}
}

// filter leaves out, in place, the calls of a cursor that another has passed on.
func (s *copySet) filter(from *cursor, calls []call.Call) []call.Call {
	kept, row := calls[:0], from.log.row
	for i := range calls {
		c := &calls[i]
		line := s.countOf(c)
		line.first = cmp.Or(line.first, from.log)
		if line.add(from) {
			kept = append(kept, *c)
		} else if c.Class != call.NoResponse {
			row.copied++
			row.copyOf = cmp.Or(row.copyOf, line.first.row.Name)
		}
	}
	return kept
}

func (s *copySet) countOf(c *call.Call) *lineCount {
	key := keyOf(c)
	if line := cmp.Or(s.recent[key], s.older[key]); line != nil {
		return line
	}
	if s.recent == nil || len(s.recent) == maxRemembered || c.Time.Sub(s.since) > Disorder {
		s.older, s.recent, s.since = s.recent, map[lineKey]*lineCount{}, c.Time
	}
	line := new(lineCount)
	s.recent[key] = line
	return line
}

// add reports whether the cursor now has the line more often than any other.
func (l *lineCount) add(from *cursor) bool {
	i := slices.IndexFunc(l.cursors, func(c cursorCount) bool { return c.cursor == from })
	if i < 0 {
		i = len(l.cursors)
		l.cursors = append(l.cursors, cursorCount{cursor: from})
	}
	l.cursors[i].count++
	if l.cursors[i].count <= l.passed {
		return false
	}
	l.passed++
	return true
}

// guessedJob is the job of the log's calls that name none.
func (l *Log) guessedJob() string {
	return cmp.Or(l.row.Job, l.job, names.Tidy(names.OfFile(filepath.Base(l.row.Name))))
}

// rename gives the calls of a copy that name no job its original's.
func (l *Log) rename(calls []call.Call) {
	if l.job == "" {
		return
	}
	for i := range calls {
		if who := calls[i].Caller.Value(); who.JobGuessed {
			who.Job = l.job
			calls[i].Caller = unique.Make(who)
		}
	}
}

// copyNote says what was left out of a row that is a copy.
func (r *Row) copyNote() string {
	original := r.copyOf
	if original == r.Name {
		original = "its own"
	}
	return fmt.Sprintf("repeats %s of %s, counted once", human.Count(r.copied, "call"), original)
}

func (p *Pipeline) copyNotices() (notices []string) {
	for _, r := range p.rows {
		if r.copied > 0 {
			notices = append(notices, r.Name+" "+r.copyNote())
		}
	}
	slices.Sort(notices)
	if more := len(notices) - maxCopyNotices; more > 1 {
		notices = append(notices[:maxCopyNotices], fmt.Sprintf("%d more logs repeat calls too, counted once", more))
	}
	return notices
}
