//go:build unix

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"ratetop/internal/screen"
	"ratetop/sources/sim"
)

func (b *bench) open(path string) *screen.Terminal {
	return must(screen.Start(exec.Command(b.binary, path), 140, 40))
}

func (b *bench) latency() {
	long, size := b.generate(sim.JSON, b.lines*4, 200)
	var first []float64
	for range b.runs {
		began, t := time.Now(), b.open(long)
		check(t.Await("Keys"))
		first = append(first, time.Since(began).Seconds()*1000)
		check(t.Quit())
	}
	row(fmt.Sprintf("first frame on %.1f GB", size/1000), fmt.Sprintf("%.0f ms", quantile(first, 0.5)), "100", "50", "")
	row("append to screen at 50,000 lines/s, p99", fmt.Sprintf("%.0f ms", b.appendToScreen(450)), "250", "100", "a few in 100 refused")
}

func (b *bench) dashboard() {
	row("append to screen, 99 in 100 refused, p99", fmt.Sprintf("%.0f ms", b.appendToScreen(2)), "250", "100", "")

	out := must(exec.Command("go", "test", "./ui/...", "-run", "^$", "-bench", "Frame").Output())
	for _, m := range regexp.MustCompile(`BenchmarkFrame(\S*?)-\d+\s+\d+\s+(\d+)`).FindAllSubmatch(out, -1) {
		row("frame with 10,000 keys"+string(m[1]), fmt.Sprintf("%.2f ms", must(strconv.ParseFloat(string(m[2]), 64))/1e6), "5", "1", "")
	}

	// The CPU time of a short run is subtracted from a long run's, which removes the cost of starting.
	small, _ := b.generate(sim.JSON, 1000, 200)
	stay := func(d time.Duration) float64 {
		t := b.open(small)
		time.Sleep(d)
		check(t.Quit())
		return (t.Cmd.ProcessState.UserTime() + t.Cmd.ProcessState.SystemTime()).Seconds()
	}
	row("CPU of an idle dashboard", fmt.Sprintf("%.2f%%", 100*(stay(23*time.Second)-stay(3*time.Second))/20), "1", "0.2", "")
}

// appendToScreen writes 250 calls a second for each key, against buckets that drain as given, and times how soon a
// refusal on a new key shows at the top.
func (b *bench) appendToScreen(drain float64) (p99 float64) {
	path := filepath.Join(b.dir, "live.log")
	f := must(os.OpenFile(path, os.O_CREATE|os.O_TRUNC|os.O_WRONLY|os.O_APPEND, 0o600))
	t := b.open(path)
	stop, stopped := make(chan bool), make(chan bool)
	go func() {
		defer close(stopped)
		load := sim.NewLoad(sim.JSON, 200, time.Time{})
		load.Drain = drain
		for tick := time.Tick(10 * time.Millisecond); ; {
			select {
			case <-tick:
				var lines bytes.Buffer
				check(load.Write(&lines, 500))
				must(f.Write(lines.Bytes()))
			case <-stop:
				return
			}
		}
	}()
	var delays []float64
	for i := range 100 {
		time.Sleep(time.Duration(50+i%7*10) * time.Millisecond)
		key, began := fmt.Sprintf("p%03d", i), time.Now()
		must(fmt.Fprintf(f, `{"time":%q,"key":%q,"url":"/x","status":429,"retry_after":900}`+"\n", began.Format(time.RFC3339Nano), key))
		check(t.Await(key))
		delays = append(delays, time.Since(began).Seconds()*1000)
	}
	close(stop)
	<-stopped
	check(t.Quit())
	check(f.Close())
	return quantile(delays, 0.99)
}
