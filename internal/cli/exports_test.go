package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// exported puts six calls into a shape, two of them refused. The shape's records stand between « and ».
func exported(shape, separator string) string {
	before, rest, _ := strings.Cut(shape, "«")
	record, after, _ := strings.Cut(rest, "»")
	var records []string
	for i := range 6 {
		status, url := strconv.Itoa([]int{200, 200, 429}[i%3]), fmt.Sprint("https://api.example/v1/orders/700", i)
		object := `{"method":"GET","url":"` + url + `","status":` + status + `}`
		access := `192.0.2.1 - - [09/Nov/2026:10:00:0` + strconv.Itoa(i) + ` +0000] "GET ` + url + ` HTTP/1.1" ` + status + ` 18`
		records = append(records, strings.NewReplacer(
			"TIME", fmt.Sprintf("2026-11-09T10:00:0%d.000Z", i), "UNIX", fmt.Sprint(1794218400+i), "STATUS", status, "URL", url,
			"NOSCHEME", url[len("https://"):], "RID", fmt.Sprint("request-", i, "-aa"), "OBJECT", object, "JSONTEXT", strconv.Quote(object),
			"JSONCELL", `"`+strings.ReplaceAll(object, `"`, `""`)+`"`, "ACCESSTEXT", strconv.Quote(access),
			"ACCESSCELL", `"`+strings.ReplaceAll(access, `"`, `""`)+`"`,
		).Replace(record))
	}
	return before + strings.Join(records, separator) + after + "\n"
}

type event struct {
	Time, Job, Key, Host, Endpoint string
	Status                         int
}

func eventsOf(t *testing.T, r result) (events []event) {
	t.Helper()
	for line := range strings.Lines(r.stdout) {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		events = append(events, e)
	}
	return events
}

func TestExportsGiveTheCallsInThem(t *testing.T) {
	for _, shape := range []string{
		`{"took":4,"hits":{"total":{"value":6},"hits":[«{"_id":"RID","_source":{"@timestamp":"TIME","message":ACCESSTEXT},"sort":[1,2]}»]}}`,
		`{"responses":[{"hits":{"hits":[]},"status":200},{"hits":{"hits":[«{"fields":{"@timestamp":["TIME"],"log":[JSONTEXT]}}»]},"status":200}]}`,
		`{"status":"success","data":{"result":[«{"stream":{"level":"info"},"values":[["UNIX000000000",JSONTEXT]]}»],"stats":{}}}`,
		`{"results":[«[{"field":"@timestamp","value":"TIME"},{"field":"status","value":"STATUS"},{"field":"url","value":"URL"}]»]}`,
		`{"messageType":"DATA_MESSAGE","subscriptionFilters":["a"],"logEvents":[«{"id":"1","timestamp":UNIX000,"message":JSONTEXT}»]}`,
		`{"tables":[{"name":"a","columns":[{"name":"TimeGenerated"},{"name":"Url"},{"name":"ResultCode"}],"rows":[«["TIME","URL","STATUS"]»]}]}`,
		`{"data":[«{"type":"log","attributes":{"status":"info","timestamp":"TIME","attributes":{"http":{"url":"URL","status_code":STATUS}}}}»]}`,
		`{"preview":false,"messages":[],"fields":["_time","_raw"],"rows":[«["TIME",ACCESSTEXT]»]}`,
		`{"entries":[«{"timestamp":"TIME","jsonPayload":OBJECT}»],"nextPageToken":"a"}`,
		`[«{"line":JSONTEXT,"timestamp":"UNIX000000000","fields":{"app":"a"}}»]`,
		"@timestamp,@message,@log\n«TIME,JSONCELL,1234:/app»",
		"TimeGenerated [UTC],requestUri_s,httpStatus_d\n«TIME,URL,STATUS»",
		"Date,Source,Printed\n«TIME,a,ACCESSCELL»",
		"timestamp,message,customDimensions\n«TIME,called,JSONCELL»",
		"@message\n«ACCESSCELL»",
		"timestampInMs,requestPath,responseStatusCode,requestId,type,durationMs,message\n«UNIX000,NOSCHEME,STATUS,RID,middleware,3,\n" +
			"UNIX001,NOSCHEME,STATUS,RID,function,40,\nUNIX002,NOSCHEME,STATUS,RID,function,-1,item 1\nUNIX003,NOSCHEME,STATUS,RID,function,-1,item 2»",
	} {
		separator := "\n"
		if strings.ContainsAny(shape[:1], "{[") {
			separator = ","
		}
		r := run(exported(shape, separator), "events", "--tz", "UTC")
		events := eventsOf(t, r)
		if len(events) != 6 || r.stderr != "" {
			t.Errorf("%s\ngives %d calls: %s", shape, len(events), r.stderr)
			continue
		}
		if e := events[2]; e.Status != 429 || e.Host != "api.example" || !strings.HasPrefix(e.Time, "2026-11-09T10:00:02") {
			t.Errorf("%s\ngives %+v", shape, e)
		}
	}
}

