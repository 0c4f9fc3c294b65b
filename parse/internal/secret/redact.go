package secret

import (
	"regexp"
	"strings"
)

const (
	// between is what can stand between a name and its value: quotes, escaped or not, a separator, an opening bracket,
	// or the rest of a {"name":…,"value":…} pair.
	between = `(?:\\*["'])?\s*(?:,\s*\\*"value\\*"\s*:|=>|[:=]|%3[Dd]|,\s*b?\\*["'])\s*\[?\s*(?:b?\\*["'])?`
	word    = `[^\s"'\\&,;|<>(){}\[\]]+`
	schemes = `bearer|basic|token|bot|kakaoak|api-?key|ssws`
)

// patterns each capture the credentials in one kind of place.
var patterns = []*regexp.Regexp{
	regexp.MustCompile(`://([^/\s"]+)@|://([^/\s@":\[]+:\d*[^\d/\s@"?#\\][^\s@",]*)@`), // a password can hold a slash
	regexp.MustCompile(`(?i)authorization` + between + `(?:(?:aws4-[\w-]+|oauth|digest|cea|hmac[\w-]*) ([^\r\n|}]+)|(?:[\w-]{2,12}(?: +|%20))?(` + word + `))`),
	regexp.MustCompile(`(?i)cookie` + between + `([^"'\\\r\n]+)`),
	regexp.MustCompile(`(?i)(?:token|secret|passw(?:or)?d|pwd|(?:api|access|secret|private|service|subscription|auth)[-_ ]?key|credentials?|signature|\bsig|\bauth|\bjwt|session[-_]?id|토큰|비밀번호)` +
		between + `(?:(?:` + schemes + `) )?(` + word + `)`),
	regexp.MustCompile(`(?i)\b(?:bearer|basic|kakaoak)(?: +|%20|\+)([\w.~+/=-]{8,})`),
	regexp.MustCompile(`(?i)\b(?:pw|pass)(?:=|\\*"\s*:\s*\\*")(` + word + `)`),
	regexp.MustCompile(`/(?:token|key|secret)s?/([\w-]{20,})`),
	regexp.MustCompile(`(?i)[?&](?:key|code|access|appkey|appid)=([\w.~%+/=-]{8,})`),
	pathToken,
}

// loose each capture values that are credentials only if they look like it.
var loose = []struct {
	pattern *regexp.Regexp
	is      func(string) bool
}{
	{regexp.MustCompile(`(?i)(?:key|tenant|client[-_]?id|user)` + between + `(` + word + `)`), Likely},
	{regexp.MustCompile(`(?i)(?:token|key) +(` + word + `)`), Likely},
	{regexp.MustCompile(`([\w.-]{16,})`), Prefixed},
	{regexp.MustCompile(`(?:/|[?&][\w.-]+=)([\w-]{20,})`), opaque},
}

// opaque tells a path segment or a query's value that may be a token from an ordinary id: a UUID, an ObjectId, a slug.
func opaque(segment string) bool {
	mixedCase := segment != strings.ToLower(segment) && segment != strings.ToUpper(segment)
	return Likely(segment) && (mixedCase || len(segment) >= 32 && strings.Count(segment, "-") < 3)
}

// Redact replaces the credentials in text with their fingerprints. known lists values that the parser took for
// credentials by their place, which the text alone may not show.
func Redact(text string, known ...string) string {
	for _, value := range known {
		if token := Token(value); len(token) >= 4 {
			text = strings.ReplaceAll(text, token, Fingerprint(token))
		}
	}
	if len(text) < minPrefixed && !strings.ContainsAny(text, ":= %") {
		return text
	}
	for _, p := range patterns {
		text = replace(text, p, func(s string) bool { return !IsScheme(s) })
	}
	for _, l := range loose {
		text = replace(text, l.pattern, l.is)
	}
	return text
}

func replace(text string, p *regexp.Regexp, is func(string) bool) string {
	var out strings.Builder
	done := 0
	for _, m := range p.FindAllStringSubmatchIndex(text, -1) {
		for i := 2; i < len(m); i += 2 {
			if m[i] < 0 {
				continue
			}
			if value := text[m[i]:m[i+1]]; !Masked(value) && is(value) {
				out.WriteString(text[done:m[i]])
				out.WriteString(Fingerprint(value))
				done = m[i+1]
			}
		}
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}
