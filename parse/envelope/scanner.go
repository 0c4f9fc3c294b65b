package envelope

import (
	"bufio"
	"bytes"
	"unicode/utf8"

	"ratetop/parse/quoted"
	"ratetop/parse/view"
)

const (
	// maxString is as much of a string, such as a HAR's response body, as is kept.
	maxString = 16 << 10
	// maxRecord is as much of a record as is kept. It is past the cap on a line, so the rest counts as malformed.
	maxRecord = 1<<20 + 1
)

// A scanner cuts values out of a stream of JSON without checking them.
type scanner struct {
	in   *bufio.Reader
	kept []byte
}

func (s *scanner) discard(n int) { _, _ = s.in.Discard(n) } // the bytes are buffered

func (s *scanner) ahead() []byte {
	text, _ := s.in.Peek(Lookahead) // an error comes again when the text is used up
	return text
}

// buffered returns at least one byte, or an error.
func (s *scanner) buffered() ([]byte, error) {
	return s.in.Peek(max(s.in.Buffered(), 1))
}

// next passes over white space, and returns the byte after it without taking that.
func (s *scanner) next() (byte, error) {
	for {
		text, err := s.buffered()
		if err != nil {
			return 0, err
		}
		for i, b := range text {
			if b > ' ' {
				s.discard(i)
				return b, nil
			}
		}
		s.discard(len(text))
	}
}

// value takes the next value and returns it without white space. It is valid until the next.
func (s *scanner) value() ([]byte, error) {
	s.kept = s.kept[:0]
	for depth := 0; ; {
		text, err := s.buffered()
		if err != nil {
			return s.kept, err
		}
		n, done := s.compact(text, &depth)
		s.discard(n)
		if !done && n < len(text) {
			err = s.longString()
			done = depth == 0
		}
		s.kept = s.kept[:min(len(s.kept), maxRecord)]
		if done || err != nil {
			return s.kept, err
		}
	}
}

var isMark = [256]bool{'"': true, '{': true, '[': true, '}': true, ']': true, ' ': true, '\t': true, '\r': true, '\n': true}

// compact keeps text up to the end of the value, or up to a string that is for longString. It returns how much it used.
func (s *scanner) compact(text []byte, depth *int) (used int, done bool) {
	start, i := 0, 0
	for ; i < len(text) && !done; i++ {
		b := text[i]
		if *depth == 0 && len(s.kept)+i > 0 && (isMark[b] || b == ',') { // the end of a number or a word
			done = true
			break
		}
		if !isMark[b] {
			continue
		}
		switch b {
		case '"':
			end := stringEnd(text, i+1)
			if end == len(text) || end-i > maxString {
				s.kept = append(s.kept, text[start:i]...)
				return i, false
			}
			i, done = end, *depth == 0
		case '{', '[':
			*depth++
		case '}', ']':
			*depth--
			done = *depth <= 0
		default:
			s.kept = append(s.kept, text[start:i]...)
			for i+1 < len(text) && text[i+1] == ' ' {
				i++
			}
			start = i + 1
		}
	}
	s.kept = append(s.kept, text[start:i]...)
	return i, done
}

// stringEnd returns the place of the quote that ends a string, or the length of text.
func stringEnd(text []byte, start int) int {
	n := bytes.IndexByte(text[start:], '"')
	if n < 0 {
		return len(text)
	}
	if text[start+n-1] != '\\' {
		return start + n
	}
	return quoted.End(view.String(text), start)
}

// longString takes a string that is too long to keep or is not all buffered. It cuts between characters.
func (s *scanner) longString() error {
	s.discard(1)
	s.kept = append(s.kept, '"')
	escaped, dropping := 0, false // escaped is how many bytes of an escape are left
	for length := 0; ; length++ {
		b, err := s.in.ReadByte()
		switch {
		case err != nil:
			return err
		case escaped == 1 && b == 'u':
			escaped = len("0000")
		case escaped > 0:
			escaped--
		case b == '"':
			s.kept = append(s.kept, b)
			return nil
		default:
			dropping = dropping || length >= maxString && utf8.RuneStart(b)
			if b == '\\' {
				escaped = 1
			}
		}
		if !dropping {
			s.kept = append(s.kept, b)
		}
	}
}
