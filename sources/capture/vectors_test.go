package capture

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"ratetop/parse/secret"
)

// vectorsFile has a request on each line, with the token that must be found in it.
const vectorsFile = "../../testdata/credentials.jsonl"

type vector struct{ Authorization, Target, Token string }

func goCredential(v vector) string {
	path, query, _ := strings.Cut(v.Target, "?")
	token := secret.Token(v.Authorization)
	for token == "" && query != "" {
		var name, value string
		name, value, query = secret.NextParameter(query)
		token = secret.InParameter(name, value)
	}
	return fingerprintOf(cmp.Or(token, secret.InPath(path)))
}

func fingerprintOf(token string) string {
	if token == "" {
		return ""
	}
	return secret.Fingerprint(token)
}

// Each script prints a line for each vector: the fingerprint that the hook finds, or nothing.
var hookScripts = map[string][]string{
	"node": {"-e", `
const { Attempt } = require('./attempt.cjs');
for (const text of require('fs').readFileSync(0, 'utf8').trim().split('\n')) {
  const { authorization, target } = JSON.parse(text);
  console.log(new Attempt().describe('GET', 'http://h', target, ['authorization', authorization]).line.credential?.split(' ').pop() ?? '');
}`},
	"python3": {"-B", "-c", `
import json, sys
from ratetop_hook import secret
for vector in map(json.loads, sys.stdin.buffer):
    path, _, query = vector["target"].partition("?")
    token = secret.token_of(vector["authorization"]) or secret.token_in_query(query) or secret.clean_path(path)[1]
    print(token and secret.fingerprint(token))`},
}

func TestGoAndTheHooksFindTheSameCredentials(t *testing.T) {
	text := contentOf(t, vectorsFile)
	var vectors []vector
	var inGo []string
	for line := range strings.Lines(text) {
		var v vector
		check(t, json.Unmarshal([]byte(line), &v))
		vectors = append(vectors, v)
		inGo = append(inGo, goCredential(v))
	}
	compare := func(t *testing.T, found []string) {
		if len(found) != len(vectors) {
			t.Fatalf("%d answers to %d vectors: %q", len(found), len(vectors), found)
		}
		for i, v := range vectors {
			if found[i] != fingerprintOf(v.Token) {
				t.Errorf("%+v: found %q", v, found[i])
			}
		}
	}
	t.Run("go", func(t *testing.T) { compare(t, inGo) })
	for program, args := range hookScripts {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") == "" {
				t.Skip(err)
			}
			cmd := exec.Command(program, args...)
			cmd.Dir, cmd.Stdin, cmd.Stderr = "hooks", strings.NewReader(text), t.Output()
			out, err := cmd.Output()
			check(t, err)
			compare(t, strings.Split(strings.TrimSuffix(string(out), "\n"), "\n"))
		})
	}
}
