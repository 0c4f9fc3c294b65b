package format

import (
	"regexp"
	"strings"

	"ratetop/parse/internal/record"
)

// A healthy log talks of statuses too: in its summaries, its settings and its help. These match what comes before and
// after such a status, in lower case.
var (
	deniedAfter = regexp.MustCompile(`^` + nouns + `(?:0(?:$|[,;) 건회번])|없|미발생|하지 않|되지 않)`)
	talkBefore  = regexp.MustCompile(`(?:` +
		`(?:\b(?:no|zero|without|without any|number of|count of)|(?:with|[,:\]]|info) 0)(?: (?:requests?|calls?|were|was|returned|got|rejected|with))* ` + // no 429 errors
		`|\b(?:if|when|whenever|unless|in case of|avoid|prevent)(?: (?:we|it|the|api|server|gets?|returns?|receives?|hits?|hitting|is))*` + // if we get a 429
		`|\b(?:will|would|policy|config\w*|settings?|enabled|registered|ready)\b.* (?:on|for|upon)` + // will retry on 429
		`|retry[_-]?on|retry\w* (?:status codes|statuses)|forcelist|재시도 (?:대상|설정값?|정책)` +
		`|\b(?:40[138]|429|50[0234]) ?(?:,|\||or|and|또는|및)` + // the last of a list
		`)(?:[ :=(\["']|\b(?:an?|http|status|codes?)\b|상태|코드|응답)*$`)
	talkAfter = regexp.MustCompile(`^(?:` +
		` ?(?:,|\||or|and|또는|및) ?[45]\d\d(?:$|[,|\])]| (?:or|and|with|up|errors?|responses?)\b| ?[^\w ])` + // the first of a list
		`|` + nouns + `(?:[:=] ?\d+(?:$|[,;)]| \w+[:=])|\d[\d,]* ?건` + // a tally
		`|방지|(?:시|때|[할한는인일] ?(?:경우|때)(?:에는?)?|하면|받으면|대비)(?:$|[ ,]))` + // an if
		`)`)
	// trouble marks a line as a complaint, which only a plain denial can make harmless.
	trouble = regexp.MustCompile(`\b(?:WARN|WARNING|ERROR|FATAL|CRITICAL)\b|[\[=](?:warn|error)\b|(?i:failed (?:to|for|with)|exceeded|giving up|aborted)|실패(?:$|[^ :]|:? [^0])`)
)

const nouns = `(?:[ ):=을를이가은는]|too many requests|errors?|responses?|count|today|in the last [\w ]+|에러|오류|응답|발생|수신|횟수|건수)*`

// onlyTalks says whether a line speaks of the status at i, and reports no response. One that names a request does.
func (s *Scanner) onlyTalks(line string, i int) bool {
	if i < 0 || s.rec.Has(record.URL) || strings.Contains(line, "://") {
		return false
	}
	before, after := strings.ToLower(line[max(i-80, 0):i]), strings.ToLower(line[i+3:min(i+80, len(line))])
	// Most such lines are complaints, and talkBefore is by far the slowest pattern.
	return deniedAfter.MatchString(after) ||
		!trouble.MatchString(line[:min(len(line), maxProse)]) && (talkAfter.MatchString(after) || talkBefore.MatchString(before))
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
