//go:build linux

package snippettest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"ratetop/internal/cli"
	"ratetop/parse/secret"
)

// changing matches what differs between two runs of curl.
var changing = regexp.MustCompile(`(?i)date: .*`)

func TestCurlBehavesAsWithoutTheFunction(t *testing.T) {
	const first, second, third = "200 0 [{1 2}]", "200 0 [{2 2}]", "429 30 [{2 2}]"
	for line, want := range map[string]string{
		`curl -sS -o out -w '%{http_code}\n' $A/orders; cat out`:            first,
		`curl -s -D out $S/orders; cat out`:                                 first,
		`curl -sI -D - $A/orders`:                                           first,
		`curl -fsS $S/orders $S/orders $S/orders; echo unreached`:           first + ", " + second + ", " + third,
		`curl -s "$A/orders?page=[1-2]" --next -s $A/orders`:                first + ", " + second + ", " + third,
		`curl -sL $A/moved`:                                                 "302 0 [], " + first,
		`curl -s --retry 1 $A/busy-once`:                                    "429 1 [], 200 0 []",
		`curl -q -s -H 'Expect: 100-continue' --data-binary @- $A/orders`:   first,
		`curl -s -dvalue -- $A/orders | wc -c`:                              first,
		`curl -sS $A/drop || echo $?`:                                       "0 0 []",
		`curl -sv $A/orders 2>&1 | grep -c '^[<>W]'; curl -s $A/orders`:     second,
		`curl --no-such-flag || echo $?; log=kept; curl -s $A/a; echo $log`: "200 0 []",
	} {
		t.Run(line, func(t *testing.T) {
			p := newProject(t, "curl")
			p.paste("curl", "ratetop.sh")
			script := "A=" + p.plain + " S=" + p.secure + "; export CURL_CA_BUNDLE=ca.pem; " + line
			run := func(script string) result {
				got := p.run(p.log, "sh", "-euc", script)
				got.stdout = changing.ReplaceAllString(got.stdout, "")
				return got
			}
			if alone, logged := run(script), run(". ./ratetop.sh; "+script); logged != alone {
				t.Errorf("got %+v, want %+v", logged, alone)
			}
			if got := replies(p.events()); got != want {
				t.Errorf("logged %s, want %s", got, want)
			}
		})
	}
}

func TestCurlsUserIsOnlyAFingerprint(t *testing.T) {
	p := newProject(t, "curl")
	p.paste("curl", "ratetop.sh")
	got := p.run(p.log, "bash", "-euc", `. ./ratetop.sh; RATETOP_JOB='a "b\'; curl -s -u ann:private `+p.plain+"/orders")
	basic := base64.StdEncoding.EncodeToString([]byte("ann:private"))
	if events := p.events(basic); got.status != 0 || len(events) != 1 || events[0].Key != secret.Fingerprint(basic) || events[0].Job != `a "b\` {
		t.Errorf("%+v logged %+v", got, events)
	}
}

func TestRunReadsASnippetsLinesAsItsCalls(t *testing.T) {
	p := newProject(t, "curl")
	p.paste("curl", "ratetop.sh")
	script := `. "$1/ratetop.sh"; curl -s $2 $2 $2`
	var stdout, stderr bytes.Buffer
	status := cli.Run([]string{"run", "--save", p.log, "--job", "nightly", "--", "sh", "-c", script, "sh", p.dir, p.plain + "/orders"}, nil, &stdout, &stderr)
	if report := stderr.String(); status != 0 || !strings.Contains(report, "nightly") || strings.Contains(report, "no call could be seen") {
		t.Errorf("status %d:\n%s", status, report)
	}
	if got := replies(p.events()); got != "200 0 [{1 2}], 200 0 [{2 2}], 429 30 [{2 2}]" {
		t.Errorf("captured %s", got)
	}
}

// TestMain keeps the hooks that `run` installs out of the user's cache.
func TestMain(m *testing.M) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "ratetop-snippets-")
	err = errors.Join(err, os.Setenv("GOCACHE", strings.TrimSpace(string(cache))), os.Setenv("XDG_CACHE_HOME", dir), os.Setenv("XDG_CONFIG_HOME", dir))
	if err != nil {
		log.Fatal(err)
	}
	status := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(status)
}
