package format

import (
	"strings"

	"ratetop/parse/prose"
	"ratetop/parse/record"
)

// requestAt returns where the target starts, if a method ends at end and a path or URL follows it. Otherwise -1.
func requestAt(line string, end int) int {
	start := end
	for start > 0 && end-start < 7 && line[start-1]-'A' < 26 {
		start--
	}
	if !isMethod(line[start:end]) {
		return -1
	}
	rest := strings.TrimLeft(line[end:], ` :"',]`)
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, "request "), "to ")
	isRoute := len(rest) > 1 && rest[0] == '/' && rest[1]-'a' < 26 // PUT/users, but not GET/POST
	if len(rest) == len(line)-end && !isRoute || !strings.HasPrefix(rest, "/") && !strings.HasPrefix(rest, "http") {
		return -1
	}
	return len(line) - len(rest)
}

// findRequest offers the record the method and URL that a text names, and returns where the URL ends, or -1.
func (s *Scanner) findRequest(text string) (from, to int) {
	for end := 3; end < len(text); end++ {
		if b := text[end-1]; b-'A' >= 26 || isLetter(text[end]) {
			continue
		}
		if at := requestAt(text, end); at >= 0 {
			from = end
			for from > 0 && end-from < 7 && text[from-1]-'A' < 26 {
				from--
			}
			target := prose.Target(text[at:])
			s.rec.Offer(record.Method, text[from:end])
			s.rec.Offer(record.URL, target)
			return from, at + len(target)
		}
	}
	return -1, -1
}

// findURL offers the record the link that the text just read has called.
func (s *Scanner) findURL() {
	if method, url := s.prose.Called(); url != "" && !s.rec.Has(record.URL) {
		s.rec.Offer(record.URL, url)
		s.rec.Offer(record.Method, method)
	}
}

func isDisconnect(text string) bool {
	return hasAny(text, "ECONNRESET", "ECONNREFUSED", "ECONNABORTED", "onnection reset", "onnection refused", "socket hang up")
}

func hasAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}
