package prose

import "strings"

// A word is a number, a link, a path, a phrase of the vocabulary, or any other word.
type word struct {
	start, end int
	marks      mark
	value      float32
}

func (w word) is(m mark) bool { return w.marks&m != 0 }

func isDigit(b byte) bool  { return b-'0' <= 9 }
func isUpper(b byte) bool  { return b-'A' < 26 }
func isLower(b byte) bool  { return b-'a' < 26 }
func isLetter(b byte) bool { return isLower(b | 0x20) }

// isHangul says whether a byte starts a Korean syllable, which is three bytes long.
func isHangul(b byte) bool { return b-0xea <= 3 }

// nextWord finds the first word from i on: letters up to a change of case, digits with the marks between them, or one
// Korean syllable. It is empty at the end of the text.
func nextWord(text string, i int) (start, end int) {
	for ; i < len(text); i++ {
		switch b := text[i]; {
		case isLetter(b):
			return i, endOfLetters(text, i)
		case isDigit(b):
			return i, endOfDigits(text, i)
		case isHangul(b):
			return i, min(i+3, len(text))
		case b == '\\' && i+1 < len(text) && isLower(text[i+1]): // an escaped line break
			i++
		}
	}
	return len(text), len(text)
}

func endOfLetters(text string, start int) int {
	i := start
	for i < len(text) && isUpper(text[i]) {
		i++
	}
	if i-start > 1 && i+1 < len(text) && isLower(text[i]) && isLower(text[i+1]) { // HTTPError
		return i - 1
	}
	for i < len(text) && isLower(text[i]) {
		i++
	}
	return i
}

func endOfDigits(text string, i int) int {
	for ; i < len(text); i++ {
		b := text[i]
		if !isDigit(b) && (b != '.' && b != ':' && b != ',' && b != '-' || i+1 == len(text) || !isDigit(text[i+1])) {
			break
		}
	}
	return i
}

// split fills r.words, and r.marks with all that they have.
func (r *Reader) split(text string) {
	r.text, r.words, r.marks = text, r.words[:0], 0
	for at := 0; ; {
		start, end := nextWord(text, at)
		if start == end {
			return
		}
		w := word{start: start, end: end}
		switch {
		case isDigit(text[start]):
			w.marks = number
			if end-start == len("429.429") && text[start:start+3] == text[start+4:end] && r.at(len(r.words)-1).is(link) {
				w.end = start + 3 // .NET prints a status that it has no name for as its own name
			}
		case text[start] == 'h' && strings.HasPrefix(text[end:], "://"):
			w.marks, w.end = link, start+len(Target(text[start:]))
		case start > 0 && text[start-1] == '/' && (start == 1 || strings.IndexByte(" \t\"'(=", text[start-2]) >= 0):
			w.marks, w.start, w.end = path, start-1, start+len(Target(text[start:]))
		default:
			lookUp(text, &w)
		}
		at = w.end
		r.marks |= w.marks
		r.words = append(r.words, w)
	}
}

// lookUp grows a word into the longest phrase that starts with it.
func lookUp(text string, w *word) {
	hash := extend(hashSeed, text[w.start:w.end])
	for end := w.end; ; {
		e := slotOf(hash)
		if e.isPhrase {
			w.end, w.marks, w.value = end, e.marks, e.value
		}
		if !e.isPrefix || end == len(text) {
			return
		}
		last := end
		var start int
		if start, end = nextWord(text, last); start == end || start > last+1 || start > last && text[last] != ' ' && strings.IndexByte("_-.'/", text[last]) < 0 {
			return
		}
		hash = extend(hash, text[start:end])
	}
}

// Target returns the URL or path that a text starts with.
func Target(s string) string {
	if n := strings.IndexAny(s, " \t\n\"'`<>\\"); n >= 0 {
		s = s[:n]
	}
	return strings.TrimRight(s, ".,:;)]")
}

// at returns a word, or an empty one beyond either end of the text.
func (r *Reader) at(i int) word {
	switch {
	case i < 0:
		return word{}
	case i >= len(r.words):
		return word{start: len(r.text), end: len(r.text)}
	}
	return r.words[i]
}

func (r *Reader) has(m mark) bool { return r.marks&m != 0 }

func (r *Reader) spelling(i int) string { return r.text[r.at(i).start:r.at(i).end] }

// gap returns what lies between a word and the one before it.
func (r *Reader) gap(i int) string { return r.text[r.at(i-1).end:r.at(i).start] }

// rest returns what follows a word.
func (r *Reader) rest(i int) string { return r.text[r.at(i).end:] }

// gapIsOnly says whether nothing but these characters lies before a word.
func (r *Reader) gapIsOnly(i int, characters string) bool {
	gap := r.gap(i)
	return gap == "" || gap == " " && characters[0] == ' ' || strings.Trim(gap, characters) == ""
}

// find returns the first word in a range that has a mark, or -1.
func (r *Reader) find(m mark, from, to int) int {
	for i := max(from, 0); i <= to && i < len(r.words); i++ {
		if r.words[i].is(m) {
			return i
		}
	}
	return -1
}
