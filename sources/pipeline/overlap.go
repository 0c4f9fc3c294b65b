package pipeline

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"

	"ratetop/model/call"
	"ratetop/parse/names"
)

// A log copies another if its first lines are in that one, and the two agree for as long as both go on. That is looked
// into once, when the merge reaches the log's start, so logs with no copy pay for little more than the hash of each line.
const (
	// maxOriginals is how many other logs are searched: those whose next calls are the earliest.
	maxOriginals = 256
	// maxPeek is how many calls of another log are searched, and maxPeekLater how many of them may be later than the one
	// that is looked for.
	maxPeek, maxPeekLater = 1 << 14, 64
	// compareCalls is how many calls must agree. As many again are read, since a call of several lines is assembled late.
	compareCalls = 1024
	// This many different lines in common are no coincidence. Replicas often share a second, and seldom a millisecond.
	proofInSeconds, proofInFractions = 4, 2
)

// findOriginal links the cursor's log to one that it copies, if another cursor is still to give its first calls.
func (c *cursor) findOriginal(others []*cursor) {
	c.checked = true
	for _, o := range others[:min(len(others), maxOriginals)] {
		linked := c.log.copies != nil && c.log.copies == o.log.copies
		if !linked && MayCopy(c.log.row, o.log.row) && c.startsIn(o) && c.agreesWith(o) {
			link(c.log, o.log)
			return
		}
	}
}

// startsIn says whether the other has the cursor's first call or its second, since a copy may start inside a line.
func (c *cursor) startsIn(other *cursor) bool {
	first := keyOf(c.peek(0))
	second := first
	if next := c.peek(1); next != nil {
		second = keyOf(next)
	}
	for i, later := 0, 0; i < maxPeek && later < maxPeekLater; i++ {
		there := other.peek(i)
		switch {
		case there == nil || there.Time.Sub(second.time) > Disorder:
			return false
		case keyOf(there) == first, keyOf(there) == second:
			return true
		case there.Time > second.time:
			later++
		}
	}
	return false
}

// agreesWith says whether the two have the same lines in the time that both cover, and too many for a coincidence. Where
// times have fractions of a second the other may have more, as a whole log has beside a log of its errors.
func (c *cursor) agreesWith(other *cursor) bool {
	ours := c.ahead(2 * compareCalls)
	judged := ours[:min(len(ours), compareCalls)]
	from, to := judged[0].Time, lastTime(judged)
	count := 0
	for count < maxPeek && other.peek(count) != nil && other.peek(count).Time <= to {
		count++
	}
	theirs := other.ahead(count + compareCalls)
	to = min(to, lastTime(theirs))

	shared, inTheirs := map[lineKey]bool{}, keysOf(theirs)
	for i := range judged {
		switch here := &judged[i]; {
		case inTheirs[keyOf(here)]:
			shared[keyOf(here)] = true
		case here.Time != 0 && here.Time < to && here.Line > 1:
			return false
		}
	}
	proof := proofInFractions
	if judged[0].Traits.Has(call.CoarseTime) {
		proof = proofInSeconds
		inOurs := keysOf(ours)
		if slices.ContainsFunc(theirs[:count], func(there call.Call) bool {
			return there.Time > from && there.Time < to && !inOurs[keyOf(&there)]
		}) {
			return false
		}
	}
	// Two runs of a program that logs no times can write the same text, so then only a name can tell.
	return len(shared) >= proof && to != 0 || namedAsCopies(c.log.row.Name, other.log.row.Name)
}

func lastTime(calls []call.Call) (last call.Instant) {
	for i := range calls {
		last = max(last, calls[i].Time)
	}
	return last
}

// A lineKey is the same for a call and its copy.
type lineKey struct {
	time call.Instant
	hash uint64
}

func keyOf(c *call.Call) lineKey { return lineKey{c.Time, c.LineHash} }

func keysOf(calls []call.Call) map[lineKey]bool {
	keys := make(map[lineKey]bool, len(calls))
	for i := range calls {
		keys[keyOf(&calls[i])] = true
	}
	return keys
}

// MayCopy is false for logs that the user has given different jobs.
func MayCopy(a, b *Row) bool { return a.Job == b.Job || a.Job == "" || b.Job == "" }

var archiveSuffix = regexp.MustCompile(`\.(gz|zst|zstd)$`)

// namedAsCopies holds for app.log and app.log.bak, and for app.log.gz and app.log.zst.
func namedAsCopies(a, b string) bool {
	if a == b || filepath.Dir(a) != filepath.Dir(b) {
		return false
	}
	a, b = filepath.Base(a), filepath.Base(b)
	return archiveSuffix.ReplaceAllString(a, "") == archiveSuffix.ReplaceAllString(b, "") ||
		names.OfFile(a) == names.OfFile(b) && (names.NamedAsCopy(a) || names.NamedAsCopy(b))
}

var (
	backupWord = regexp.MustCompile(`(?i)backup|copy|(\b|_)(bak|old|tmp|temp|download|saved?)(\b|_)`)
	logName    = regexp.MustCompile(`(?i)\.(log|jsonl|ndjson)\b`)
)

// compareOriginals puts first the log that is likelier to be the original, if one turns out to copy the other.
func compareOriginals(a, b *Log) int {
	return cmp.Or(cmp.Compare(a.row.copyRank(), b.row.copyRank()), cmp.Compare(b.Size, a.Size), cmp.Compare(a.row.Name, b.row.Name))
}

// copyRank is the higher, the more a log's name suggests a copy.
func (r *Row) copyRank() int {
	name := filepath.Base(r.Name)
	switch {
	case r.Job != "":
		return 0
	case names.NamedAsCopy(name) || backupWord.MatchString(name):
		return 4
	case !logName.MatchString(name):
		return 3
	case archiveSuffix.MatchString(name):
		return 2
	}
	return 1
}
