package survey

import (
	"regexp"
	"slices"

	"ratetop/model/snapshot"
	"ratetop/parse/format"
)

var (
	// jobField matches a field that often names the job, but not so surely that it is read unasked.
	jobField = regexp.MustCompile(`(?i)[{,\s]"?((?:queue|workflow|pipeline|cron|script|command|program|component|dag)(?:_?name)?|job_?(?:class|type)|dag_id)(?:": ?"|="?)\pL`)
	thread   = regexp.MustCompile(`^(?:main|MainThread|(?:https?-\w{3,4}-\d{1,5}-|nio-\d{1,5}-)?(?:[A-Za-z]{1,16}[-_]|\d{1,5}-){0,4}` +
		`(?:(?i:exec|thread|scheduling|task|nio|epoll)|[A-Za-z]{0,20}(?:Executor|PoolWorker|Scheduler))-\d{1,5}(?:_\d{1,3})?)$`)
	levelOrMethod = regexp.MustCompile(`^(?i:trace|debug|info|notice|warn|warning|error|fatal|critical|inf|wrn|err|dbg|get|post|put|patch|delete|head)$`)
)

const (
	// maxJobs is how many values a lone tag can have and be taken for the job, and not the key.
	maxJobs = 12
	// minLinesForIDs is how many lines it takes to tell a tag that is new on every line from a list of keys.
	minLinesForIDs = 50
)

// Lacks says what no call of a source has.
type Lacks struct{ Job, Key, Limit bool }

// Guess returns the settings that would give the calls what they lack. A field named like a job is the job. Else, of the
// tags that are names and not used yet, that with the fewest values is the job and that with the most is the key.
func (s *Survey) Guess(lacks Lacks, used func(place int) bool) (g snapshot.Guess) {
	var names []int
	for place := range s.tags {
		if !used(place) && s.isName(place) {
			names = append(names, place)
		}
	}
	values := func(place int) int { return len(s.tags[place].values) }
	slices.SortStableFunc(names, func(a, b int) int { return values(a) - values(b) })
	for len(names) > 2 && values(names[0]) == 1 { // the application's name
		names = names[1:]
	}
	if fields := s.jobFields.commonestFirst(); lacks.Job && len(fields) > 0 && 2*fields[0].Count >= s.lines {
		g.JobField = fields[0].Name
	} else if lacks.Job && len(names) > 0 && (len(names) > 1 || !lacks.Key || values(names[0]) <= maxJobs) {
		g.JobField = format.TagName(names[0])
		names = names[1:]
	}
	if lacks.Key && len(names) > 0 {
		g.KeyField = format.TagName(names[len(names)-1])
	}
	if lacks.Limit && len(s.fractions.values) > 0 {
		g.Pattern = s.fractions.commonestFirst()[0].Name
	}
	return g
}

// isName says whether most lines have the tag, with values that are no level, method, thread or request id.
func (s *Survey) isName(place int) bool {
	values := s.tags[place].values
	var all, named int64
	for _, v := range values {
		all += v.Count
		if !levelOrMethod.MatchString(v.Name) && !thread.MatchString(v.Name) {
			named += v.Count
		}
	}
	isID := all >= minLinesForIDs && 10*int64(len(values)) > 9*all
	isCommon := 2*all >= s.lines || len(values) == maxValues
	return isCommon && !isID && 2*named > all
}
