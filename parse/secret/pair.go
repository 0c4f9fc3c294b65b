package secret

import (
	"slices"
	"strings"
)

func isWordByte(b byte) bool {
	return b|0x20 >= 'a' && b|0x20 <= 'z' || b >= '0' && b <= '9' || b == '_' || b == '-'
}

func isTokenByte(b byte) bool { return isWordByte(b) || b == '.' }
func isNameByte(b byte) bool  { return isTokenByte(b) || b == '[' || b == ']' || b >= 0x80 }
func isQuote(b byte) bool     { return b == '"' || b == '\'' }
func isSpace(b byte) bool     { return b == ' ' || b == '\t' }
func isValueByte(b byte) bool { return b > ' ' && strings.IndexByte(`"'\&,;|<>)}]`, b) < 0 }

// at returns the byte at i, or 0 outside the text.
func (s *search) at(i int) byte {
	if i < 0 || i >= len(s.text) {
		return 0
	}
	return s.text[i]
}

// skip returns the end of the run of bytes of one kind that starts at i.
func (s *search) skip(i int, is func(byte) bool) int {
	for i < len(s.text) && is(s.text[i]) {
		i++
	}
	return i
}

// A byteSet has a bit for each letter, whatever its case, and for each kind of mark that the search looks out for.
type byteSet uint32

const (
	slash byteSet = 1 << ('z' - 'a' + 1 + iota)
	atSign
	endsName  // no name holds it
	endsToken // no token holds it
	mayAssign // a value may follow a name that it ends
	space

	letters = slash - 1
)

var byteSets = func() (sets [256]byteSet) {
	for i := range sets {
		b := byte(i)
		add := func(set byteSet, holds bool) {
			if holds {
				sets[i] |= set
			}
		}
		add(1<<(b|0x20-'a'), b|0x20-'a' < 26)
		add(letters, b >= 0x80) // the lower case of a few such letters is ASCII
		add(slash, b == '/')
		add(atSign, b == '@')
		add(space, b == ' ')
		add(endsName, !isNameByte(b))
		add(endsToken, !isTokenByte(b))
		add(mayAssign, isQuote(b) || isSpace(b) || b == '=' || b == ':' || b == '>')
	}
	return sets
}()

// names tries each word of the text as a token, and as the name of a value. Every byte of every URL that `events` prints
// comes through here, so the text is looked at closely only where a byte calls for it.
func (s *search) names() {
	text := s.text
	var seen byteSet
	start := 0 // of the token
	for i := 0; i < len(text); i++ {
		var set byteSet
		start, i, set, seen = nextToLookAt(text, start, i, seen)
		if i == len(text) {
			break
		}
		if i-start >= minPrefixed {
			s.token(start, i)
		}
		start = i + 1
		if set&mayAssign != 0 {
			s.nameBefore(i)
			skipped, skippedBytes := shortTokens(text[start:])
			start, i, seen = start+skipped, i+skipped, seen|skippedBytes
		}
	}
	s.token(start, len(text))
	s.bytes = seen
}

// nextToLookAt goes from i to the next byte that ends a long token or may assign, or to the end. It keeps the start of
// the token up to date, and adds the bytes on its way to seen. Inlined, its loop would not stay in registers.
//
//go:noinline
func nextToLookAt(text string, start, i int, seen byteSet) (tokenStart, at int, set, allSeen byteSet) {
	for ; uint(i) < uint(len(text)); i++ {
		set = byteSets[text[i]]
		seen |= set
		if set&endsToken == 0 {
			continue
		}
		if i-start >= minPrefixed || set&mayAssign != 0 {
			break
		}
		start = i + 1
	}
	return start, i, set, seen
}

// shortTokens returns the length of a list of tokens that are too short to be secrets, such as ids, and its bytes. It goes
// by steps in each of which a token ends and nothing may assign.
func shortTokens(text string) (length int, seen byteSet) {
	const step = minPrefixed / 2
	for ; length+step <= len(text); length += step {
		b := text[length : length+step]
		set := byteSets[b[0]] | byteSets[b[1]] | byteSets[b[2]] | byteSets[b[3]] | byteSets[b[4]] | byteSets[b[5]] | byteSets[b[6]] | byteSets[b[7]]
		if set&(endsToken|mayAssign) != endsToken {
			break
		}
		seen |= set
	}
	for length > 0 && byteSets[text[length-1]]&endsToken == 0 {
		length--
	}
	return length, seen
}

func (s *search) token(from, to int) {
	if Prefixed(s.text[from:to]) {
		s.hide(from, to)
	} else if s.at(from-1) == '/' {
		s.hideOpaque(from)
	}
}

func (s *search) nameBefore(to int) {
	from := to
	for from > 0 && byteSets[s.text[from-1]]&endsName == 0 {
		from--
	}
	if from < to {
		s.pair(from, to)
	}
}

func (s *search) hideOpaque(from int) {
	if to := s.skip(from, isWordByte); opaque(s.text[from:to]) {
		s.hide(from, to)
	}
}

