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

	"ratetop/internal/sim"
)

// soak follows 5,000 lines a second through rotation, beside an endpoint that is down a third of the time. It prints
// the memory in use each minute, and fails unless the counts are exact.
func (b *bench) soak(length time.Duration) {
	var counter atomic.Int64
	var flapping atomic.Bool
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if flapping.Load() && time.Now().Unix()%30 < 10 {
			http.Error(w, "down", http.StatusBadGateway)
			return
		}
		must(fmt.Fprintf(w, "api_requests_total{code=\"200\",key=\"scraped\"} %d\n", counter.Load()))
	}))
	defer endpoint.Close()

	path := filepath.Join(b.dir, "app.log")
	f := must(os.Create(path))
	cmd := exec.Command(b.binary, "export", "--listen", "127.0.0.1:0", path+"*", endpoint.URL)
	stderr := must(cmd.StderrPipe())
	check(cmd.Start())
	defer func() { check(cmd.Process.Kill()) }()
	_, url, _ := strings.Cut(strings.TrimSpace(must(bufio.NewReader(stderr).ReadString('\n'))), "serving ")
	time.Sleep(3 * time.Second) // for the first scrape, from which rises count
	flapping.Store(true)

	load, lines, tick := sim.NewLoad(sim.JSON, 200, time.Time{}), 0, time.Tick(100*time.Millisecond)
	for step := 1; step <= int(length/(100*time.Millisecond)); step++ {
		<-tick
		var text bytes.Buffer
		check(load.Write(&text, 500))
		must(f.Write(text.Bytes()))
		lines += 500
		counter.Add(7)
		if step%200 == 0 {
			check(os.Rename(path, path+".1"))
			check(f.Close())
			f = must(os.Create(path))
		}
		if step%600 == 0 {
			resident := must(exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(cmd.Process.Pid)).Output())
			fmt.Printf("minute %2d: %8d lines, %4.0f MB resident\n", step/600, lines, must(strconv.ParseFloat(strings.TrimSpace(string(resident)), 64))*1024/1e6)
		}
	}
	flapping.Store(false)
	time.Sleep(10 * time.Second)

	page := must(http.Get(url))
	defer func() { check(page.Body.Close()) }()
	counted := map[bool]float64{}
	for _, m := range regexp.MustCompile(`(?m)^ratetop_calls_total\{(.*)\} (\S+)$`).FindAllSubmatch(must(io.ReadAll(page.Body)), -1) {
		counted[bytes.Contains(m[1], []byte(`"scraped"`))] += must(strconv.ParseFloat(string(m[2]), 64))
	}
	fmt.Printf("logged calls: %.0f of %d; scraped calls: %.0f of %d\n", counted[false], lines, counted[true], counter.Load())
	if counted[false] != float64(lines) || counted[true] != float64(counter.Load()) {
		log.Panic("the counts differ")
	}
}
