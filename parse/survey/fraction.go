package survey

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// fraction matches 12/40 where it is no part of a path, a date or a version.
	fraction = regexp.MustCompile(`(?:^|[\s=:(\[\p{Hangul}])(\d{1,9})( ?/ ?)(\d{1,9})(?:$|[\s,;)\]\p{Hangul}]|\.(?:$|\s))`)
	// A word has no digit and is short, so that no credential is taken for one.
	wordBefore = regexp.MustCompile(`(?:^|[\s(\[,|])(\pL[\pL_-]{0,19})([ =:(\[]{0,3})$`)
	wordAfter  = regexp.MustCompile(`^([)\]]? ?)(\pL{1,20})(?:$|[\s,;.)\]])`)
	clockAfter = regexp.MustCompile(`^ \d\d?:\d\d`)

	otherCount = regexp.MustCompile(`(?i)attempt|try|tries|page|progress|batch|chunk|step|item|시도|페이지|진행|배치|단계|번째`)
	leftOver   = regexp.MustCompile(`(?i)remain|left|avail|남은|남음|잔여|잔량`)
)

// fractionPatterns returns a pattern for each fraction in a line that stands beside a word and may be a limit's use.
func fractionPatterns(line string) (patterns []string) {
	if !hasFraction(line) {
		return nil
	}
	for _, m := range fraction.FindAllStringSubmatchIndex(line, 4) {
		part, _ := strconv.Atoi(line[m[2]:m[3]])
		whole, _ := strconv.Atoi(line[m[6]:m[7]])
		before, slash, after := line[max(m[2]-80, 0):m[2]], line[m[4]:m[5]], line[m[7]:]
		if part > whole || whole == 0 || clockAfter.MatchString(after) {
			continue
		}
		var head, tail string
		if word := wordBefore.FindStringSubmatch(before); word != nil {
			head = word[1] + word[2]
		} else if word := wordAfter.FindStringSubmatch(after); word != nil {
			tail = word[1] + word[2]
		}
		if head+tail == "" || otherCount.MatchString(head+tail) {
			continue
		}
		group := "used"
		if leftOver.MatchString(head + tail) {
			group = "remaining"
		}
		patterns = append(patterns, regexp.QuoteMeta(head)+`(?P<`+group+`>\d+)`+slash+`(?P<limit>\d+)`+regexp.QuoteMeta(tail))
	}
	return patterns
}

// hasFraction spares most lines the regular expression.
func hasFraction(line string) bool {
	for {
		before, after, ok := strings.Cut(line, "/")
		if !ok {
			return false
		}
		before, line = strings.TrimSuffix(before, " "), strings.TrimPrefix(after, " ")
		if before != "" && line != "" && before[len(before)-1]-'0' <= 9 && line[0]-'0' <= 9 {
			return true
		}
	}
}