func TestTriesThatShareAnIDInAnExportStayApart(t *testing.T) {
	for _, table := range []string{
		"time,url,status,request_id\n«TIME,/x,429,trace-abc-1»",
		"time,url,status,request_id,duration_ms,message\n«TIME,/x,429,trace-abc-1,40,got STATUS»",
	} {
		if got := eventsOf(t, run(exported(table, "\n"), "events")); len(got) != 6 {
			t.Errorf("%s\ngives %d calls", table, len(got))
		}
	}
}

func TestTheFlagsOfferedForAnExportWithNoCallReadIt(t *testing.T) {
	for _, export := range []string{
		exported(`{"data":[«{"at":"TIME","to":"URL","reply":{"rc":STATUS}}»]}`, ","),
		exported(`[«{"id":1,"at":"TIME","to":"-","output":ACCESSTEXT}»]`, ","),
		exported("at,to,rc\n«TIME,URL,STATUS»", "\n"),
	} {
		said := run(export, "events").stderr
		_, flags, _ := strings.Cut(said, "; try ")
		events := eventsOf(t, run(export, append([]string{"events"}, strings.Fields(flags)...)...))
		if !strings.Contains(said, " at, to, ") || len(events) != 6 || events[5].Status != 429 || events[5].Time == "" {
			t.Errorf("%s gives %+v", said, events)
		}
	}
}

func TestACassetteIsSaidToBeNoLog(t *testing.T) {
	r := run("interactions:\n- request:\n    uri: https://api.example/x\n  response:\n    status:\n      code: 429\n", "events")
	if r.stdout != "" || !strings.Contains(r.stderr, "cassette") {
		t.Errorf("%+v", r)
	}
}

func TestALoginUnderAKeysFieldIsNotShown(t *testing.T) {
	r := run(`{"key":"deploy:hunter2x","url":"/x","status":200}`+"\n"+`{"key":"tenant:acme","url":"/x","status":200}`+"\n", "events")
	if strings.Contains(r.stdout, "hunter2x") || !strings.Contains(r.stdout, "tenant:acme") {
		t.Error(r.stdout)
	}
}

// inServices moves to a directory whose logs each need settings of their own.
func inServices(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, shape := range map[string]string{
		"worker.log":           `«{"time":"TIME","queue":"deploy","url":"URL?a","status":STATUS}»`,
		"push.log":             `«TIME INFO [stock] GET URL?b -> STATUS»`,
		"sales-2026-11-09.log": `«2026-11-09 10:00:00 INFO GET URL?c STATUS spent 2/40»`,
	} {
		writeTo(t, name, exported(shape, "\n"))
	}
}

func writeTo(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAWrittenConfigurationNeedsNoFlag(t *testing.T) {
	inServices(t)
	written := run("", "inspect", "--write-config", ".").stdout
	writeTo(t, "ratetop.toml", strings.Replace(written, "job = 'sales'", "job = 'report'\ntz = 'Asia/Seoul'", 1))
	r := run("", "events", "--tz", "UTC")
	jobs := map[string]int{}
	for _, e := range eventsOf(t, r) {
		jobs[e.Job+" "+e.Time[11:13]]++
	}
	if got := fmt.Sprint(jobs); got != "map[deploy 10:6 report 01:6 stock 10:6]" || r.stderr != "" || !strings.Contains(written, "spent (?P<used>") {
		t.Errorf("%s %s from\n%s", got, r.stderr, written)
	}
}

func TestFlagsForDifferentFilesAllApplyQuietly(t *testing.T) {
	inServices(t)
	r := run("", "events", "--field", "job=queue", "--field", "job=tag1", "--pattern", `spent (?P<used>\d+)/(?P<limit>\d+)`, ".")
	if strings.Count(r.stdout, `"deploy"`) != 6 || strings.Count(r.stdout, `"job":"stock"`) != 6 || r.stderr != "" {
		t.Errorf("%+v", r)
	}
}

func TestEventsDoesNotReadItsOwnOutput(t *testing.T) {
	inServices(t)
	writeTo(t, "calls.jsonl", `{"url":"/earlier","status":200}`+"\n")
	out, err := os.OpenFile("calls.jsonl", os.O_APPEND|os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = out.Close() }()
	names, _ := filepath.Glob("*")
	Run(append([]string{"events", "."}, names...), nil, out, new(strings.Builder))
	if text, _ := os.ReadFile("calls.jsonl"); strings.Count(string(text), "\n") != 1+3*6 {
		t.Errorf("%s", text)
	}
}
