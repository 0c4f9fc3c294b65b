package provider

import (
	"slices"
	"strings"

	"github.com/valyala/fastjson"
)

// A GraphQLRefusal is what the errors of a GraphQL reply, which comes as a 200, say of rate limits.
type GraphQLRefusal uint8

// The refusals, by GitHub's names for its limits.
const (
	NotRefused GraphQLRefusal = iota
	PrimaryRefusal
	SecondaryRefusal
)

// RefusalIn reads a reply's body, or a line of JSON that has the body as a member. The same words in the reply's data
// are no refusal.
func (in *Interpreter) RefusalIn(text string) GraphQLRefusal {
	start := strings.IndexByte(text, '{')
	if start < 0 || !strings.Contains(text, `"errors"`) {
		return NotRefused
	}
	text = text[start:]
	if v, err := in.json.Parse(text); err == nil {
		return refusalOf(v)
	}
	// Of a body that was cut short, only the errors ahead of any data are surely its own.
	head, _, _ := strings.Cut(text[:min(len(text), maxText)], `"data"`)
	_, errors, _ := strings.Cut(head, `"errors"`)
	return refusalNamed(errors)
}

// bodyNames are the members under which logs keep a reply or its body.
var bodyNames = [...]string{"body", "response", "res", "response_body", "responseBody", "result"}

func refusalOf(v *fastjson.Value) (worst GraphQLRefusal) {
	for _, e := range v.GetArray("errors") {
		code := string(e.GetStringBytes("type")) + " " + string(e.GetStringBytes("code")) + " " + string(e.GetStringBytes("extensions", "code"))
		worst = max(worst, refusalNamed(code+" "+string(e.GetStringBytes("message"))))
	}
	for _, name := range bodyNames {
		if inner := v.Get(name); inner != nil {
			worst = max(worst, refusalOf(inner))
		}
	}
	// axios and Octokit call the body data, and keep it beside the status.
	if data := v.Get("data"); data != nil && v.Exists("status") {
		worst = max(worst, refusalOf(data))
	}
	return worst
}

// primaryRefusals are GitHub's codes and words for a spent limit. Those in lower case match in any case.
var primaryRefusals = []string{"RATE_LIMIT", "graphql_rate_limit", "api rate limit exceeded"}

func refusalNamed(words string) GraphQLRefusal {
	switch lower := strings.ToLower(words); {
	case strings.Contains(lower, "secondary rate limit"):
		return SecondaryRefusal
	case slices.ContainsFunc(primaryRefusals, func(s string) bool { return strings.Contains(words, s) || strings.Contains(lower, s) }):
		return PrimaryRefusal
	}
	return NotRefused
}
