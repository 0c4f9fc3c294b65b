package parse

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"ratetop/model/call"
)

// outcome gives a call's status, "!" if it was throttled, and the wait, limit and host that were read.
func outcome(c *call.Call) string {
	text := c.Status.String()
	if c.Class == call.Throttled {
		text += "!"
	}
	if c.Wait >= 0 {
		text += " wait " + c.Wait.String()
	}
	for _, l := range c.Limits {
		text += fmt.Sprintf(" limit %.0f/%v", l.Capacity, l.Window)
	}
	if host := c.Caller.Value().Host; host != "" {
		text += " at " + host
	}
	return text
}

// Each log of wordings.txt follows a line "== " with its calls. Under "-- ", each line is a log of its own.
func TestWordingsAreReadAsMeant(t *testing.T) {
	data, err := os.ReadFile("../testdata/wordings.txt")
	if err != nil {
		t.Fatal(err)
	}
	check := func(log, want string) {
		calls, _ := read(t, Options{}, strings.NewReader(log), 1<<16)
		got := []string{}
		for i := range calls {
			got = append(got, outcome(&calls[i]))
		}
		if strings.Join(got, "; ") != strings.TrimPrefix(want, "none") {
			t.Errorf("%s\n got %q, want %q", log, got, want)
		}
	}
	for section := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n\n") {
		head, body, _ := strings.Cut(section, "\n")
		if strings.HasPrefix(head, "== ") {
			check(body, head[3:])
			continue
		}
		for line := range strings.SplitSeq(body, "\n") {
			check(line, head[3:])
		}
	}
}