// pair hides the value that follows a name, if the name calls for it.
func (s *search) pair(from, to int) {
	name := s.text[from:to]
	if strings.EqualFold(name, "key") && s.at(from-1) == ' ' { // "API key: …"
		longer := s.text[strings.LastIndexByte(s.text[:from-1], ' ')+1 : to]
		if !strings.ContainsAny(longer, "=:") && secrecyOf(longer) == certain {
			name = longer
		}
	}
	end := s.skip(to, isQuote)
	quote := s.text[to:end]
	mark := s.skip(end, func(b byte) bool { return isSpace(b) || b == ']' })
	value := s.skip(min(mark+1, len(s.text)), func(b byte) bool { return isSpace(b) || b == '>' })
	switch before, separator := s.at(from-1), s.at(mark); {
	case separator == '=' && (before == '?' || before == '&'):
		level := secrecyOf(name)
		if slices.Contains([]string{"key", "code", "access", "appkey", "appid"}, strings.ToLower(name)) && s.skip(value, isValueByte) >= value+8 {
			level = certain
		}
		s.hideOpaque(mark + 1)
		s.value(mark+1, level, "")
	case separator == ':' && quote == "":
		level := secrecyOf(name)
		if level == everyday {
			level = doubtful
		}
		if !strings.HasSuffix(s.text[:from], "//") { // a host and its port
			s.value(value, level, "")
		}
	case separator == '=', separator == ':', separator == '>' && (before == '<' || before == ':'):
		s.value(value, secrecyOf(name), quote)
	case separator == ',' && quote != "": // ("token", "…") or {"name": "token", "value": "…"}
		if rest, ok := strings.CutPrefix(s.text[value:], quote+"value"+quote); ok {
			value = len(s.text) - len(strings.TrimLeft(rest, ": "))
		}
		if isQuote(s.at(value)) || s.at(value) == 'b' && isQuote(s.at(value+1)) {
			s.value(value, secrecyOf(name), quote)
		}
	case mark > to && quote == "" && strings.HasPrefix(name, "--") && separator != '-':
		s.value(mark, secrecyOf(name), "")
	case mark > to && quote == "" && (strings.EqualFold(name, "key") || secrecyOf(name) == certain): // "bad token …"
		s.value(mark, alias, "")
	}
}

// value hides the value that starts at from, and returns its end. nameQuote is the quote that closed its name, which
// CSV doubles.
func (s *search) value(from int, level secrecy, nameQuote string) int {
	if level == harmless || from >= len(s.text) {
		return from
	}
	if s.at(from) == 'b' && isQuote(s.at(from+1)) { // Python's bytes
		from++
	}
	if first := s.at(from); first == '[' || first == '{' {
		return s.list(from, level, nameQuote)
	}
	to := s.bareEnd(from)
	end := to
	if isQuote(s.at(from)) {
		quote := s.text[from : from+1]
		if nameQuote == `""` && s.at(from+1) == '"' {
			quote = nameQuote
		}
		from += len(quote)
		if nameQuote == "" && strings.IndexByte(" ,}", s.at(from)) >= 0 { // the quote ends a text such as "/x?token="
			return from
		}
		for to = from; to < len(s.text) && !strings.HasPrefix(s.text[to:], quote); to++ {
			if s.text[to] == '\\' && to+1 < len(s.text) {
				to++
			}
		}
		end = min(to+len(quote), len(s.text))
		if nameQuote != "" && s.at(end) == ':' { // it is the next name
			return end
		}
	} else if IsScheme(s.text[from:to]) && s.at(to) == ' ' {
		to = s.bareEnd(to + 1)
		end = to
	}
	if scheme, _, ok := strings.Cut(s.text[from:to], " "); ok && IsScheme(scheme) {
		from += len(scheme) + 1
	}
	if level.hides(s.text[from:to]) {
		s.hide(from, to)
	}
	return end
}

// bareEnd returns the end of a value without quotes. A mark inside a password ends it only if another pair follows.
func (s *search) bareEnd(from int) int {
	to := s.skip(from, isValueByte)
	for to > from && strings.IndexByte(",;|)]}", s.at(to)) >= 0 {
		next := s.skip(to+1, isValueByte)
		if next == to+1 || strings.ContainsAny(s.text[to:next], "=:") {
			break
		}
		to = next
	}
	return to
}

// maxPlaceholder is how far to look for the end of a value such as [REDACTED].
const maxPlaceholder = 40

// list hides the values in the brackets that open at from, and returns their end.
func (s *search) list(from int, level secrecy, nameQuote string) int {
	if from < s.listEnd[level] {
		return s.listEnd[level]
	}
	head := s.text[from:min(from+maxPlaceholder, len(s.text))]
	if end := strings.IndexAny(head, `]}"'`); end > 0 && !isQuote(head[end]) && Masked(head[:end+1]) {
		return from + end + 1
	}
	i := from + 1
	if s.at(from) == '{' && level == alias { // a user's record, whose fields have names of their own
		return i
	}
	for i < len(s.text) && s.text[i] != ']' && s.text[i] != '}' {
		if s.text[i] == ':' {
			i++
		} else {
			i = max(s.value(i, level, nameQuote), i+1)
		}
	}
	s.listEnd[level] = min(i+1, len(s.text))
	return s.listEnd[level]
}
