package format

import (
	"cmp"
	"regexp"
	"strings"
	"time"

	"ratetop/parse/amount"
	"ratetop/parse/record"
)

// combined reads the common and combined formats, and what nginx, ingress-nginx and Traefik put after them.
func (s *Scanner) combined(line string) bool {
	if s.usualFields(line) {
		return s.served(line)
	}
	_, ok := s.commonFields(line)
	return ok && (!s.rec.Has(record.Status) || s.served(line))
}

// apache is combined with Apache's own meanings, which the line does not show: the time is the request's start, and a
// last number is %D.
func (s *Scanner) apache(line string) bool {
	tail, ok := s.commonFields(line)
	if !ok || !s.rec.Has(record.Status) {
		return ok
	}
	s.stampsStart()
	if _, ok := amount.Plain(tail); ok {
		s.rec.PutDuration(tail, time.Microsecond)
	}
	return s.served(line)
}

func (s *Scanner) stampsStart() {
	s.rec.Put(record.Start, s.rec.Get(record.Time))
	s.rec.Drop(record.Time)
}

// commonFields reads `client - user [time] "request" status size "referer" "agent"` and a tail. It leaves the status
// unset when the line starts so but is broken.
func (s *Scanner) commonFields(line string) (tail string, ok bool) {
	open := strings.IndexByte(line, '[')
	if open < 6 || line[open-1] != ' ' || len(line) < open+4 || !isDigit(line[open+1]) {
		return "", false
	}
	who, rest := line[:open-1], line[open+1:]
	n := strings.LastIndexByte(who, ' ')
	if n < 3 || who[n-2:n] != " -" {
		return "", false
	}
	user, client := who[n+1:], who[:n-2]
	when, rest := cutAt(rest, ']')
	if !strings.HasPrefix(rest, ` "`) && rest != "" {
		if host, after, ok := strings.Cut(rest[1:], ` "`); ok && !strings.Contains(host, " ") { // $host after the time
			s.rec.Put(record.Host, host)
			rest = rest[len(rest)-len(after)-2:]
		} else {
			return "", false
		}
	}
	end := closingQuote(rest, min(2, len(rest)), '"')
	status, after, _ := cutWord(rest[min(end+2, len(rest)):])
	if _, ok := record.StatusOf(status); !ok {
		s.rec.Drop(record.Status)
		return "", s.malformed("access-log line with no status")
	}
	if host, address, ok := cutWord(client); ok { // vhost_combined
		s.rec.Put(record.Host, host)
		client = address
	}
	s.rec.Put(record.Client, client)
	s.rec.Put(record.User, user)
	s.rec.Put(record.Time, when)
	s.rec.Put(record.Status, status)
	s.putRequest(rest[2:end])

	_, tail, _ = cutWord(after)
	for quoted := 0; quoted < 2 && strings.HasPrefix(tail, `"`); quoted++ {
		end := len(`"-`)
		if !strings.HasPrefix(tail, `"-"`) {
			end = closingQuote(tail, 1, '"')
		}
		if quoted == 1 {
			s.rec.Put(record.Agent, tail[1:end])
		}
		tail = tail[min(end+2, len(tail)):]
	}
	if tail != "" {
		s.accessTail(tail)
	}
	return tail, true
}

// usualFields is the short way of commonFields, for a sound line of the combined format that has no backslash. It leaves
// the record alone when it reports false.
func (s *Scanner) usualFields(line string) bool {
	const stamp = len("25/Dec/2026:15:25:45 +0000")
	text, n := s.pad(line), len(line)
	when := strings.IndexByte(line, '[') + 1
	request := when + stamp + 3
	if when < 7 || request >= n || !isDigit(line[when]) || line[request-3:request] != `] "` ||
		strings.IndexByte(line[when:], ']') != stamp {
		return false
	}
	client := text.find(space, 0, when)
	if client+4 >= when-1 || line[client:client+3] != " - " || text.find(space, client+3, when) != when-2 {
		return false
	}
	method, status := text.find(space, request, n), text.find(quote, request, n)+2
	target := status - len(` HTTP/1.1" `)
	if status+4 >= n || method >= target || line[method+1] != '/' || line[status-1] != ' ' || line[status+3] != ' ' ||
		text.find(space, method+1, n) != target {
		return false
	}
	referer := text.find(space, status+4, n) + 2
	if referer >= n || line[referer-1] != '"' {
		return false
	}
	agent := text.find(quote, referer, n) + 3
	if agent >= n || line[agent-1] != '"' {
		return false
	}
	end := text.find(quote, agent, n)
	if end == n || !isMethod(line[request:method]) || s.Has(line, '\\') {
		return false
	}
	if code := line[status : status+3]; code != "200" {
		if _, ok := record.StatusOf(code); !ok {
			return false
		}
	}
	r := &s.rec
	r.Put(record.Client, line[:client])
	r.Put(record.User, line[client+3:when-2])
	r.Put(record.Time, line[when:request-3])
	r.Put(record.Status, line[status:status+3])
	r.Put(record.Method, line[request:method])
	r.Put(record.URL, line[method+1:target])
	r.Put(record.Agent, line[agent:end])
	if end+2 < n {
		s.accessTail(line[end+2:])
	}
	return true
}

