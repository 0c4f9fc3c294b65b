//go:build unix

package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	"ratetop/internal/screen"
	"ratetop/sources/sim"
)

// soak feeds an exporter 5,000 lines a second through rotation, half of them with limits to learn, and 1,000 spans a
// second, beside an endpoint that is down a third of the time. A program under `run` makes 100 calls a second, and `watch`
// follows the logs and the endpoint. It prints the memory in use each minute, and fails unless the counts are exact.
func (b *bench) soak(length time.Duration) {
	var counter, answered atomic.Int64
	var flapping atomic.Bool
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path != "/":
			w.Header().Set("X-Api-Call-Limit", fmt.Sprintf("%d/40", answered.Add(1)%40))
		case flapping.Load() && time.Now().Unix()%30 < 10:
			http.Error(w, "down", http.StatusBadGateway)
		default:
			must(fmt.Fprintf(w, "api_requests_total{code=\"200\",key=\"scraped\"} %d\n", counter.Load()))
		}
	}))
	defer endpoint.Close()

	logs := []*rotatingLog{b.rotatingLog(sim.JSON), b.rotatingLog(sim.Nginx)}
	receiver, spans := freeAddress(), newSpanSource()
	// A page shows the logs' figures where there are logs, so a second exporter counts the endpoint.
	all, scraper := b.export("--otlp", receiver, logs[0].path+"*", logs[1].path+"*", endpoint.URL), b.export(endpoint.URL)
	defer all.stop()
	defer scraper.stop()
	watcher := b.watch(logs[0].path+"*", logs[1].path+"*", endpoint.URL)
	saved := filepath.Join(b.dir, "calls.jsonl")
	run := must(screen.Start(exec.Command(b.binary, "run", "--save", saved, "--", "/usr/bin/python3", "-c", pacedClient,
		endpoint.URL+"/orders/", strconv.Itoa(int(length.Seconds()*100))), 140, 40))
	defer run.Close()
	time.Sleep(3 * time.Second) // for the first scrape, from which rises count
	flapping.Store(true)

	sent, tick := 0, time.Tick(100*time.Millisecond)
	for step := 1; step <= int(length/(100*time.Millisecond)); step++ {
		<-tick
		for _, l := range logs {
			l.write(250, step%200 == 0)
		}
		post(receiver, "application/x-protobuf", must(proto.Marshal(spans.batch(100, time.Now(), 0))))
		sent += 2*250 + 100
		counter.Add(7)
		if step%600 == 0 {
			fmt.Printf("minute %2d: %8d calls; MB resident: %4.0f with logs and spans, %3.0f scraping, %3.0f under run, %3.0f watching\n",
				step/600, sent, megabytes(all.process), megabytes(scraper.process), megabytes(run.Cmd.Process), megabytes(watcher.cmd.Process))
		}
	}
	flapping.Store(false)
	time.Sleep(15 * time.Second)

	watcher.stop()
	counted, scraped := all.calls(), scraper.calls()
	learned := len(regexp.MustCompile(`ratetop_limit_capacity\{.*host=""`).FindAll(all.page(), -1)) // only nginx's keys have no host
	captured := bytes.Count(must(exec.Command(b.binary, "events", saved).Output()), []byte("\n"))
	fmt.Printf("lines and spans: %.0f of %d, with %d limits learned; scraped calls: %.0f of %d; captured calls: %d of %d\n",
		counted, sent, learned, scraped, counter.Load(), captured, answered.Load())
	if counted != float64(sent) || scraped != float64(counter.Load()) || captured != int(answered.Load()) || learned == 0 {
		log.Panic("the counts differ, or nothing was learned")
	}
	check(run.Type("6"))
	check(run.Await(" " + strconv.Itoa(captured) + " "))
}

// pacedClient takes a URL and a number of calls.
const pacedClient = `import sys, time, urllib.request
began = time.monotonic()
for i in range(int(sys.argv[2])):
    time.sleep(max(began + i / 100 - time.monotonic(), 0))
    urllib.request.urlopen(sys.argv[1] + str(i)).close()`

type rotatingLog struct {
	path string
	file *os.File
	load *sim.Load
}

func (b *bench) rotatingLog(format sim.Format) *rotatingLog {
	path := filepath.Join(b.dir, string(format)+".log")
	return &rotatingLog{path, must(os.Create(path)), sim.NewLoad(format, 200, time.Time{})}
}

func (l *rotatingLog) write(lines int, thenRotate bool) {
	var text bytes.Buffer
	check(l.load.Write(&text, lines))
	must(l.file.Write(text.Bytes()))
	if thenRotate {
		check(os.Rename(l.path, l.path+".1"))
		check(l.file.Close())
		l.file = must(os.Create(l.path))
	}
}

type exporter struct {
	process *os.Process
	url     string
}

func (b *bench) export(sources ...string) exporter {
	cmd := exec.Command(b.binary, append([]string{"export", "--listen", "127.0.0.1:0"}, sources...)...)
	stderr := must(cmd.StderrPipe())
	check(cmd.Start())
	for lines := bufio.NewReader(stderr); ; {
		if _, url, ok := strings.Cut(must(lines.ReadString('\n')), "serving "); ok {
			return exporter{cmd.Process, strings.TrimSpace(url)}
		}
	}
}

func (e exporter) stop() { check(e.process.Kill()) }

func megabytes(p *os.Process) float64 {
	resident := must(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(p.Pid)).Output())
	return must(strconv.ParseFloat(strings.TrimSpace(string(resident)), 64)) * 1024 / 1e6
}

func (e exporter) page() []byte {
	reply := must(http.Get(e.url))
	defer func() { check(reply.Body.Close()) }()
	return must(io.ReadAll(reply.Body))
}

// calls counts the exporter's calls, including those of evicted series.
func (e exporter) calls() (sum float64) {
	for _, m := range regexp.MustCompile(`(?m)^ratetop_(?:calls_total\{.*\}|unlisted_calls) (\S+)$`).FindAllSubmatch(e.page(), -1) {
		sum += must(strconv.ParseFloat(string(m[1]), 64))
	}
	return sum
}
