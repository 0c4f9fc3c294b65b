//go:build linux

package snippettest

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"ratetop/parse/secret"
)

const (
	jars       = "/usr/share/java/"
	okhttpJars = jars + "okhttp.jar:" + jars + "okio.jar"
	springJars = jars + "spring3-web.jar:" + jars + "spring3-core.jar:" + jars + "spring3-beans.jar:" + jars + "commons-logging.jar"
)

// A client is a program of testdata with a snippet pasted beside it.
type client struct {
	snippet, file  string
	needs          []string
	build, command string
	sendsUserinfo  bool // as an Authorization header
}

func javaClient(name, classPath string) client {
	return client{
		snippet: name, file: "RatetopInterceptor.java", needs: append(strings.Split(classPath, ":"), "javac"),
		build:   "javac -J-XX:TieredStopAtLevel=1 -d . -cp " + classPath + " RatetopInterceptor.java Trust.java " + name + "/Sync.java",
		command: "java -XX:TieredStopAtLevel=1 -Dsun.net.http.retryPost=false -cp .:" + classPath + " Sync",
	}
}

var clients = map[string]client{
	"sh":      {"curl", "ratetop.sh", []string{"curl"}, "", "sh sync.sh", true},
	"bash":    {"curl", "ratetop.sh", []string{"curl"}, "", "bash -o pipefail sync.sh", true},
	"guzzle":  {"guzzle", "ratetop.php", []string{"php", "/usr/share/php/GuzzleHttp/autoload.php"}, "", "php sync.php", true},
	"faraday": {"faraday", "ratetop.rb", []string{"ruby", "/usr/share/doc/ruby-faraday"}, "", "ruby sync.rb", true},
	"go":      {"go", "ratetop.go", nil, "go build -o sync sync.go ratetop.go", "./sync", true},
	"okhttp":  javaClient("okhttp", okhttpJars),
	"spring":  javaClient("spring", springJars),
}

// A request has the token that the hooks would find in it, and the reply that it gets in its turn.
type request struct{ url, header, value, token, reply string }

func (p *project) requests(c client) []request {
	const bearer, ok = "Bearer " + token, "200 0 []"
	long := strings.Repeat("eyJhbGciOi9", 30) // over several rows of curl's trace
	list := []request{
		{p.plain + "/drop", "Authorization", bearer, token, "0 0 []"},
		{p.plain + "/orders?page=1", "Authorization", bearer, token, "200 0 [{1 2}]"},
		{p.secure + "/orders?page=2", "X-Api-Key", token, token, "200 0 [{2 2}]"},
		{p.plain + "/orders?page=1", "Authorization", bearer, token, "429 30 [{2 2}]"},
		{p.secure + "/orders?password=private&access_token=" + token, "Accept", "*/*", token, "429 40 [{2 2}]"},
		{p.plain + "/overloaded", "Authorization", "Bearer " + long, long, "529 0 []"},
		{p.plain + "/a", "Authorization", "AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/20261225/s3, Signature=private", "AKIDEXAMPLE", ok},
		{p.plain + "/a", "Authorization", "Basic " + token, token, ok},
		{p.plain + "/a?key=" + token, "Accept", "*/*", token, ok},
		{p.plain + "/a?key=the-name-of-a-private-file", "Accept", "*/*", "", ok},
		{p.plain + "/bot123:AAb-c/send", "Accept", "*/*", "123:AAb-c", ok},
		{p.plain + "/services/T01/B02/abcDEF", "Accept", "*/*", "abcDEF", ok},
		{p.plain + "/hooks/private0Zq9xWv8tSr7/a;jsessionid=private", "Accept", "*/*", "", ok},
	}
	// A line of 62 or 64 bytes ends where a row of curl's trace does.
	for _, length := range []int{62, 63, 64} {
		fitted := strings.Repeat("k7", 32)[:length-len("X-Api-Key: ")]
		list = append(list, request{p.plain + "/a", "X-Api-Key", fitted, fitted, ok})
	}
	withUser := request{strings.Replace(p.plain, "//", "//ann:private@", 1) + "/a", "Accept", "*/*", "", ok}
	if c.sendsUserinfo {
		withUser.token = base64.StdEncoding.EncodeToString([]byte("ann:private"))
	}
	return append(list, withUser)
}

func TestEachSnippetInARealProgram(t *testing.T) {
	for name, c := range clients {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, c.needs...)
			p.paste(c.snippet, c.file)
			if build := strings.Fields(c.build); len(build) > 0 {
				cmd := exec.Command(build[0], build[1:]...)
				cmd.Dir, cmd.Stderr = p.dir, t.Output()
				check(t, cmd.Run())
			}
			requests := p.requests(c)
			p.checkLogged(c, requests)
			for _, log := range []string{"", p.dir + "/no/such/folder", "/dev/full"} {
				p.send(c, log, requests[:2])
			}
		})
	}
}

// send checks that the program prints what it would with no snippet. The first request is dropped.
func (p *project) send(c client, log string, requests []request) {
	p.t.Helper()
	words := strings.Fields(c.command)
	for _, r := range requests {
		words = append(words, r.url, r.header, r.value)
	}
	want := result{stdout: "failed\n" + strings.Repeat("private answer\n", len(requests)-1)}
	if got := p.run(log, words...); got != want {
		p.t.Errorf("with the log %q: %+v", log, got)
	}
}

func (p *project) checkLogged(c client, requests []request) {
	p.send(c, p.log, requests)
	var tokens []string
	for _, r := range requests {
		tokens = append(tokens, r.token)
	}
	events := p.events(tokens...)
	if len(events) != len(requests) {
		p.t.Fatalf("%d calls of %d: %+v", len(events), len(requests), events)
	}
	for i, r := range requests {
		e := events[i]
		rightKey := e.Key == secret.Fingerprint(r.token) || r.token == "" && strings.HasPrefix(e.Key, "127.0.0.1")
		if !rightKey || e.reply() != r.reply || !strings.EqualFold(e.Job, "sync") || e.Method != http.MethodPost || e.URL[:5] != r.url[:5] {
			p.t.Errorf("%+v\nis logged as %+v", r, e)
		}
	}
	// A retry is told by its URL.
	lines := p.lines()
	if lines[1].URL != lines[3].URL || !strings.HasPrefix(lines[1].URL, p.plain+"/orders?") || lines[8].URL == lines[9].URL {
		p.t.Errorf("equal requests must have equal URLs, and no others: %q", lines)
	}
	// Cafe24's Front API has other limits with Basic auth than without.
	if lines[7].Credential != "Basic "+lines[1].Credential {
		p.t.Errorf("Basic auth is logged as %q", lines[7].Credential)
	}
}

type loggedLine struct{ URL, Credential string }

func (p *project) lines() (lines []loggedLine) {
	file, err := os.Open(p.log)
	check(p.t, err)
	defer func() { _ = file.Close() }() // it was only read
	for decoder := json.NewDecoder(file); decoder.More(); {
		var line loggedLine
		check(p.t, decoder.Decode(&line))
		lines = append(lines, line)
	}
	return lines
}
