// Package secret recognises credentials, and replaces each with a fingerprint that its owner can match.
package secret

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Fingerprint returns "tok-" and the first 8 hex digits of the token's SHA-256.
func Fingerprint(token string) string {
	if IsFingerprint(token) {
		return strings.Clone(token)
	}
	sum := sha256.Sum256([]byte(token))
	return "tok-" + hex.EncodeToString(sum[:4])
}

// IsFingerprint reports whether s has the form that Fingerprint gives.
func IsFingerprint(s string) bool {
	return len(s) == 12 && s[:4] == "tok-" && strings.Trim(s[4:], "0123456789abcdef") == ""
}

var signedKey = regexp.MustCompile(`(?:Credential|access-key|oauth_token|oauth_consumer_key|apiKey|username)="?([^/", ]+)`)

// Token returns the part of a credential that stays the same from call to call: no scheme, no signature. It is empty
// when the value is masked, which makes it neither a key nor a leak.
func Token(credential string) string {
	token := strings.TrimSpace(credential)
	if token == "" || isMaskWord(token) {
		return ""
	}
	if _, rest, ok := strings.Cut(token, " "); ok {
		token = strings.TrimSpace(rest)
		if strings.Contains(token, ",") {
			if m := signedKey.FindStringSubmatch(token); m != nil {
				token = m[1]
			}
		}
	}
	if Masked(token) || IsScheme(token) {
		return ""
	}
	return token
}

var schemes = [...]string{"bearer", "basic", "token", "bot", "kakaoak", "apikey", "api-key", "ssws", "oauth", "digest"}

// IsScheme reports whether a word is one that comes before a token in an Authorization header.
func IsScheme(word string) bool {
	for _, scheme := range schemes {
		if strings.EqualFold(word, scheme) {
			return true
		}
	}
	return false
}

// placeholder matches [REDACTED], <token>, {{key}}, ${KEY} and $KEY, also when cut at a space, but neither a password
// that starts with such a mark nor a name such as (주)한빛.
var placeholder = regexp.MustCompile(`^(?:(?:\$?[\[<{(]+|%5B)[\pL *_.:#-]*\d{0,3}(?:[\]>})]*|%5D)|\$[A-Z][A-Z_]*\d?)$`)

// Masked reports whether a value stands in for one that the log has hidden.
func Masked(s string) bool {
	if len(s) < 3 {
		return s == "" || s[0] == '*' || s[0] == '-' || s == "$" || s == "[]" || s == "{}"
	}
	switch first := s[0]; {
	case first == '[', first == '<', first == '$', first == '{', first == '(', first == '%':
		return placeholder.MatchString(s) || strings.Contains(s, "**")
	case strings.Contains(s, "**"), strings.Contains(s, "..."), first >= 0x80 && strings.ContainsAny(s, "█•●"), strings.HasSuffix(s, "…"):
		return true
	}
	return isMaskWord(s) || strings.Trim(s, "xX") == ""
}

var maskWords = [...]string{"redacted", "filtered", "masked", "hidden", "removed", "omitted", "scrubbed", "censored", "sanitized",
	"undefined", "null", "none", "true", "false"}

// isMaskWord reports whether a value is a word that stands for a hidden one, however it is framed: ==== REDACTED ====.
func isMaskWord(s string) bool {
	for s != "" && frames[s[0]] {
		s = s[1:]
	}
	for s != "" && frames[s[len(s)-1]] {
		s = s[:len(s)-1]
	}
	if s == "" || s[len(s)-1] <= '9' { // a shortcut: most names end in a digit, and no mask word does
		return false
	}
	return slices.ContainsFunc(maskWords[:], func(mask string) bool { return len(s) == len(mask) && strings.EqualFold(s, mask) })
}

// frameMarks may stand around a mask word.
const frameMarks = " =-_#~*!<>[]"

var frames = func() (set [256]bool) {
	for _, mark := range []byte(frameMarks) {
		set[mark] = true
	}
	return set
}()

// prefixes start the tokens of well-known issuers.
var prefixes = []string{
	"sk-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "live_sk_", "test_sk_", "live_gsk_", "test_gsk_", "whsec_",
	"ghp_", "gho_", "ghs_", "ghu_", "ghr_", "github_pat_", "glpat-", "gsk_", "hf_", "npm_", "dckr_pat_",
	"xoxb-", "xoxp-", "xoxa-", "xapp-", "shpat_", "shpca_", "shppa_", "shpss_", "AKIA", "ASIA", "AIza", "ya29.", "eyJ",
}

// The least lengths of a token.
const (
	minPrefixed          = 16 // keeps a name such as "sk-telecom" from passing for a token
	minPrefixedLowerCase = 32 // the same for "sk-telecom-billing", which has no digit or capital
	minMixed             = 20 // with no known prefix; shorter mixes of letters and digits are often names
)

// Prefixed reports whether s starts as a well-known issuer's tokens do.
func Prefixed(s string) bool {
	if len(s) < minPrefixed {
		return false
	}
	for _, p := range prefixes {
		if p[0] == s[0] && strings.HasPrefix(s, p) {
			return strings.ContainsAny(s[len(p):], "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") || len(s) >= minPrefixedLowerCase
		}
	}
	return false
}

// Likely reports whether a value that should be a name is a secret instead: it has a known prefix, or 20 or more
// characters that mix letters and digits.
func Likely(s string) bool {
	if len(s) < minPrefixed {
		return false
	}
	if scheme, _, ok := strings.Cut(s, " "); ok && IsScheme(scheme) || Prefixed(s) {
		return true
	}
	if number, ok := strings.CutPrefix(s, "projects/"); ok && strings.Trim(number, "0123456789") == "" {
		return false // Google's name for a consumer
	}
	return utf8.RuneCountInString(s) >= minMixed && lettersAndDigits(s)
}

func lettersAndDigits(s string) bool {
	return strings.ContainsAny(s, "0123456789") && strings.ContainsFunc(s, func(r rune) bool { return r|0x20 >= 'a' && r|0x20 <= 'z' })
}
