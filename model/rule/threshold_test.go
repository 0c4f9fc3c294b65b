package rule_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/rule"
	"ratetop/model/snapshot"
	. "ratetop/sources/simtest"
)

// An edge is a script on one side of a threshold or condition.
type edge struct {
	name, script string
	want         string // severity, count and jobs, as in "warning 3 a,b", or the severity alone; silent for no finding
	says         string // phrases parted by "|"; one that begins with "!" must be absent
}

const silent = ""

func findingsOf(s *snapshot.Snapshot, name string) (found []snapshot.Finding) {
	for _, f := range s.Findings {
		if f.Rule == name {
			found = append(found, f)
		}
	}
	return found
}

func (e edge) check(t *testing.T, found []snapshot.Finding) {
	t.Helper()
	var got []string
	text := ""
	for _, f := range found {
		facts := f.Severity.String()
		if facts != e.want {
			facts = strings.TrimSpace(fmt.Sprint(facts, " ", f.Count, " ", strings.Join(f.Jobs, ",")))
		}
		got = append(got, facts)
		text += f.Summary.String() + " " + f.Advice.String()
	}
	if got := strings.Join(got, "; "); got != e.want {
		t.Fatalf("got %q, want %q: %s", got, e.want, text)
	}
	for phrase := range strings.SplitSeq(e.says, "|") {
		if words, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, words) == absent {
			t.Errorf("want %q in: %s", phrase, text)
		}
	}
}

func TestEachThresholdFromBothSides(t *testing.T) {
	opts := model.Options{NoLearn: true, JobTimeout: 10 * time.Second, JobTimeouts: map[string]time.Duration{"patient": time.Minute}}
	for _, r := range rule.List() {
		if len(edges[r.Name]) < 2 {
			t.Errorf("%s needs a script on each side of its thresholds", r.Name)
		}
		for _, e := range edges[r.Name] {
			t.Run(r.Name+"/"+e.name, func(t *testing.T) {
				e.check(t, findingsOf(Run(t, e.script, opts).Snapshot(time.Time{}), r.Name))
			})
		}
	}
}

// The openings that several scripts share.
const (
	twoIdleJobs  = "0s 200; 0s 200 job=b; "
	twoWake      = twoIdleJobs + "60s 200; 60s 200 job=b; "
	fourRises    = "0s 200 x5/10s quota=10+4/1000 reset=1h; 60s 200; " // by 3 unseen calls each
	twoSwaps     = "0s 429 x2/10s request=1+1; 1s 200 x2/10s request=1+1 key=spare; "
	workersRetry = "0s 429 wait=5s request=1; 1s 429 x4/200ms wait=5s request=2+1; "
	overload     = "all bucket=5/40; 0s 429 x3/1s key=k1+1; 3s 429 x3/1s key=k1+1; "
	oneWrite     = "all POST=/orders/{id}/ship request=1; "
	oneItem      = "all PUT=/coupons/{id} request=1; "
	items        = "all GET=/products/{id}; "
)

