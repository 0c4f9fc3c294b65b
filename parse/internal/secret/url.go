package secret

import (
	"regexp"
	"strings"
)

// InQuery returns the credential among a query's parameters, or "". Signatures and cursors are no credentials: they
// change with every call.
func InQuery(query string) string {
	for query != "" {
		var pair string
		pair, query, _ = strings.Cut(query, "&")
		name, value, _ := strings.Cut(pair, "=")
		if len(value) < 6 || len(name) < 3 {
			continue
		}
		if last := name[len(name)-1] | 0x20; last != 'y' && last != 'n' && last != 't' {
			continue
		}
		switch strings.ToLower(name) {
		case "access_token", "accesstoken", "api_key", "apikey", "api-key", "api_token", "auth_token", "private_token",
			"servicekey", "subscription-key", "client_secret", "authkey", "auth_key", "access_key":
			return Token(value)
		case "token", "key":
			if Likely(value) {
				return Token(value)
			}
		}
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
