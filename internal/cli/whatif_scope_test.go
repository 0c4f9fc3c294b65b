package cli

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"testing"
)

type keyResult struct {
	Key                     string
	Observed, Before, After float64
	AtLeast                 bool   `json:"at_least"`
	LeftOut                 string `json:"left_out"`
}

func (a whatIfAnswer) after() map[string]float64 {
	refusals := map[string]float64{}
	for _, k := range a.ByKey {
		refusals[k.Key] = k.After
	}
	return refusals
}

const zonesLog = " --nginx-conf " + testdata + "gateway/zones/nginx.conf " + testdata + "gateway/zones/access.log"

func TestATighterZoneIsPredictedForEachCustomer(t *testing.T) {
	// What nginx refused when the same calls were made again under the tighter zone.
	truth := map[string]float64{
		"acme": 29, "finder-a": 14, "finder-b": 14, "finder-c": 11, "globex": 38, "hooli": 0, "initech": 0,
		"office-a": 8, "office-b": 4, "office-c": 4, "office-d": 3, "office-e": 8, "umbrella": 0,
	}
	const tried = "--try-limit perkey=4r/s,burst=8"
	got := whatIf(t, "", tried+zonesLog)
	if !maps.EqualFunc(got.after(), truth, func(a, b float64) bool { return math.Abs(a-b) <= 2 }) {
		t.Errorf("got %v, want %v", got.after(), truth)
	}
	text := run("", strings.Fields("whatif "+tried+zonesLog)...).stdout
	for _, k := range got.ByKey {
		row := fmt.Sprint(k.Key, " ", k.Observed, k.Before, k.After)
		if math.Abs(k.Before-k.Observed) > 1 || !strings.Contains(strings.Join(strings.Fields(text), " "), row) {
			t.Errorf("%+v is far from the log, or not in\n%s", k, text)
		}
	}
	if one := whatIf(t, "", "--key office-a "+tried+zonesLog).after(); len(one) != 1 || one["office-a"] != got.after()["office-a"] {
		t.Errorf("--key leaves out the other keys of its address: %v", one)
	}
}

func callLine(millis int, key, path string, status int) string {
	return fmt.Sprintf(`{"time":%d,"job":"api","key":%q,"method":"GET","url":"https://shop.example%s","status":%d,"duration_ms":1}`+"\n",
		1_700_000_000_000+millis, key, path, status)
}

func TestATriedLimitIsCountedByItsScope(t *testing.T) {
	var log string
	for i := range 12 { // each key calls each endpoint three times, and a calls first
		log += callLine(10*i, []string{"a", "b"}[i/6], fmt.Sprintf("/%s/%d", []string{"orders", "items"}[i%2], i), 200)
	}
	for flags, want := range map[string]map[string]float64{
		"n=2/1h":              {"a": 4, "b": 4},
		"n=2/1h,per-endpoint": {"a": 2, "b": 2},
		"n=2/1h,per-address":  {"a": 4, "b": 4},
		"n=7/1h,shared":       {"a": 0, "b": 5},
		// What a's own limit refuses leaves the shared one to b.
		"n=1r/m,burst=6,shared --try-limit a:own=1r/m": {"a": 5, "b": 0},
	} {
		if got := whatIf(t, log, "--try-limit "+flags+" -").after(); !maps.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", flags, got, want)
		}
	}
}

func TestEveryKeyThatIsNotReplayedIsNamedWithItsReason(t *testing.T) {
	log := callLine(0, "fine", "/orders", 200)
	for i := range 12 {
		log += callLine(i, fmt.Sprintf("thin-%c", 'a'+i), fmt.Sprint("/orders/", i), 429)
	}
	got := whatIf(t, log, "--try-limit n=2/1h -")
	if len(got.ByKey) != 13 {
		t.Fatalf("%+v", got.ByKey)
	}
	for _, k := range got.ByKey[1:] {
		if !strings.Contains(k.LeftOut, "only its errors") || !got.says(k.Key) {
			t.Errorf("%+v is not in %q", k, got.Caveats)
		}
	}
}

func TestALimitOnOneEndpointGetsAPaceForThatEndpoint(t *testing.T) {
	// Each page is asked for a second after the one before, refused, and asked for again when the minute is over.
	var log string
	for second := range 620 {
		page := second / 62
		switch second % 62 {
		case 0:
			log += callLine(1000*second, "a", fmt.Sprint("/history?page=", page), 200)
		case 1:
			log += callLine(1000*second, "a", fmt.Sprint("/history?page=", page+1), 429)
		case 30:
			log += callLine(1000*second, "a", fmt.Sprint("/messages/", page), 200)
		}
	}
	const limit = "method=1/1m,sliding,accepted,per-endpoint"
	got := whatIf(t, log, "--no-learn --limit "+limit+" -").Predicted
	if got.Flags != "--pace 'api@GET /history=1m8s'" || got.Throttled != 0 {
		t.Errorf("got %+v", got)
	}
	if guessed := whatIf(t, log, "-"); !guessed.says("low confidence") || !guessed.Predicted.AtLeast || !guessed.ByKey[0].AtLeast {
		t.Errorf("a limit that is a guess gives a promise: %+v", guessed)
	}
	for pace, want := range map[string]string{
		"api@GET /history=68s": "→ 0 refusals", "api@GET /messages/{id}=68s": "→ 10 refusals", "api@GET /none=68s": `no call to "GET /none"`,
	} {
		out := run(log, "whatif", "--no-learn", "--limit", limit, "--pace", pace, "-")
		if !strings.Contains(strings.Join(strings.Fields(out.stdout+out.stderr), " "), want) {
			t.Errorf("%s: want %q, got %+v", pace, want, out)
		}
	}
}

func TestAConfigurationBesideTheLogIsNotReadAsOne(t *testing.T) {
	t.Parallel()
	if r := reportOf(t, "", "--nginx-conf", testdata+"gateway/zones/nginx.conf", testdata+"gateway/zones"); r.Total.Calls != 500 || r.Total.Throttled != 96 {
		t.Errorf("%+v", r.Total)
	}
}

func TestAKeysOnlyJobIsNotNamedAsHarmed(t *testing.T) {
	t.Parallel()
	out := run("", strings.Fields("report"+zonesLog)...).stdout
	if !strings.Contains(out, "is blocked by") || strings.Contains(strings.Join(strings.Fields(out), " "), "has had") {
		t.Error(out)
	}
}
