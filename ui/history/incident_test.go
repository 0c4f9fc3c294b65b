package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// failing returns a key with one incident of 10 s, in which n calls of one job got a status.
func failing(name, provider, job, limit string, status call.Status, n int64, second int64) *snapshot.Key {
	k := &snapshot.Key{KeyID: call.KeyID{Name: name}, Provider: provider}
	k.Status = []snapshot.StatusCount{{Count: n, Status: status, Class: status.Class()}}
	in := snapshot.Incident{From: time.Unix(second, 0), To: time.Unix(second+10, 0), Failed: n}
	if status == 429 {
		in.Refused, in.Failed = n, 0
		k.Throttled = n
		k.ThrottledBy = []snapshot.Cause{{Limit: limit, Count: n}}
	}
	k.Jobs = []snapshot.Row{{Name: "bystander"}, {Name: job, Stats: k.Stats}}
	k.Incidents = []snapshot.Incident{in}
	return k
}

func TestIncidentsAreJoinedOnlyWhenTheyShareACause(t *testing.T) {
	type keys = []*snapshot.Key
	push := failing("a", "shop", "push", "bucket", 429, 5, 0)
	partly := func(byBucket int64) *snapshot.Key {
		k := failing("b", "shop", "push", "bucket", 429, 10, 5)
		k.ThrottledBy = []snapshot.Cause{{Limit: "bucket", Count: byBucket}, {Limit: "time", Count: 10 - byBucket}}
		return k
	}
	outage := failing("a", "shop", "push", "", 503, 5, 0)
	expired := failing("a", "shop", "push", "", 401, 5, 0)
	both := failing("b", "shop", "push", "", 503, 9, 5)
	both.Status = append(both.Status, snapshot.StatusCount{Count: 9, Status: 401, Class: call.Unauthorized})
	const together, apart = "b+1 14 15s", "a+0 5 10s, b+0 9 10s"
	for name, c := range map[string]struct {
		keys keys
		want string
	}{
		"one job and one limit":          {keys{push, failing("b", "shop", "push", "bucket", 429, 9, 5)}, together},
		"a minute later":                 {keys{push, failing("b", "shop", "push", "bucket", 429, 9, 70)}, "b+1 14 1m20s"},
		"over a minute later":            {keys{push, failing("b", "shop", "push", "bucket", 429, 9, 71)}, apart},
		"another provider":               {keys{push, failing("b", "llm", "push", "bucket", 429, 9, 5)}, apart},
		"another limit":                  {keys{push, failing("b", "shop", "push", "time", 429, 9, 5)}, apart},
		"another job":                    {keys{push, failing("b", "shop", "sync", "bucket", 429, 9, 5)}, apart},
		"mostly the same limit":          {keys{push, partly(8)}, "b+1 15 15s"},
		"two limits":                     {keys{push, partly(7)}, "a+0 5 10s, b+0 10 10s"},
		"refusals and an outage":         {keys{push, failing("b", "shop", "push", "", 503, 9, 5)}, apart},
		"an outage hits any job":         {keys{outage, failing("b", "shop", "sync", "", 502, 9, 5)}, together},
		"two providers' outages":         {keys{outage, failing("b", "llm", "push", "", 503, 9, 5)}, apart},
		"an outage and a bad token":      {keys{outage, failing("b", "shop", "push", "", 401, 9, 5)}, apart},
		"one job's bad tokens":           {keys{expired, failing("b", "shop", "push", "", 403, 9, 5)}, together},
		"two jobs' bad tokens":           {keys{expired, failing("b", "shop", "sync", "", 401, 9, 5)}, apart},
		"a key that failed in both ways": {keys{outage, both}, apart},
		"an unrelated one between": {
			keys{push, failing("c", "llm", "ask", "tokens", 429, 1, 2), failing("b", "shop", "push", "bucket", 429, 9, 5)}, together + ", c+0 1 10s",
		},
	} {
		var got []string
		for _, in := range Joined(Incidents(c.keys...)) {
			got = append(got, fmt.Sprintf("%s+%d %d %s", in.Key.Name, in.OtherKeys, in.Refused+in.Failed, in.To.Sub(in.From)))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %s", name, got, c.want)
		}
	}
}
