package secret

import (
	"regexp"
	"slices"
	"strings"
)

// NextParameter cuts the first parameter off a query.
func NextParameter(query string) (name, value, rest string) {
	i := 0
	for i < len(query) && query[i] != '=' && query[i] != '&' {
		i++
	}
	name, rest = query[:i], query[min(i+1, len(query)):]
	if i == len(query) || query[i] == '&' {
		return name, "", rest
	}
	if end := strings.IndexByte(rest, '&'); end >= 0 {
		return name, rest[:end], rest[end+1:]
	}
	return name, rest, ""
}

// The names of query parameters that hold a credential: always, or only if the value looks like one. InParameter
// passes over a name that does not end in y, n or t.
var (
	credentialParameters = []string{"access_token", "accesstoken", "api_key", "apikey", "api-key", "api_token", "auth_token",
		"private_token", "servicekey", "subscription-key", "client_secret", "authkey", "auth_key", "access_key"}
	doubtfulParameters = []string{"token", "key"}
)

// InParameter returns the credential that a query's parameter is, or "". Signatures and cursors are no credentials: they
// change with every call.
func InParameter(name, value string) string {
	if len(value) < 6 || len(name) < 3 {
		return ""
	}
	if last := name[len(name)-1] | 0x20; last != 'y' && last != 'n' && last != 't' {
		return ""
	}
	name = strings.ToLower(name)
	if slices.Contains(credentialParameters, name) || slices.Contains(doubtfulParameters, name) && Likely(value) {
		return Token(value)
	}
	return ""
}

// pathToken matches the paths that hold a token: Telegram's bots, and Slack's and Discord's webhooks.
var pathToken = regexp.MustCompile(`/bot(\d+(?::|%3[Aa])[\w-]+)|/services/T\w+/B\w+/(\w+)|/webhooks/\d{10,}/([\w-]{20,})`)

// InPath returns the token in a path, or "".
func InPath(path string) string {
	if strings.Contains(path, "/bot") || strings.Contains(path, "/services/T") || strings.Contains(path, "/webhooks/") {
		if m := pathToken.FindStringSubmatch(path); m != nil {
			return m[1] + m[2] + m[3]
		}
	}
	for segment := range strings.SplitSeq(path, "/") {
		if Prefixed(segment) {
			return segment
		}
	}
	return ""
}
