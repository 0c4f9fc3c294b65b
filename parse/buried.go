package parse

import (
	"bytes"
	"encoding/json"
	"regexp"
	"strings"

	"ratetop/parse/secret"
)

// maxBuriedDepth is how many objects deep a list of calls is looked for.
const maxBuriedDepth = 4

var (
	statusMember = regexp.MustCompile(`(?i)(status|status_?code|response_?code)\\?"\s*:\s*\\?"?[1-5]\d\d\b`)
	urlMember    = regexp.MustCompile(`(?i)(url|uri|path|endpoint)\\?"\s*:\s*\\?"`)
	plainMember  = regexp.MustCompile(`^[A-Za-z_]\w{0,31}$`)
)

func looksLikeCall(text []byte) bool { return statusMember.Match(text) && urlMember.Match(text) }

// buriedCalls returns jq's path to a list of calls within the JSON object that starts a log, or "". Such a list is no
// document that ratetop knows, and read by lines its calls run together.
func buriedCalls(start []byte) string {
	in := json.NewDecoder(bytes.NewReader(start))
	if !enter(in) {
		return ""
	}
	path, from := listOfCalls(in, 1)
	if path == "" || path == ".resourceLogs[]" { // OTLP's batches are read
		return ""
	}
	// The object may be one call, with its attempts or its body listed.
	after, _, _ := bytes.Cut(start[in.InputOffset():], []byte{'\n'})
	if looksLikeCall(start[:from]) || !in.More() && looksLikeCall(after) {
		return ""
	}
	return "." + strings.TrimPrefix(path, ".")
}

// listOfCalls searches the members of an open object. It stops at the end of the list, which began at from.
func listOfCalls(in *json.Decoder, depth int) (path string, from int64) {
	for in.More() {
		token, _ := in.Token()
		name, ok := token.(string)
		if !ok {
			break
		}
		step := `[]`
		if plainMember.MatchString(name) && !secret.Likely(name) {
			step = "." + name
		}
		from = in.InputOffset()
		switch value, _ := in.Token(); value {
		case json.Delim('['):
			if countCalls(in) > 1 {
				return step + "[]", from
			}
			_, _ = in.Token()
		case json.Delim('{'):
			if depth == maxBuriedDepth {
				skipTo(in, func(string) bool { return false })
			} else if rest, from := listOfCalls(in, depth+1); rest != "" {
				return step + rest, from
			}
			_, _ = in.Token()
		}
	}
	return "", 0
}

func countCalls(in *json.Decoder) (n int) {
	for item := (json.RawMessage{}); in.More() && in.Decode(&item) == nil; {
		if looksLikeCall(item) {
			n++
		}
	}
	return n
}