func (s *Scanner) accessTail(tail string) {
	if strings.Contains(tail, "=") {
		s.pairs(tail)
		if !s.rec.TellsOfGate() {
			s.findLimitStatus(tail)
		}
		return
	}
	s.findLimitStatus(tail)
	switch words := s.split(tail); {
	case len(words) >= 4 && words[2][0] == '[': // ingress-nginx: length time [upstream] … id
		s.rec.PutDuration(words[1], time.Second)
		s.rec.Put(record.RequestID, words[len(words)-1])
	case len(words) == 4 && strings.HasSuffix(words[3], "ms"): // Traefik: count "router" "server" 12ms
		s.rec.PutDuration(words[3], 0)
		s.stampsStart()
	default:
		for _, word := range words {
			word = unquote(word)
			if _, ok := amount.Plain(word); ok && strings.Contains(word, ".") {
				s.rec.PutDuration(word, time.Second) // $request_time
			} else {
				s.guessHeader(word, false)
			}
		}
	}
}

// findLimitStatus finds nginx's status variables by their values, where they have no name or an unknown one. The first is
// taken for limit_req's, which is the commoner.
func (s *Scanner) findLimitStatus(tail string) {
	if !strings.Contains(tail, "ED") {
		return
	}
	field := record.LimitReq
	for word := range strings.FieldsFuncSeq(tail, func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') }) {
		switch word {
		case "PASSED", "DELAYED", "REJECTED", "DELAYED_DRY_RUN", "REJECTED_DRY_RUN":
			s.rec.Put(field, word)
			field = record.LimitConn
		}
	}
}

// guessHeader takes a header that was logged with no name by its look: 12/40 is a bucket, and what follows one or
// comes with a refusal is a wait.
func (s *Scanner) guessHeader(value string, mayWait bool) {
	used, size, _ := strings.Cut(value, "/")
	_, isNumber := amount.Plain(used)
	if _, sized := amount.Plain(size); isNumber && sized {
		s.rec.Set(s.paths.role("x-api-call-limit"), value)
	} else if mayWait && (isNumber && size == "" || strings.HasSuffix(value, " GMT")) {
		s.rec.Set(s.paths.role("retry-after"), value)
	}
}

// envoy reads Envoy's and Istio's default format. Istio's has three more fields after the flags.
func (s *Scanner) envoy(line string) bool {
	if line[0] != '[' || len(line) < 40 || line[11] != 'T' || !strings.Contains(line[20:40], `] "`) {
		return false
	}
	w := s.split(line)
	sizes := 4
	for sizes < len(w) && !isDigit(w[sizes][0]) {
		sizes++
	}
	if len(w) < sizes+8 {
		return false
	}
	if !s.putRequest(unquote(w[1])) {
		return true // a TCP connection
	}
	s.rec.Put(record.Start, strings.Trim(w[0], "[]"))
	s.rec.Set(s.paths.role("status"), w[2])
	s.rec.Put(record.EnvoyFlags, w[3])
	if strings.HasSuffix(w[4], "_rate_limited") {
		s.rec.Put(record.EnvoyFlags, "RL")
	}
	s.rec.PutDuration(w[sizes+2], time.Millisecond)
	s.rec.Put(record.Client, unquote(w[sizes+4]))
	s.rec.Put(record.Agent, unquote(w[sizes+5]))
	s.rec.Put(record.RequestID, unquote(w[sizes+6]))
	s.rec.Put(record.Host, unquote(w[sizes+7]))
	if len(w) > sizes+12 {
		s.rec.Offer(record.Client, w[sizes+12])
	}
	return s.rec.Has(record.Status) && s.served(line)
}

// haproxy reads option httplog. Its captures have no names, so they are told by their look.
func (s *Scanner) haproxy(line string) bool {
	if client, rest, _ := strings.Cut(line, " "); !strings.HasPrefix(rest, "[") || len(rest) < 40 || rest[3] != '/' || !strings.Contains(client, ":") {
		return false
	}
	w := s.split(line)
	if len(w) < 13 || strings.Count(w[4], "/") != 4 {
		return false
	}
	if w[5] == "-1" {
		w[5] = "0"
	}
	s.rec.Set(s.paths.role("status"), w[5])
	if !s.rec.Has(record.Status) {
		return s.malformed("access-log line with no status")
	}
	if w[9][0] != 'P' || strings.HasSuffix(w[3], "/<NOSRV>") {
		s.rec.Put(record.Termination, w[9])
	}
	s.rec.Put(record.Client, w[0])
	s.rec.Put(record.Start, strings.Trim(w[1], "[]"))
	s.rec.PutDuration(strings.TrimPrefix(w[4][strings.LastIndexByte(w[4], '/')+1:], "+"), time.Millisecond)
	for i, word := range w[12:] {
		if word[0] == '"' {
			s.putRequest(unquote(word))
		}
		if word[0] != '{' {
			continue
		}
		for value := range strings.SplitSeq(strings.Trim(word, "{}"), "|") {
			s.guessCapture(value, i > 0 || len(w) == 14, w[5])
			if i == 0 {
				s.guessKey(value)
			}
		}
	}
	return s.served(line)
}

