package secret

import (
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/cespare/xxhash/v2"
)

// secrecy is what a name says of its value.
type secrecy int

const (
	harmless secrecy = iota
	alias            // key, user, token_id: a secret only if Likely
	doubtful         // signing_key, auth_method, tokens: a secret if it mixes letters and digits, or is long
	everyday         // session, pass: a secret in a field, but doubtful in prose such as "tests pass: 12"
	certain
)

// The words of names. Endings also count at the end of a longer word, as in "accesstoken" and "jsessionid".
var (
	certainAnywhere = strings.Fields("password passwd passphrase passcode secret credential cookie signature authorization 비밀번호 암호")
	certainEndings  = strings.Fields("token pwd jwt 토큰 apikey accesskey privatekey servicekey subscriptionkey authkey")
	everydayEndings = strings.Fields("session sessionid sessid")
	everydayWords   = strings.Fields("pass pw sid sess pin otp totp hmac assertion verifier dsn")
	aliasWords      = strings.Fields("key keys tenant user clientid")

	// After a word of the lists above, these say that the value only names the secret, or only describes it.
	namingWords     = strings.Fields("id name alias")
	describingWords = strings.Fields("count limit remaining reset used usage type url uri ttl at in expires expiry ms length size")
)

// nameCache holds recent names by their hash. A log has few, and classifying one costs more than reading its whole line.
var nameCache [1024]atomic.Pointer[cachedName]

type cachedName struct {
	name  string
	level secrecy
}

// maxCachedName caps the bytes of a name that is kept in nameCache.
const maxCachedName = 100

func secrecyOf(name string) secrecy {
	if len(name) > maxCachedName {
		return classify(name)
	}
	slot := &nameCache[xxhash.Sum64String(name)%uint64(len(nameCache))]
	known := slot.Load()
	if known == nil || known.name != name {
		known = &cachedName{strings.Clone(name), classify(name)}
		slot.Store(known)
	}
	return known.level
}

// classify finds a name's secrecy from its words, as in user[password], X-Signing-Key, dbPassphrase.
func classify(name string) secrecy {
	level := harmless
	least := harmless // later words cannot lower the level below this, as in password_reset
	previous := ""
	for _, word := range wordsOf(name) {
		joined := previous + word
		endsIn := func(ending string) bool { return strings.HasSuffix(word, ending) || joined == ending }
		switch {
		case word == ".":
			level = min(level, doubtful)
		case strings.HasPrefix(previous, "idem") && (word == "key" || word == "token"):
			level = harmless
		case word == "tokens" && strings.Contains(strings.ToLower(name), "limit"):
		case slices.ContainsFunc(certainAnywhere, func(w string) bool { return strings.Contains(word, w) || joined == w }):
			level = certain
			least = doubtful
		case slices.ContainsFunc(certainEndings, endsIn), word == "auth", word == "sig":
			level = certain
		case slices.ContainsFunc(everydayEndings, endsIn), slices.Contains(everydayWords, word):
			level = max(level, everyday)
		case strings.HasSuffix(word, "tokens"), len(joined) > len("keys") && (endsIn("key") || word == "keys"):
			level = max(level, doubtful)
		case slices.Contains(aliasWords, word), joined == "clientid":
			level = max(level, alias)
		case slices.Contains(namingWords, word):
			level = min(level, alias)
		case slices.Contains(describingWords, word) && previous != "":
			level = least
		case level == alias && !slices.Contains([]string{"key", "keys"}, previous): // user_agent
			level = harmless
		case least == harmless:
			level = min(level, doubtful) // token_bucket, unlike password_confirmation
		}
		previous = word
	}
	return level
}

// wordsOf splits a name at marks, digits and capitals, into words in lower case. A dot is a word too.
func wordsOf(name string) (words []string) {
	start := 0
	var previous rune
	for i, r := range name + " " {
		if !unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			if unicode.IsLetter(previous) {
				words = append(words, strings.ToLower(name[start:i]))
			}
			start = i
		} else if !unicode.IsLetter(previous) {
			start = i
		}
		if r == '.' {
			words = append(words, ".")
		}
		previous = r
	}
	return words
}

// Named reports whether a column of this name holds secrets, whatever they look like.
func Named(name string) bool {
	level := secrecyOf(name)
	return level > doubtful || level == doubtful && strings.HasSuffix(strings.ToLower(name), "key")
}

// hides reports whether a value is a secret, under a name of this secrecy.
func (level secrecy) hides(value string) bool {
	if level == doubtful && !strings.Contains(value, " ") {
		return len(value) >= 8 && lettersAndDigits(value) || len(value) >= 20
	}
	return level > doubtful || level > harmless && Likely(value)
}

// opaque tells a path segment or a query's value that may be a token from an ordinary id: a UUID, an ObjectId, a slug.
func opaque(s string) bool {
	return len(s) >= 20 && Likely(s) &&
		(s != strings.ToLower(s) && s != strings.ToUpper(s) || len(s) >= 32 && strings.Count(s, "-") < 3)
}
