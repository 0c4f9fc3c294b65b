package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A span is the place of a credential in a text, and the credential without escapes.
type span struct {
	from, to int
	value    string
}

// maxEscapes caps how many times over a text is unescaped.
const maxEscapes = 6

// Redact replaces the credentials in text with their fingerprints, and leaves the rest as it was written. known lists
// values that the parser took for credentials by their place, which the text alone may not show.
//
// It looks again after undoing each level of escapes: only the escaped text shows that a%26b is one value, and only the
// unescaped text that %26key%3D is a name.
func Redact(text string, known ...string) string {
	var found []span
	view := &unescaped{text: text}
	for range maxEscapes + 1 {
		s := search{unescaped: view, found: found}
		s.knownValues(known)
		s.names()
		s.patterns()
		found = s.found
		view = view.undo()
		if view == nil {
			break
		}
	}
	if len(found) == 0 {
		return text
	}
	slices.SortStableFunc(found, func(a, b span) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	var out strings.Builder
	done := 0
	for _, s := range found {
		if s.from >= done {
			out.WriteString(text[done:s.from] + Fingerprint(s.value))
		}
		done = max(done, s.to)
	}
	return out.String() + text[done:]
}

// A search collects the credentials in a text at one level of escapes.
type search struct {
	*unescaped
	found   []span           // in the text as it was written
	bytes   byteSet          // of the text, once its names have been tried
	listEnd [certain + 1]int // by secrecy, where the last list ended, so that nested lists are read once
}

func (s *search) hide(from, to int) {
	if value := s.text[from:to]; !Masked(value) && !IsScheme(value) {
		s.found = append(s.found, span{s.origin(from), s.origin(to), value})
	}
}

func (s *search) knownValues(known []string) {
	for _, value := range known {
		token := Token(value)
		if len(token) < 4 {
			continue
		}
		s.hideEvery(token)
		if first, _, ok := strings.Cut(value, " "); ok && !IsScheme(first) { // a passphrase, or a list of cookies
			s.hideEvery(value)
		}
	}
}

func (s *search) hideEvery(value string) {
	for at := 0; ; at += len(value) {
		i := strings.Index(s.text[at:], value)
		if i < 0 {
			return
		}
		at += i
		s.hide(at, at+len(value))
	}
}

// userFlag matches the user and password of curl's -u, in a command line or a list of arguments.
var userFlag = regexp.MustCompile(`[\s"'](?:-[a-zA-Z]*[uU]|--(?:proxy-)?user)(?:["'],)?[ =]*(?:'([^':]*:[^']*)|"([^":,]*:[^"]*)|([^\s"'\\:]*:[^\s"'\\]*))`)

// patterns capture credentials that their shape or place gives away. Regular expressions are slow, so each runs only
// on a text that has its clue in lower case.
var patterns = []struct {
	clue    string
	pattern *regexp.Regexp
}{
	{"@", regexp.MustCompile(`://([^/\s"]+)@|://([^/\s@":\[]+:\d*[^\d/\s@"?#\\][^\s@",]*)@`)}, // a password can hold a slash
	{"authorization", regexp.MustCompile(`(?i)authorization\s*[:=]\s*(?:(?:aws4-[\w-]+|oauth|digest|cea|hmac[\w-]*) ([^\r\n|}]+)|[\w-]{2,12} +([\w.~+/=:-]+))`)},
	{"cookie", regexp.MustCompile(`(?i)cookie\s*[:=]\s*([^\s"'\\\[{][^"'\\\r\n]*)`)},
	{"bearer", regexp.MustCompile(`(?i)\bbearer[ +]+([\w.~+/=-]{8,})`)},
	{"basic", regexp.MustCompile(`(?i)\bbasic[ +]+([\w.~+/=-]{8,})`)},
	{"kakaoak", regexp.MustCompile(`(?i)\bkakaoak[ +]+([\w.~+/=-]{8,})`)},
	{"private key", regexp.MustCompile(`(?s)-BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-+(.+?)(?:-----END|"|$)`)},
	{"curl", userFlag}, {"--user", userFlag}, {" -u ", userFlag},
	{"curl", regexp.MustCompile(`\s-b +(?:'([^']+)|"([^"]+)|([^\s"'\\]+))`)},
	{"/token", regexp.MustCompile(`/tokens?/([\w-]{20,})`)},
	{"/key", regexp.MustCompile(`/keys?/([\w-]{20,})`)},
	{"/secret", regexp.MustCompile(`/secrets?/([\w-]{20,})`)},
	{"/bot", pathToken}, {"/services/t", pathToken}, {"/webhooks/", pathToken},
}

// clueBytes holds the bytes of each pattern's clue. A text that lacks one of them need not be searched.
var clueBytes = func() (sets []byteSet) {
	for _, p := range patterns {
		var set byteSet
		for _, b := range []byte(p.clue) {
			set |= byteSets[b]
		}
		sets = append(sets, set)
	}
	return sets
}()

// hasClue reports whether a text holds a clue in either case.
func hasClue(text, clue string) bool {
	for _, first := range [...]byte{clue[0], clue[0] &^ 0x20} {
		for rest := text; ; rest = rest[1:] {
			i := strings.IndexByte(rest, first)
			if i < 0 || len(rest)-i < len(clue) {
				break
			}
			rest = rest[i:]
			if strings.EqualFold(rest[:len(clue)], clue) {
				return true
			}
		}
	}
	return false
}

func (s *search) patterns() {
	text := s.text
	if s.bytes&letters == letters { // it may not be ASCII
		text = strings.ToLower(text)
	}
	for i, p := range patterns {
		if clueBytes[i]&^s.bytes != 0 || !hasClue(text, p.clue) {
			continue
		}
		for _, m := range p.pattern.FindAllStringSubmatchIndex(s.text, -1) {
			for i := 2; i < len(m); i += 2 {
				if m[i] >= 0 {
					s.hide(m[i], m[i+1])
				}
			}
		}
	}
}