var edges = map[string][]edge{
	"outage": {
		{"three in a row", "0s 200; 1s 503 x3/1s", "critical 3", "their side"},
		{"two in a row", "0s 200; 1s 503 x2/1s", silent, ""},
		{"a success between", "0s 503 x2/1s; 2s 200; 3s 503 x2/1s", silent, ""},
		{"across keys", "0s 200; 1s 503 x4/1s key=k1+1", "critical 4", "k3 and k4"},
		{"one second long", "0s 200; 1s 503 x3/0s; 2s 503", "critical 4", "over 1 s"},
		{"under a second long", "0s 200; 1s 503 x3/0s; 1999ms 503", "critical 4", "! over "},
		{"two episodes", "0s 200; 1s 503 x3/0s; 3s 503; 9s 200; 1h 503 x3/0s key=l; 1h4s 503 key=l", "critical 8", "over 6 s|k and l"},
		{"an access log", "0s 200; 1s 503 x3/1s access-log", "critical 3", "nginx"},
		{"502s in an access log", "0s 200; 1s 502 x6/1s access-log", "critical 6", "check the upstream"},
	},
	"overload-as-429": {
		{"three keys in 10 s", "0s 429 x3/5s key=k1+1 bucket=5/40", "critical 3", "3 keys|over 10 s|k1|k2|k3"},
		{"one of them twice", "all bucket=5/40; 0s 429 key=k1; 1s 429 x4/1s key=k1+1", "critical 5", "4 keys"},
		{"three keys in over 10 s", "0s 429 x3/5001ms key=k1+1 bucket=5/40", silent, ""},
		{"two keys again and again", "all bucket=5/40; 0s 429 x3/1s; 0s 429 x3/1s key=l", silent, ""},
		{"no limit is known", "0s 429 x3/1s key=k1+1", silent, ""},
		{"full buckets", "0s 429 x3/1s key=k1+1 bucket=40/40", silent, ""},
		{"three providers", "0s 429 x3/1s key=k1+1 host=h1+1.example bucket=5/40", silent, ""},
	},
	"cron-pileup": {
		{"5 s after the minute", twoIdleJobs + "60s 200; 65s 200 job=b; 66s 200 bucket=40/40", "warning 1 a,b", "once"},
		{"over 5 s after it", twoIdleJobs + "60s 200; 65001ms 200 job=b; 66s 200 bucket=40/40", silent, ""},
		{"started 1 s before it", twoIdleJobs + "60s 200; 60s 200 job=b took=1s; 66s 200 bucket=40/40", "warning 1 a,b", ""},
		{"started sooner", twoIdleJobs + "60s 200; 60s 200 job=b took=1001ms; 66s 200 bucket=40/40", silent, ""},
		{"idle for 15 s", twoWake + "45s 200 job=b; 66s 200 bucket=40/40", "warning 1 a,b", ""},
		{"idle for less", twoWake + "45001ms 200 job=b; 66s 200 bucket=40/40", silent, ""},
		{"full 2 minutes later", twoWake + "175s 200; 180s 200 bucket=40/40", "warning 1 a,b", ""},
		{"full later still", twoWake + "175s 200; 180001ms 200 bucket=40/40", silent, ""},
		{"filled by a third job", twoWake + "70s 200 job=c bucket=40/40", silent, ""},
		{"refused", twoWake + "66s 429 x3/1s", "warning 1 a,b", ""},
		{"refused with room", twoWake + "66s 429 bucket=5/40", silent, ""},
		{"a retry is no waking", "0s 200; 0s 500 job=b request=1; 60s 200; 60s 200 job=b request=1; 66s 429", silent, ""},
		{"on two minutes", twoWake + "66s 429; 300s 200; 300s 200 job=b; 301s 429", "warning 2 a,b", "2 times"},
		{"15 s into the log", "45s 200 key=l; 60s 200; 60s 200 job=b; 61s 429", "warning 1 a,b", ""},
		{"one job under 15 s into the log", "46s 200 key=l; 60s 200; 61s 200 job=b; 62s 429", silent, ""},
	},
	"burst": {
		{"11 calls", "0s 200 x11/10ms bucket=1+1/11", "warning 1 a", "up to 11 calls|1.9 s apart|!names no job"},
		{"10 calls", "0s 200 x10/10ms bucket=1+1/10", silent, ""},
		{"11 in each second", "0s 200 x40/91ms bucket=1+1/40", "warning 1 a", "up to 11 calls"},
		{"10 in each second", "0s 200 x40/100ms bucket=1+1/40", silent, ""},
		{"never full", "0s 200 x30/10ms bucket=1+1/40", silent, ""},
		{"from under half", "0s 200 job=b bucket=19/40; 0s 200 x21/10ms bucket=20+1/40", "warning 1 a", ""},
		{"from half", "0s 200 job=b bucket=20/40; 0s 200 x20/10ms bucket=21+1/40", silent, ""},
		{"40% of the bucket accepted", "0s 200 x16/10ms bucket=10+2/40", "warning 1 a", ""},
		{"less accepted", "0s 200 x15/10ms bucket=12+2/40; 200ms 429 x9/10ms bucket=40/40", silent, ""},
		{"going on within 2 s", "0s 200 x15/10ms bucket=16+1/40; 1999ms 200 x10/10ms bucket=31+1/40", "warning 1 a", "up to 15"},
		{"going on after 2 s", "0s 200 x15/10ms bucket=16+1/40; 2s 200 x10/10ms bucket=31+1/40", silent, ""},
		{"two bursts", "0s 200 x45/10ms bucket=1+1/40; 1m 200 x40/10ms bucket=1+1/40", "warning 2 a", "up to 45"},
		{"no job named", "0s 200 x40/10ms bucket=1+1/40 job-guessed", "warning 1 a", "names no job"},
		{"an abnormal rate", "all strict bucket=5/40; 0s 200 x10/10ms; 100ms 429", "warning 1 a", "abnormal"},
		{"under the abnormal rate", "all strict bucket=5/40; 0s 200 x9/10ms; 100ms 429 x5/10ms", silent, ""},
		{"an abnormal rate that is not refused", "0s 200 x20/10ms strict bucket=5/40", silent, ""},
		{"a refusal with another cause", "all strict bucket=5/40; 0s 200 x10/10ms; 100ms 429 cause=billing", silent, ""},
		{"a provider that names no rate", "all bucket=5/40; 0s 200 x10/10ms; 100ms 429", silent, ""},
	},
	"hidden-consumer": {
		{"four rises", fourRises, "warning 12", "~12 in all|~0.3 calls a second|who else"},
		{"three rises", "0s 200 x4/10s quota=10+20/1000 reset=1h; 60s 200", silent, ""},
		{"10 calls", "0s 200 x4/10s quota=10+3/1000 reset=1h; 40s 200 quota=24/1000 reset=1h; 60s 200", "warning 10", ""},
		{"9 calls", "0s 200 x4/10s quota=10+3/1000 reset=1h; 40s 200 quota=23/1000 reset=1h; 60s 200", silent, ""},
		{"two episodes", fourRises + "2h 200 x5/10s quota=10+4/1000 reset=3h; 121m 200", "warning 24", "~24 in all"},
		{"sampled spans", "all sampled; " + fourRises, silent, ""},
		{"mostly errors", "0s 200 quota=10/1000 reset=1h; 10s 500 x4/10s quota=14+4/1000 reset=1h; 60s 500", silent, ""},
		{"errors among earlier successes", "-1m 200 x9/1s; 0s 500 x5/10s quota=10+4/1000 reset=1h; 60s 500", "warning 12", ""},
		{"successes after earlier errors", "-1m 500 x20/1s; " + fourRises, "warning 12", ""},
		{"other keys made over 60% as many", fourRises + "31s 200 x8/100ms key=l", "warning 12", "--key-by host"},
		{"other keys made fewer", fourRises + "31s 200 x7/100ms key=l", "warning 12", "!--key-by"},
		{"other keys made under 3 times as many", fourRises + "31s 200 x35/100ms key=l", "warning 12", "--key-by host"},
		{"other keys made 3 times as many", fourRises + "31s 200 x36/100ms key=l", "warning 12", "!--key-by"},
	},
	"early-retry": {
		{"three early retries", "0s 429 x4/1s wait=5s request=1", "warning 3 a", "up to 5 s|!longer"},
		{"two", "0s 429 x3/1s wait=5s request=1", silent, ""},
		{"each wait served", "0s 429 x6/5s wait=5s request=1", silent, ""},
		{"the worst job first", "0s 429 x4/1s wait=9s request=1; 0s 429 x5/1s wait=5s request=2 job=b", "warning 7 b,a", "up to 9 s"},
		{"new calls after 100 ms", "0s 429 wait=5s; 101ms 200 x3/1s", "warning 3 a", ""},
		{"one of them within 100 ms", "0s 429 wait=5s; 100ms 200 x3/1s", silent, ""},
		{"whole seconds, over 2.1 s on", "all coarse; 0s 429 wait=9s; 3s 200 x3/1s", "warning 3 a", ""},
		{"whole seconds, one sooner", "all coarse; 0s 429 wait=9s; 2s 200 x3/1s", silent, ""},
		{"no job named", "all job-guessed; 0s 429 wait=5s; 1s 200 x3/1s", silent, ""},
		{"no path logged", "all request=0; 0s 429 wait=5s; 1s 200 x3/1s", silent, ""},
		{"smaller prompts accepted", "all model=m; 0s 429 wait=5s; 1s 200 x3/1s", silent, ""},
		{"prompts refused", "all model=m; 0s 429 wait=5s; 1s 429 x3/1s", "warning 3 a", ""},
		{"half of the workers wait", workersRetry + "10s 200 x2/1s request=1+1", silent, ""},
		{"under half wait", workersRetry + "10s 200 request=1", "warning 4 a", ""},
		{"most waits of 10 s grow", "0s 429 x4/1s wait=8+2s request=1", "warning 3 a", "longer"},
		{"half grow from 10 s or more", "0s 429 x5/1s wait=7+2s request=1", "warning 4 a", "!longer"},
		{"waits grow by only 1 s", "0s 429 x4/1s wait=10+1s request=1", "warning 3 a", "!longer"},
	},
	"no-backoff": {
		{"five flat gaps", "0s 429 x6/1s request=1", "warning 3 a", "1 s apart"},
		{"four", "0s 429 x5/1s request=1", silent, ""},
		{"500s", "0s 500 x6/1s request=1", "warning 3 a", ""},
		{"499s", "0s 499 x6/1s request=1", silent, ""},
		{"timeouts", "0s 0 x6/1s request=1 no-headers", "warning 3 a", ""},
		{"a wait of 0", "0s 429 x6/1s request=1 wait=0s", silent, ""},
		{"whole seconds", "0s 429 x6/1s request=1 coarse", silent, ""},
		{"no headers, under 900 ms", "0s 429 x6/899ms request=1 no-headers", "warning 3 a", ""},
		{"no headers, 900 ms", "0s 429 x6/900ms request=1 no-headers", silent, ""},
		{"grown by half and 50 ms", "all request=1; 0s 429; 1s 429 x5/1550ms", "warning 3 a", ""},
		{"grown by more", "all request=1; 0s 429; 1s 429 x5/1551ms", silent, ""},
		{"under 30 s apart", "0s 429 x6/29999ms request=1", "warning 3 a", ""},
		{"at a cap of 30 s", "0s 429 x6/30s request=1", silent, ""},
		{"fewer gaps grow than not", "all request=1; 0s 429 x6/1s; 10s 429 x2/5s", "warning 3 a", ""},
		{"as many grow", "all request=1; 0s 429 x6/1s; 10s 429 x3/5s", silent, ""},
	},
	"no-jitter": {
		{"8 within 100 ms", "all request=1+1; 0s 429 x8/1ms; 1s 200 x7/1ms; 1100ms 200 request=8", "warning 8 a", "up to 8"},
		{"the eighth later", "all request=1+1; 0s 429 x8/1ms; 1s 200 x7/1ms; 1101ms 200 request=8", silent, ""},
		{"half of those that wait", "all request=1+1; 0s 429 x16/1ms; 1s 200 x8/1ms", "warning 8 a", ""},
		{"under half", "all request=1+1; 0s 429 x17/1ms; 1s 200 x8/1ms", silent, ""},
		{"after 200 ms", "all request=1+1; 0s 429 x8/1ms; 200ms 200 x8/1ms", "warning 8 a", ""},
		{"at once", "all request=1+1; 0s 429 x8/1ms; 199ms 200 x8/1ms", silent, ""},
		{"two waves", "all request=1+1; 0s 429 x10/1ms; 1s 429 x10/1ms; 2s 200 x9/1ms", "warning 19 a", "up to 10"},
		{"whole seconds", "all request=1+1 coarse; 0s 429 x8/0s; 2s 200 x8/0s", silent, ""},
	},
	"endless-retry": {
		{"10 tries", "0s 429 x10/1s request=1", "warning 1 a", "up to 10"},
		{"9 tries", "0s 429 x9/1s request=1", silent, ""},
		{"two requests", "0s 429 x14/1s request=1; 1m 429 x11/1s request=2", "warning 2 a", "up to 14"},
		{"one that outlasts an episode", "0s 429 x75/1m request=1", "warning 2 a", "up to 75"},
		{"numbered tries of one URL", "0s 429 x10/1s request=1 POST=/chat attempt=1+1", "warning 1 a", ""},
		{"writes that only timing ties", "0s 429 x12/2s request=1 POST=/chat wait=2s", silent, ""},
	},
	"key-swap": {
		{"twice within a second", twoSwaps, "warning 2 a", "spare"},
		{"once", "0s 429 request=1; 1s 200 request=1 key=spare", silent, ""},
		{"2 of 7 refusals", twoSwaps + "20s 429 x5/1s", "warning 2 a", ""},
		{"2 of 8 refusals", twoSwaps + "20s 429 x6/1s", silent, ""},
		{"3 successes were repeated too", twoSwaps + "-1m 200 x4/1s request=9 key=t1+1", "warning 2 a", ""},
		{"4 successes were", twoSwaps + "-59m 200 x5/1s request=9 key=t1+1", silent, ""},
		{"they were over an hour ago", twoSwaps + "-61m 200 x5/1s request=9 key=t1+1", "warning 2 a", ""},
		{"and are again", twoSwaps + "-61m 200 x5/1s request=9 key=t1+1; -30s 200 x5/1s request=8 key=t1+1", silent, ""},
	},
	"shared-key": {
		{"10 minutes apart", "0s 200; 10m 200 job=b", "warning 2 a,b", "a 50%|own key"},
		{"further apart", "0s 200; 10m1ms 200 job=b", silent, ""},
		{"the largest share first", "0s 200; 1s 200 x3/1s job=b bucket=1/40", "warning 4 b,a", "b 75%|!bucket"},
		{"shares of call time", "all time=10/600; 0s 200 x2/1s took=500ms; 9s 200 job=b took=3s", "warning 3 b,a", "b 75%|call-time"},
		{"an address", "all kind=address; 0s 200 x2/1s; 2s 429 job=b", "info 3 a,b", "different keys"},
		{"a user", "all kind=user; 0s 200; 1s 200 job=b", "warning 2 a,b", "!different keys"},
		{"a refusal", "0s 200 x2/1s; 2s 429 job=b", "critical 3 a,b", ""},
		{"a refusal waited out", "0s 200; 1s 429 job=b wait=1s request=1; 2s 200 job=b request=1", "warning 3 b,a", ""},
		{"a refusal before the sharing", "0s 429; 1s 200 job=b", "warning 2 a,b", ""},
		{"an earlier refusal waited out", "0s 429 wait=1s request=1; 1s 200 job=b; 2s 200 request=1; 3s 429", "critical 4 a,b", ""},
		{"a later line with no job", "0s 200; 1s 200 job=b job-guessed", silent, ""},
		{"an earlier line with no job", "0s 200 job-guessed; 1s 200 job=b", silent, ""},
		{"two logs with no jobs", "all job-guessed; 0s 200; 1s 200 job=b log=b.log", "warning 2 a,b", ""},
	},
	"shared-across-envs": {
		{"two", "all kind=user; 0s 200 env=prod; 1s 200 env=dev", "warning 1", "prod and dev"},
		{"three over two days", "0s 200 env=prod; 1s 200 env=dev; 24h 200 env=test", "warning 2", "3 environments"},
		{"two spellings", "0s 200 env=prod; 1s 200 env=PROD", silent, ""},
		{"lines with none", "0s 200; 1s 200 env=prod; 2s 200", silent, ""},
		{"an address", "all kind=address; 0s 200 env=prod; 1s 200 env=dev", silent, ""},
	},
	"throttled": {
		{"twice", "0s 429 x2/1s; 9s 200", "critical 2", "2 of 3 calls|does not show|Back off|!Log the|!resume|!never|!mostly|!lately|!besides"},
		{"once with a wait of 30 s", "0s 429 wait=30s; 1m 200", "critical 1", "resume 30 s|Wait as long"},
		{"once with a shorter wait", "0s 429 wait=29999ms; 1m 200", silent, ""},
		{"once, 30 s before the reset", "0s 429 quota=100/100 reset=30s; 1m 200", "critical 1", ""},
		{"once, nearer the reset", "0s 429 quota=100/100 reset=29s; 1m 200", silent, ""},
		{"once and still blocked", "0s 200; 1s 429 wait=5s", "warning 1", ""},
		{"each waited out", "all request=1; 0s 429 x2/1s wait=1s; 2s 200", "warning 2", ""},
		{"one not waited out", "all request=1; 0s 429 x2/500ms wait=1s; 2s 200", "critical 2", ""},
		{"one request lost", "all request=1; 0s 429 x2/1s wait=1s; 5m 200 request=2", "critical 2", "1 request was never"},
		{"two lost", "0s 429 x2/1s; 5m 200", "critical 2", "2 requests were never"},
		{"a hiccup at another time", "all request=1; 0s 429 wait=1s; 1s 200; 1h 429 x2/1s", "critical 2", "besides 1"},
		{"the last of a long episode", "0s 429 x62/1m wait=1s request=1; 62m 200 request=1", "warning 62", ""},
		{"no headers", "0s 429 x2/1s no-headers", "critical 2", "Log the"},
		{"a provider's own advice", "0s 429 x2/1s strict", "critical 2", "Ask for a higher limit"},
		{"no credit", "0s 429 x2/1s cause=billing", "critical 2", "the billing limit|add credit"},
		{"a limit that only the reply names", "0s 429 x2/1s cause=secondary", "critical 2", "the secondary limit|fewer calls at once"},
		{"two causes", "0s 429 x2/1s cause=secondary; 2s 429 cause=billing", "critical 3", "mostly by the secondary|!lately"},
		{"mostly unknown", "0s 429 x2/1s; 2s 429 cause=billing", "critical 3", "does not show|!mostly"},
		{"another cause lately", "0s 429 x3/1s cause=secondary; 1h 429 x2/1s cause=billing", "critical 5", "lately by the billing|add credit"},
		{"filled by another job", "0s 200 x40/10ms bucket=1+1/40 job=b; 400ms 429 x2/10ms bucket=40/40", "critical 2", "b filled it."},
		{"filled by a job's call time", "0s 200 x6/1s took=1s time=95+1/100 job=b; 6s 429 x2/1s time=100/100", "critical 2", "b filled it, and spends 100%"},
		{"a second cause of a fifth", "-1m 429 x8/1s cause=billing; 0s 200 x40/10ms bucket=1+1/40 job=b; 400ms 429 x2/10ms bucket=40/40", "critical 10", "2 were refused by the bucket"},
		{"a second cause of less", "-1m 429 x9/1s cause=billing; 0s 200 x40/10ms bucket=1+1/40 job=b; 400ms 429 x2/10ms bucket=40/40", "critical 11", "!were refused by"},
		{"the provider's overload", overload, silent, ""},
		{"under a minute before it", overload + "-59s 429 key=k1", silent, ""},
		{"a minute before it", overload + "-60s 429 key=k1", "critical 3", ""},
		{"under a minute after it", overload + "64s 429 key=k1", silent, ""},
		{"a minute after it", overload + "65s 429 key=k1", "critical 3", ""},
		{"a cause of its own beside it", overload + "9s 429 key=k1 cause=billing", "critical 3", ""},
	},
	"near-limit": {
		{"a bucket over 80% twice", "0s 200 bucket=36/40; 1s 200 bucket=33/40", "warning 2", "90% of the bucket (40, draining 2 a second)|530 ms apart|!~"},
		{"a bucket at 80%", "0s 200 x2/1s bucket=32/40", silent, ""},
		{"a bucket once", "0s 200 bucket=36/40", silent, ""},
		{"a quota once", "0s 200 quota=486/600", "warning 1", "81% of the hourly quota (600 in 1h00m)|under 9.5 calls a minute|!run out"},
		{"a quota on course", "0s 200 x2/1m quota=30+10/100 reset=1h", "warning 1", "run out in 6m00s"},
		{"the fuller of two", "0s 200 quota=85/100; 1s 200 minute=95/100", "warning 2", "95% of the minute quota (100 in 1 minute)"},
		{"fuller earlier", "0s 200 quota=870/1000; 2h 200 quota=850/1000", "warning 2", "reached 85%|earlier 87%"},
		{"hardly fuller earlier", "0s 200 quota=859/1000; 2h 200 quota=850/1000", "warning 2", "!earlier"},
		{"a limit that went on to refuse", "0s 200 quota=90/100; 1s 429 x2/1s quota=100/100", silent, ""},
		{"one that refused once", "0s 200 quota=90/100; 1s 429 quota=100/100 wait=1s", "warning 2", ""},
		{"refusals by another limit", "0s 200 quota=90/100; 1s 429 x2/1s quota=90/100 cause=billing", "warning 3", ""},
		{"under 10 minutes after the block", "0s 429 quota=100/100 wait=1m; 5m 200 x2/359s quota=90/100", silent, ""},
		{"10 minutes after it", "0s 429 quota=100/100 wait=1m; 5m 200 x2/6m quota=90/100", "warning 3", ""},
		{"call time", "0s 200 took=3s time=540/600 GET=/slow; 1s 200 took=1s time=540/600", "warning 2", "(600 s in 10 minutes)|GET /slow takes 3 s|75%"},
		{"call time with no durations", "0s 200 time=540/600", "warning 1", "the slow endpoints"},
		{"a percentage", "0s 200 percent=90/100", "warning 1", "the usage quota|!(|before each reset"},
		{"no window", "0s 200 unnamed=90/100", "warning 1", "quota (100)|before each reset"},
		{"points", "0s 200 x2/1s points=900/1000 cost=10", "warning 2", "1000 points, draining 50"},
		{"tokens", "0s 200 x2/1s tokens=540/600 cost=10", "warning 2", "limit (600 in 1 minute)|under 10 tokens a second"},
		{"a model's tokens", "0s 200 x2/1s tokens=540/600 cost=10 model=m", "warning 2", "limit of m (600 in 1 minute)"},
	},
	"dry-run": {
		{"one call", "0s 200; 1s 200 would-refuse=perkey", "info 1", "1 of 2 calls refused by perkey"},
		{"none", "0s 200 x2/1s", silent, ""},
	},
	"auth-failure": {
		{"three 401s", "0s 200; 1s 401 x3/1s", "critical 3 a", "401|reissue"},
		{"two", "0s 200; 1s 401 x2/1s", silent, ""},
		{"403s", "0s 200; 1s 403 x4/1s", "critical 4 a", "scopes"},
		{"both, on two days", "0s 200; 1s 403 x3/1s; 24h 401", "critical 4 a", "403 and 401|reissue"},
	},
	"futile-retry": {
		{"four tries", "0s 401 x4/1s request=1", "warning 2 a", "retrying 401|up to 4"},
		{"three", "0s 401 x3/1s request=1", silent, ""},
		{"the fourth fails otherwise", "all request=1; 0s 401 x3/1s; 3s 500", silent, ""},
		{"400 and 403", "0s 400 x5/1s request=1; 9s 403 x3/1s request=2", "warning 4 a", "400 and 403|up to 5"},
		{"404", "0s 404 x9/1s request=1", silent, ""},
	},
	"unsafe-write-retry": {
		{"twice with no key", oneWrite + "0s 500 x3/1s", "info 2 a", "no idempotency key"},
		{"once", oneWrite + "0s 500 x2/1s", silent, ""},
		{"after timeouts", oneWrite + "0s 0 x3/1s PATCH=/orders/{id}", "info 2 a", ""},
		{"after 499s", oneWrite + "0s 499 x3/1s", silent, ""},
		{"after refusals", oneWrite + "0s 429 x3/1s", silent, ""},
		{"new keys", oneWrite + "0s 429 x3/1s idempotency=1+1", "warning 2 a", "new idempotency key"},
		{"new keys after 401s", oneWrite + "0s 401 x3/1s idempotency=1+1", silent, ""},
		{"new keys after 403s", oneWrite + "0s 403 x3/1s idempotency=1+1", silent, ""},
		{"the key kept as often as not", oneWrite + "0s 500 x3/1s idempotency=1+1; 3s 500 x2/1s idempotency=3", silent, ""},
		{"a PUT", oneWrite + "0s 500 x3/1s PUT=/orders/{id}", silent, ""},
		{"a model", oneWrite + "0s 500 x3/1s model=m attempt=1+1", silent, ""},
		{"a model's host", oneWrite + "0s 500 x3/1s host=api.anthropic.com", silent, ""},
		{"a model's path", oneWrite + "0s 500 x3/1s POST=/models/{id}:generateContent", silent, ""},
		{"whole seconds, three tries", oneWrite + "0s 500 x3/1s coarse", silent, ""},
		{"whole seconds, four tries", oneWrite + "0s 500 x4/1s coarse", "info 2 a", ""},
	},
	"duplicate-request": {
		{"three repeats within 2 s", oneItem + "0s 200 x4/2s", "warning 3 a", "PUT /coupons/{id}"},
		{"two", oneItem + "0s 200 x3/2s", silent, ""},
		{"over 2 s", oneItem + "0s 200 x4/2001ms; 1s 200 x4/2s request=2+1", silent, ""},
		{"whole seconds, 1 s apart", oneItem + "0s 200 x4/1s coarse", "warning 3 a", ""},
		{"whole seconds, 2 s apart", oneItem + "0s 200 x4/2s coarse", silent, ""},
		{"a run of four repeats", oneItem + "0s 200 x5/1s", "warning 4 a", ""},
		{"a stream of updates", oneItem + "0s 200 x6/1s", silent, ""},
		{"a stream and four repeats", oneItem + "0s 200 x9/1s; 1m 200 x5/1s", silent, ""},
		{"a stream and five repeats", oneItem + "0s 200 x9/1s; 1m 200 x5/1s; 2m 200 x2/1s", "warning 9 a", ""},
		{"one idempotency key", "0s 200 x4/1s POST=/orders idempotency=1", "warning 3 a", ""},
		{"a key each", "0s 200 x4/1s POST=/orders request=1 idempotency=1+1", silent, ""},
		{"within 64 writes", oneItem + "0s 200 x64/1ms request=1+1; 1s 200 x3/1ms request=62+1", "warning 3 a", ""},
		{"past the cap", oneItem + "0s 200 x65/1ms request=1+1; 1s 200 x3/1ms request=63+1", silent, ""},
	},
	"wait-exceeds-timeout": {
		{"longer", "0s 429 wait=10001ms", "warning 1 a", "timeout of 10 s"},
		{"as long", "0s 429 wait=10s", silent, ""},
		{"the job's own timeout", "all job=patient; 0s 503 wait=90s; 1s 429 wait=60s; 2s 429 wait=61s", "warning 2 patient", "timeout of 60 s|up to 90 s"},
	},
	"gateway-denied": {
		{"three", "0s 404 x3/1s cause=denied", "warning", "3 calls"},
		{"two", "0s 404 x2/1s cause=denied", silent, ""},
	},
	"secret-in-log": {
		{"one line", "0s 200; 1s 200 secret", "warning 1 a", "1 call"},
		{"none", "0s 200", silent, ""},
	},
	"clock-skew": {
		// A Date is cut to the second, so half a second is added to it.
		{"five calls over 5 s ahead", "0s 200 x5/1s date=-5501ms", "warning 5", "app.log is 5 s ahead|Fix"},
		{"5 s ahead", "0s 200 x5/1s date=-5500ms", silent, ""},
		{"over 5 s behind", "0s 200 x7/1s date=4501ms", "warning 7", "5 s behind"},
		{"four calls", "0s 200 x4/1s date=-1m", silent, ""},
		{"a right one between", "0s 200 x8/1s date=-1m; 3500ms 200 date=0s", silent, ""},
		{"drifting by under 3 s", "0s 200 x4/1s date=-10s; 5s 200 date=-12999ms", "warning 5", ""},
		{"drifting by 3 s", "0s 200 x4/1s date=-10s; 5s 200 date=-13s", silent, ""},
		{"slow replies", "0s 200 x5/1s date=-10s took=10s", silent, ""},
		{"two keys of one log", "0s 200 x5/1s date=-1m; 0s 200 x5/1s date=-1m key=l", "warning 5", ""},
		{"near a half hour", "0s 200 x5/1s date=-30m10s", "warning 5", "--tz"},
		{"10 s off a half hour", "0s 200 x5/1s date=-30m10500ms", "warning 5", "!--tz"},
		{"45 minutes", "0s 200 x5/1s date=-45m", "warning 5", "!--tz"},
	},
	"batchable": {
		{"20 items", items + "0s 200 x18/1s; 20s 429 x2/1s", "info 20 a", "one item at a time|GET /products/{id}"},
		{"19 items", items + "0s 200 x17/1s; 20s 429 x2/1s", silent, ""},
		{"one under pressure", items + "0s 200 x30/1s; 30s 429", silent, ""},
		{"near the limit", items + "0s 200 x20/1s bucket=36/40", "info 20 a", ""},
		{"a third of the calls", items + "0s 200 x18/1s; 20s 429 x2/1s; 0s 200 x40/1s GET=/orders", "info 20 a", ""},
		{"under a third", items + "0s 200 x18/1s; 20s 429 x2/1s; 0s 200 x41/1s GET=/orders", silent, ""},
		{"items of an earlier episode", items + "0s 200 x18/1s; 11m 429 x2/1s", silent, ""},
		{"a retry is no item", items + "0s 200 x17/1s; 20s 429 x2/1s request=1+1; 30s 200 request=1", silent, ""},
		{"mostly small pages", items + "0s 429 x5/1s; 9s 429 x15/1s GET=/orders small-page", "info 20 a", "small pages|GET /orders"},
		{"the larger episode's endpoint", items + "0s 429 x21/1s; 1h 429 x20/1s GET=/orders small-page", "info 41 a", "GET /products/{id}"},
	},
	"missing-retry-after": {
		{"two", "0s 429 x2/1s; 2s 429 wait=1s", "info 2", "2 of the 3"},
		{"one", "0s 429; 2s 429 wait=0s", silent, ""},
		{"no headers", "0s 429 x2/1s no-headers", silent, ""},
		{"a stated reset", "0s 429 x2/1s quota=100/100 reset=1m", silent, ""},
		{"10 minutes apart", "0s 429 x2/10m", "info 2", ""},
		{"in two episodes", "0s 429 x2/10m1ms", silent, ""},
		{"the last of a long episode", "0s 429 x62/1m", "info 62", ""},
		{"one after a quiet spell", "0s 429 x2/1s; 11m 429", "info 2", ""},
	},
}
