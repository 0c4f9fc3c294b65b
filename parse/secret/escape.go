package secret

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// unescaped is a text with some of its escapes undone.
type unescaped struct {
	text    string
	before  *unescaped // the text with one level more; nil while nothing is undone
	undone  *escape
	origins []int // where each byte, and the end, were in before; made when a credential is found
}

// origin is where a byte was in the text as written.
func (u *unescaped) origin(i int) int {
	if u.before == nil {
		return i
	}
	if u.origins == nil {
		u.undone.walk(u.before.text, func(plain string, from int, escaped bool) {
			for n := range len(plain) {
				if escaped {
					n = 0
				}
				u.origins = append(u.origins, from+n)
			}
		})
		u.origins = append(u.origins, len(u.before.text))
	}
	return u.before.origin(u.origins[i])
}

// An escape is one kind of escape.
type escape struct {
	starts [2]byte
	read   func(s string) (plain string, size int) // what the start of s stands for and its bytes, or a size of 0
}

var (
	backslashEscapes = &escape{[2]byte{'\\', 0x1b}, backslashEscape}
	webEscapes       = &escape{[2]byte{'%', '&'}, webEscape}
)

// walk shows each escape of a text, and each stretch between them, with its place.
func (e *escape) walk(text string, visit func(plain string, from int, escaped bool)) {
	done := 0
	for i := 0; i < len(text); i++ {
		if text[i] != e.starts[0] && text[i] != e.starts[1] {
			continue
		}
		if plain, size := e.read(text[i:]); size > 0 {
			visit(text[done:i], done, false)
			visit(plain, i, true)
			done = i + size
			i = done - 1
		}
	}
	visit(text[done:], done, false)
}

func (e *escape) occursIn(text string) bool {
	for _, start := range e.starts {
		for rest := text; ; rest = rest[1:] {
			i := strings.IndexByte(rest, start)
			if i < 0 {
				break
			}
			rest = rest[i:]
			if _, size := e.read(rest); size > 0 {
				return true
			}
		}
	}
	return false
}

// undo returns the text with one level of one kind of escape undone, or nil if it has none.
func (u *unescaped) undo() *unescaped {
	for _, e := range [...]*escape{backslashEscapes, webEscapes} {
		if e.occursIn(u.text) {
			text := make([]byte, 0, len(u.text))
			e.walk(u.text, func(plain string, _ int, _ bool) { text = append(text, plain...) })
			return &unescaped{text: string(text), before: u, undone: e}
		}
	}
	return nil
}

// backslashEscape reads the escapes of JSON, nginx and string literals, and the colour codes that they can hide.
func backslashEscape(s string) (string, int) {
	switch {
	case len(s) < 2:
	case s[:2] == "\x1b[":
		if rest := strings.TrimLeft(s[2:], "0123456789;"); strings.HasPrefix(rest, "m") {
			return "", len(s) - len(rest) + 1
		}
	case s[0] != '\\':
	case s[1] == '/', s[1] == '\'':
		return s[1:2], 2
	default:
		if r, multibyte, rest, err := strconv.UnquoteChar(s, '"'); err == nil && multibyte {
			return string(r), len(s) - len(rest)
		} else if err == nil {
			return string([]byte{byte(r)}), len(s) - len(rest)
		}
	}
	return "", 0
}

// webEscape reads a percent escape, or a quote or ampersand as HTML writes it.
func webEscape(s string) (string, int) {
	if len(s) >= 3 && s[0] == '%' {
		var b [1]byte
		if _, err := hex.Decode(b[:], []byte{s[1], s[2]}); err == nil {
			return string(b[:]), 3
		}
	}
	if strings.HasPrefix(s, "&quot;") {
		return `"`, len("&quot;")
	}
	if strings.HasPrefix(s, "&amp;") {
		return "&", len("&amp;")
	}
	return "", 0
}
