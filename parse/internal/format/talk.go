package format

import (
	"regexp"
	"strings"

	"ratetop/parse/internal/record"
)

// A healthy log talks of statuses too: in its summaries, its settings and its help. These match what comes before and
// after such a status, in lower case.
var (
	talkBefore = regexp.MustCompile(`(?:` +
		`\b(?:no|zero|0|without|without any|total|number of|count of)` + // no 429 errors
		`|\b(?:if|when|whenever|unless|in case of|avoid|prevent)(?: (?:we|it|the|api|server|gets?|got|returns?|receiv\w+|hit\w*|is))*` + // if we get a 429
		`|\b(?:will|would|policy|config\w*|settings?|enabled|registered|ready|retries)\b.* (?:on|for|upon)` + // will retry on 429
		`|(?:retry[_-]?on|retryable status codes|forcelist|statuses|대상|설정값?|정책)` +
		`|\b[45]\d\d ?(?:,|\||or|and|또는|및)` + // the last of a list
		`)(?:[ :=(\["']|\b(?:an?|http|status|codes?)\b|상태|코드|응답)*$`)
	talkAfter = regexp.MustCompile(`^(?:` +
		` ?(?:,|\||or|and|또는|및) ?[45]\d\d(?:$|[,|\])]| (?:or|and|with|up|errors?|responses?)\b| ?[^\w ])` + // the first of a list
		`|` + nouns + `(?:[:=] ?\d+(?:$|[,;)]| \w+[:=])|[:=]? ?(?:\d[\d,]* ?건|0 ?[회번])` + // a tally
		`|(?:[은는이가] )?없|(?:하지 않|되지 않)|(?:시|때|[할한는인일] ?(?:경우|때)(?:에는?)?|하면|받으면|대비|방지)(?:$|[ ,]))` + // none, or an if
		`)`)
)

const nouns = `(?: |\)|too many requests|errors?|responses?|에러|오류|응답|발생|수신|횟수|건수)*`

// onlyTalks says whether a line speaks of the status at i, and reports no response. One that names a request does.
func (s *Scanner) onlyTalks(lower string, i int) bool {
	if i < 0 || s.rec.Has(record.URL) || strings.Contains(lower, "://") {
		return false
	}
	return talkBefore.MatchString(lower[max(i-80, 0):i]) || talkAfter.MatchString(lower[i+3:min(i+80, len(lower))])
}

// placeOf returns where a status first stands alone in a line, or -1.
func placeOf(status, line string) int {
	for i := range len(line) {
		if line[i] == status[0] && strings.HasPrefix(line[i:], status) && statusAt(line, i) {
			return i
		}
	}
	return -1
}
