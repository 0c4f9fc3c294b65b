package parse

import (
	"cmp"
	"fmt"
	"slices"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/parse/record"
	"ratetop/parse/survey"
)

// maxProblems is how many malformed lines of a source are named.
const maxProblems = 20

// fieldNames are the names in snapshot.Source.Fields.
var fieldNames = [...]string{"time", "sub-second time", "endpoint", "key", "job", "duration", "limit headers", "retry-after", "request id", "success"}

// tally counts what a block or a source held.
type tally struct {
	lines, malformed int64
	kept             int64 // malformed lines that gave a call all the same
	problems         []snapshot.Problem
	formats          []snapshot.Tally
	fields           [len(fieldNames)]int64
	survey           survey.Survey
	namedJob         bool // some call had a job, and not just a container or an agent
	namedLogger      bool // only a survey looks
	ambiguousDate    bool
	unreadableTime   bool
	selfThrottled    bool // client-go logged that it delayed its own requests
	sampled          bool // some call was a span
	hadKeyByField    bool
	notUTF8          bool
	captured         bool // `ratetop run` wrote the file
	ended            bool // the last line of a capture says that its program has ended
}

func (t *tally) problem(line int64, reason string) {
	t.malformed++
	if len(t.problems) < maxProblems {
		t.problems = append(t.problems, snapshot.Problem{Line: line, Reason: reason})
	}
}

// badValue counts a line as malformed although its call is kept.
func (t *tally) badValue(line int64, reason string) {
	t.problem(line, reason+", so the call was kept without it")
	t.kept++
}

func (t *tally) count(c *call.Call, r *record.Record, format string, unitless bool) {
	t.countFormat(format, 1)
	if r.Has(record.Chosen) {
		t.hadKeyByField = true
	}
	if r.Has(record.Job) {
		t.namedJob = true
	}
	t.countFields(c, r.Has(record.Key) || r.Has(record.Credential) || r.Has(record.User) || r.Has(record.Chosen),
		r.Has(record.Job) || r.Has(record.Container) || r.Has(record.Agent), unitless)
}

func (t *tally) countFields(c *call.Call, key, job, unitless bool) {
	if c.Traits.Has(call.Sampled) {
		t.sampled = true
	}
	f := &t.fields
	f[0] += one(c.Time != 0)
	f[1] += one(c.Time != 0 && !c.Traits.Has(call.CoarseTime))
	f[2] += one(c.Request != 0)
	f[3] += one(key)
	f[4] += one(job)
	f[5] += one(c.Duration >= 0 || unitless)
	f[6] += one(len(c.Limits) > 0)
	f[7] += one(c.Wait >= 0)
	f[8] += one(c.ID != 0)
	f[9] += one(c.Class == call.OK)
}

func one(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

func (t *tally) countFormat(name string, n int64) {
	for i := range t.formats {
		if t.formats[i].Name == name {
			t.formats[i].Count += n
			return
		}
	}
	t.formats = append(t.formats, snapshot.Tally{Name: name, Count: n})
}

func (t *tally) add(other *tally) {
	t.lines, t.malformed = t.lines+other.lines, t.malformed+other.malformed
	t.kept += other.kept
	t.sampled = t.sampled || other.sampled
	t.captured, t.ended = t.captured || other.captured, other.ended
	t.namedJob = t.namedJob || other.namedJob
	t.namedLogger = t.namedLogger || other.namedLogger
	t.survey.Add(&other.survey)
	t.problems = append(t.problems, other.problems[:min(len(other.problems), maxProblems-len(t.problems))]...)
	for _, f := range other.formats {
		t.countFormat(f.Name, f.Count)
	}
	for i, n := range other.fields {
		t.fields[i] += n
	}
	t.ambiguousDate, t.notUTF8, t.hadKeyByField = t.ambiguousDate || other.ambiguousDate, t.notUTF8 || other.notUTF8, t.hadKeyByField || other.hadKeyByField
	t.unreadableTime, t.selfThrottled = t.unreadableTime || other.unreadableTime, t.selfThrottled || other.selfThrottled
}

// Describe fills in the counts, formats, problems and notes of the source so far.
func (a *Assembler) Describe(s *snapshot.Source) {
	t := &a.total
	s.Lines, s.Calls, s.Malformed, s.Last = t.lines, a.calls, t.malformed, a.order.latest.Time()
	s.Captured, s.Complete = t.captured, t.ended
	s.Ignored = max(t.lines-t.malformed+t.kept-a.calls, 0)
	s.Problems, s.Formats, s.Fields = slices.Clone(t.problems), slices.Clone(t.formats), nil
	slices.SortFunc(s.Formats, func(a, b snapshot.Tally) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name))
	})
	for i, name := range fieldNames {
		s.Fields = append(s.Fields, snapshot.Tally{Name: name, Count: min(t.fields[i], a.calls)})
	}
	a.describeSurvey(s)
	if a.calls == 0 {
		s.Outline = survey.Outline(string(a.head), a.parser.fields)
	}
	if s.Outline != "" {
		s.Notes = append(s.Notes, s.Outline)
	}
	keyField := a.parser.opts.keyField()
	warnIf := func(holds bool, text string) {
		if holds {
			s.Warnings = append(s.Warnings, text)
		}
	}
	warnIf(t.ambiguousDate, "dates such as 01/02/2026 could be read two ways, so those calls have no time: give --date-order dmy or mdy")
	warnIf(t.unreadableTime, "some times could not be read: give them as RFC 3339 or Unix time, or name another field with --field time=FIELD")
	warnIf(t.notUTF8, "some text is not UTF-8: give its --encoding, such as euc-kr")
	warnIf(t.selfThrottled, "client-go delayed its own requests, which is no refusal by the server: give it a higher QPS and Burst")
	warnIf(a.units.inconsistent, "durations name no unit, and were not all read in the same one: give --field duration_ms=FIELD or duration_s=FIELD")
	warnIf(a.calls > 0 && !t.hadKeyByField && keyField != "", "no call has the field "+keyField+", so --key-by changed nothing")
	a.parser.describePatterns(s)
	if t.sampled {
		s.Notes = append(s.Notes, "spans may be sampled, so counts may be too low: they raise no hidden-consumer, and a limit learned from them has low confidence")
	}
	if a.order.reversed {
		s.Notes = append(s.Notes, "newest first, so it was turned round")
	}
	if o := &a.order; o.strays > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s far from the lines around, first on line %d, so a neighbour's was used: check that writer's clock and zone",
			human.Count(o.strays, "stray time"), o.firstStray))
	}
	if a.units.count > 0 && !a.units.inconsistent {
		s.Notes = append(s.Notes, "durations name no unit, and were read as "+a.units.name()+": --field duration_ms=FIELD or duration_s=FIELD overrides")
	}
}
