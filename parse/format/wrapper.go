package format

import (
	"regexp"
	"slices"
	"strings"

	"ratetop/parse/record"
)

// wrappers each take off what a runtime or a log shipper put before a line, and note its time and its job. They
// return the line unchanged when it is not theirs.
var wrappers = []func(s *Scanner, line string) string{
	(*Scanner).kubectl,     // [pod/web-1/app] …
	(*Scanner).compose,     // web-1  | …
	(*Scanner).actionsStep, // job⇥step⇥2026-…Z …
	(*Scanner).syslog,      // Dec 25 15:25:45 host app[7]: …
	(*Scanner).stamped,     // 2026-12-25T15:25:45Z …, and what CRI, logcli and rsyslog add to it
}

func (s *Scanner) peel(line string) string {
	if isDigit(line[0]) && !s.Has(line, '\t') { // of the wrappers, only stamped starts with a digit
		return s.stamped(line)
	}
	for _, peel := range wrappers {
		line = peel(s, line)
		if line == "" {
			break
		}
	}
	return line
}

func (s *Scanner) kubectl(line string) string {
	if rest, ok := strings.CutPrefix(line, "[pod/"); ok {
		if name, rest, ok := strings.Cut(rest, "] "); ok {
			pod, _, _ := strings.Cut(name, "/")
			s.rec.Offer(record.Container, pod)
			return rest
		}
	}
	return line
}

func (s *Scanner) compose(line string) string {
	if !isLetter(line[0]) {
		return line
	}
	name, rest, _ := strings.Cut(line, " ")
	rest, ok := strings.CutPrefix(strings.TrimLeft(rest, " "), "|")
	if !ok || isLevel(name) || strings.ContainsAny(name, "=:") {
		return line
	}
	s.rec.Offer(record.Container, name)
	return strings.TrimPrefix(rest, " ")
}

func isLevel(word string) bool {
	if word != "" && (!isLetter(word[0]) || !isLetter(word[len(word)-1])) {
		word = strings.Trim(word, "[]:")
	}
	return slices.ContainsFunc(levels[:], func(level string) bool { return len(word) == len(level) && strings.EqualFold(word, level) })
}

var levels = [...]string{"info", "debug", "warn", "error", "trace", "notice", "warning", "fatal", "critical"}

func (s *Scanner) actionsStep(line string) string {
	if !s.Has(line, '\t') {
		return line
	}
	if job, rest, ok := strings.Cut(line, "\t"); ok && s.Table == nil {
		_, rest, ok = strings.Cut(rest, "\t")
		if ok && stampLength(rest) == len("2026-12-25T15:25:45.1234567Z") {
			s.rec.Offer(record.Container, job)
			return rest
		}
	}
	return line
}

// stampLength measures an RFC 3339 time that starts the line and is followed by a space or nothing.
func stampLength(line string) int {
	if len(line) < 20 || line[10] != 'T' || line[4] != '-' || line[13] != ':' {
		return 0
	}
	n, zoned := 19, false
	for ; n < len(line) && line[n] != ' '; n++ {
		switch b := line[n]; {
		case b == 'Z', b == '+', b == '-':
			zoned = true
		case !isDigit(b) && b != '.' && b != ':':
			return 0
		}
	}
	if !zoned {
		return 0
	}
	return n
}

var syslog5424 = regexp.MustCompile(`^1 (\S+) \S+ (\S+) \S+ \S+ (?:-|(?:\[.*?\])+) `)

func (s *Scanner) syslog(line string) string {
	rest := line
	if end := strings.IndexByte(line[:min(len(line), 5)], '>'); line[0] == '<' && end > 1 && isDigit(line[1]) {
		rest = line[end+1:]
		if m := syslog5424.FindStringSubmatch(rest); m != nil {
			s.rec.Put(record.OuterTime, m[1])
			s.rec.Offer(record.Container, m[2])
			return rest[len(m[0]):]
		}
	}
	if len(rest) < 20 || rest[3] != ' ' || rest[6] != ' ' || rest[9] != ':' || rest[12] != ':' || !isLetter(rest[0]) {
		return rest
	}
	n := 15 + max(strings.IndexByte(rest[15:], ' '), 0)
	_, tagged, _ := strings.Cut(rest[n+1:], " ")
	if inner, ok := s.tag(tagged, false); ok {
		s.rec.Put(record.OuterTime, rest[:n])
		return inner
	}
	return rest
}

// tag takes off "app[7]: " or "app: ".
func (s *Scanner) tag(line string, needPID bool) (string, bool) {
	word, rest, _ := strings.Cut(line, " ")
	name, ok := strings.CutSuffix(word, ":")
	if !ok {
		return line, false
	}
	name, process, hasPID := strings.Cut(name, "[")
	if name == "" || needPID && !hasPID || isLevel(name) {
		return line, false
	}
	if process != "" && isLetter(process[0]) { // Heroku: app[worker.1]
		name = strings.TrimSuffix(process, "]")
	}
	s.rec.Offer(record.Container, name)
	return rest, true
}

// maxPartial caps a line that is joined from pieces.
const maxPartial = 1 << 20

func (s *Scanner) stamped(line string) string {
	n := stampLength(line)
	if n == 0 || s.Table != nil && s.depth == 0 {
		return line
	}
	s.rec.Put(record.OuterTime, line[:n])
	rest := line[min(n+1, len(line)):]
	if piece, last, ok := criPiece(rest); ok {
		return s.join(piece, last)
	}
	if strings.HasPrefix(rest, "{") { // logcli's labels
		if end := strings.Index(rest, "} "); end > 0 && rest[1] != '"' {
			s.pairs(rest[:end])
			s.rec.Wrap()
			return strings.TrimLeft(rest[end+1:], " ")
		}
	}
	if inner, ok := s.tag(rest, true); ok {
		return inner
	}
	// Only a program with no PID after an offset is told from "time LEVEL logger: " by its host.
	if rest == "" || rest[0]-'a' >= 26 {
		return rest
	}
	if host, tagged, _ := strings.Cut(rest, " "); !isLevel(host) && !strings.ContainsAny(host, "=:") {
		if inner, ok := s.tag(tagged, line[n-1] == 'Z'); ok {
			return inner
		}
	}
	return rest
}

func criPiece(rest string) (piece string, last, ok bool) {
	if len(rest) < 8 || rest[:7] != "stdout " && rest[:7] != "stderr " || rest[7] != 'F' && rest[7] != 'P' {
		return "", false, false
	}
	return rest[min(len(rest), 9):], rest[7] == 'F', true
}

// join gathers the pieces of a split line. It returns the whole with the last piece, and "" before.
func (s *Scanner) join(piece string, last bool) string {
	if last && len(s.partial) == 0 {
		return piece
	}
	if len(s.partial) < maxPartial {
		s.partial = append(s.partial, piece...)
	}
	if !last {
		return ""
	}
	whole := string(s.partial)
	s.partial = s.partial[:0]
	return whole
}

// dockerPiece is the size at which Docker splits a line.
const dockerPiece = 16 << 10

// Continues reports whether a line is a piece that the next line belongs to.
func Continues(line string) bool {
	if n := stampLength(line); n > 0 && n < len(line) {
		_, last, ok := criPiece(line[n+1:])
		return ok && !last
	}
	return len(line) > dockerPiece && strings.HasPrefix(line, `{"log":"`) && !strings.Contains(line[dockerPiece:], `\n","stream":"`)
}