// guessKey takes a captured request header for the key if it is one word and no value of a standard header. Only a short
// name is shown as it is. A UUID is more often a request's id.
func (s *Scanner) guessKey(value string) {
	const maxName = 15
	isUUID := len(value) == 36 && strings.Count(value, "-") == 4
	switch {
	case len(value) < 2 || isUUID || strings.ContainsAny(value, " /.:,;*\"#") || strings.Trim(value, "0123456789-") == "":
	case standardValue.MatchString(value):
	case len(value) <= maxName && plainName.MatchString(value):
		s.rec.Offer(record.Key, value)
	default:
		s.rec.Set(s.paths.role("x-api-key"), value)
	}
}

var (
	standardValue = regexp.MustCompile(`^(?i:localhost|https?|gzip|br|zstd|deflate|identity|chunked|close|keep-alive|upgrade|websocket|` +
		`no-cache|no-store|private|public|max-age=.*|hit|miss|true|false|nginx|apache|xmlhttprequest|[a-z]{2}(-[a-z]{2})?)$`)
	plainName = regexp.MustCompile(`^[A-Za-z][a-z]*([-_][A-Za-z][a-z]*)*[-_]?\d{0,4}$`)
)

func (s *Scanner) guessCapture(value string, ofResponse bool, status string) {
	switch {
	case value == "":
	case strings.HasPrefix(value, "Bearer "), strings.HasPrefix(value, "Basic "), strings.HasPrefix(value, "token "):
		s.rec.Set(s.paths.role("authorization"), value)
	case isLetter(value[0]) && strings.Contains(value, "/") && !strings.Contains(value, "://") && !s.rec.Has(record.Agent) &&
		!strings.HasPrefix(value, "application/") && !strings.HasPrefix(value, "text/"):
		s.rec.Put(record.Agent, value)
	case len(value) >= 20 && !strings.ContainsAny(value, " /."): // it may be an API key
		s.rec.Set(s.paths.role("secret"), value)
	default:
		s.guessHeader(value, ofResponse && (status == "429" || status == "503"))
	}
}

// alb reads an AWS Application Load Balancer's log.
func (s *Scanner) alb(line string) bool {
	kind, rest, _ := strings.Cut(line, " ")
	if len(kind) > 5 || stampLength(rest) == 0 || !strings.Contains(" http https h2 grpcs ws wss ", " "+kind+" ") {
		return false
	}
	w := s.split(line)
	if len(w) < 14 || !s.putRequest(unquote(w[12])) {
		return false
	}
	s.rec.Put(record.Time, w[1])
	s.rec.Put(record.Client, w[3])
	s.rec.PutDuration(w[6], time.Second)
	s.rec.Put(record.Agent, unquote(w[13]))
	s.rec.Set(s.paths.role("status"), w[8])
	return !s.rec.Has(record.Status) || s.served(line)
}

// nginxError reads what limit_req and limit_conn did to a request. The line has no status: a refusal gets nginx's default,
// and a request that went on gets none.
func (s *Scanner) nginxError(line string) bool {
	if !s.Has(line, '"') {
		return false
	}
	zone := strings.Index(line, ` by zone "`)
	if zone < 0 {
		return false
	}
	head := line[:zone]
	verb := max(strings.LastIndex(head, " limiting "), strings.LastIndex(head, " delaying request"))
	if verb < 0 {
		return false
	}
	field, action, status := record.LimitReq, "REJECTED", "503"
	switch did := head[verb+1:]; {
	case strings.HasPrefix(did, "delaying request, dry run"):
		return true
	case strings.HasPrefix(did, "delaying"):
		action, status = "DELAYED", "0"
	case strings.Contains(did, ", dry run"):
		action, status = "REJECTED_DRY_RUN", "0"
	}
	if strings.HasPrefix(head[verb:], " limiting connections") {
		field = record.LimitConn
	}
	between := func(from, to string) string {
		_, value, _ := strings.Cut(line[zone:], from)
		value, _, _ = strings.Cut(value, to)
		return value
	}
	s.rec.Put(record.Prefix, head[:verb])
	s.rec.Put(record.Status, status)
	s.rec.Put(field, action)
	s.rec.Put(record.Zone, cmp.Or(between(`by zone "`, `"`), "unnamed"))
	s.rec.Put(record.Client, between("client: ", ","))
	s.rec.Put(record.Host, between(`host: "`, `"`))
	s.putRequest(between(`request: "`, `"`))
	s.emitComplete(line)
	return true
}
