package format

import (
	"regexp"
	"strings"

	"ratetop/parse/record"
)

// A trace is the fixed layout in which one client or framework logs every response. Its groups are named after the fields that they fill.
type trace struct {
	name    string
	cue     string // the pattern is only tried on lines that hold this
	pattern *regexp.Regexp
	sample  string // of a 429
	role    Role
}

func pattern(expr string) *regexp.Regexp {
	return regexp.MustCompile(strings.NewReplacer(
		"STATUS", `(?P<status>[1-5]\d\d)\b`, "METHOD", `(?P<method>[A-Z]{3,7})`, "URL", `(?P<url>[^\s"<>]+)`,
		"DURATION", `(?P<duration>[\d.]+ ?[mµn]?s)`,
	).Replace(expr))
}

// traces are tried in order, on lines that have a status and a word of HTTP.
var traces = []trace{
	{name: "httpx", cue: "HTTP Request: ", pattern: pattern(`HTTP Request: METHOD URL "HTTP/\S+ STATUS`),
		sample: `HTTP Request: GET https://h/x "HTTP/1.1 429 Too Many Requests"`},
	{name: "stainless python", cue: "HTTP Res", pattern: pattern(`HTTP Response: METHOD URL "STATUS`), role: AfterBody,
		sample: `HTTP Response: POST https://h/x "429 Too Many Requests" Headers({})`},
	{name: "request line", cue: `" `, pattern: pattern(`(?:(?P<host>https?://\S+) |(?P<client>[\d.]+):\d+ - )?"METHOD URL HTTP/[\d.]+" STATUS`),
		sample: `https://h:443 "GET /x HTTP/1.1" 429 None`},
	{name: "access line", cue: " HTTP/", pattern: pattern(`METHOD URL HTTP/[\d.]+"?[ \t|,;]+"?STATUS`),
		sample: `192.0.2.1 | GET /x HTTP/1.1 | 429 | 61`},
	{name: "apache wire", cue: `<< "HTTP/`, pattern: pattern(`<< "HTTP/[\d.]+ STATUS`), role: StatusLine,
		sample: `http-outgoing-0 << "HTTP/1.1 429 Too Many Requests[\r][\n]"`},
	{name: "httpcore", cue: "(b'HTTP/", pattern: pattern(`\(b'HTTP/[\d.]+', STATUS`), role: StatusLine,
		sample: `receive_response_headers.complete return_value=(b'HTTP/1.1', 429, b'', [])`},
	{name: "status line", cue: "HTTP/", pattern: pattern(`HTTP/[\d.]+ STATUS(?:[A-Za-z ]*\(DURATION\))?`), role: StatusLine,
		sample: `< HTTP/2 429`},
	{name: "java.net.http", cue: "RESPONSE: (", pattern: pattern(`RESPONSE: \(METHOD (?P<url>\S+)\) STATUS`),
		sample: `INFO: RESPONSE: (GET https://h/x) 429 HTTP_2`},
	{name: "okhttp", cue: "<-- ", pattern: pattern(`<-- STATUS [A-Za-z ]*?(?P<url>http\S+) \(DURATION`), role: StatusLine,
		sample: `<-- 429 https://h/x (388ms, 290-byte body)`},
	{name: ".NET", cue: "Received HTTP response", pattern: pattern(`after DURATION - STATUS`),
		sample: `Received HTTP response headers after 21.5ms - 429`},
	{name: ".NET end", cue: "End processing HTTP", pattern: pattern(`after \S+ - STATUS`), role: Echo,
		sample: `End processing HTTP request after 2274.1ms - 429`},
	{name: "ASP.NET", cue: "Request finished ", pattern: pattern(`finished HTTP/\S+ METHOD URL .*?- STATUS .* DURATION`),
		sample: `Request finished HTTP/1.1 GET https://h/x - 429 0 - 3.1ms`},
	{name: "scrapy", cue: "Crawled (", pattern: pattern(`Crawled \(STATUS\) <METHOD URL>`),
		sample: `Crawled (429) <GET https://h/x> (referer: None)`},
	{name: "scrapy retry", cue: " times): ", pattern: pattern(`etrying <METHOD URL> \(failed \d+ times\): STATUS`),
		sample: `Retrying <GET https://h/x> (failed 1 times): 429 Unknown Status`},
	{name: "klog", cue: ": (", pattern: pattern(`METHOD (?P<url>/\S*): \(DURATION\) STATUS(?: \[+(?P<agent>[^\]]*?)\]? (?P<client>\S+:\d+)\])?`),
		sample: `GET /x: (9.1µs) 429 [[load/v1 (linux)] 192.0.2.1:4000]`},
	{name: "gin", cue: " | ", pattern: pattern(`\| *STATUS *\| *DURATION *\| *(?P<client>\S+) *\| *METHOD *\|? +"?URL`),
		sample: `[GIN] 2026/12/25 - 15:25:45 | 429 |  1.2ms | 192.0.2.1 | GET  "/x"`},
}

var groupFields = map[string]record.Field{
	"status": record.Status, "method": record.Method, "url": record.URL, "host": record.Host,
	"client": record.Client, "agent": record.Agent, "duration": record.Duration,
}

// match fills the record from the first trace that the line has.
func (s *Scanner) match(list []trace, line string) (Mention, bool) {
	for i := range list {
		p := &list[i]
		if !strings.Contains(line, p.cue) {
			continue
		}
		groups := p.pattern.FindStringSubmatch(line[:min(len(line), maxProse)])
		if groups == nil {
			continue
		}
		for i, name := range p.pattern.SubexpNames() {
			if f := groupFields[name]; f == record.Duration {
				s.rec.PutDuration(groups[i], 0)
			} else if f != record.None {
				s.rec.Put(f, groups[i])
			}
		}
		return Mention{Role: p.role, Format: p.name, Statement: statementOf(p.name, 0)}, true
	}
	return Mention{}, false
}

// maxProse is how much of a line is searched for traces.
const maxProse = 4096
