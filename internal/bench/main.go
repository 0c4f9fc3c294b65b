//go:build unix

// Bench measures ratetop against its budgets, and against DuckDB where that is installed. Run it from the project's
// root, on Linux or macOS:
//
//	go run ./internal/bench [-lines N] [-runs N] [headline] [reports] [awkward] [exports] [dashboard] [keys] [otlp] [hooks]
//	go run ./internal/bench -soak 20m
//
// With no part named, it runs them all. The headline takes a few minutes with -runs 3: every command on every shape of
// log, memory on a long log, the first frame, and the time from an append to the screen.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// A bench is one run of the measurements.
type bench struct {
	dir, binary string
	lines, runs int
}

func main() {
	log.SetFlags(0)
	b := &bench{}
	flag.IntVar(&b.lines, "lines", 1_000_000, "lines of the log that speed is measured on")
	flag.IntVar(&b.runs, "runs", 9, "runs of each timing, of which the median counts")
	soak := flag.Duration("soak", 0, "instead, follow a rotating log and a flapping endpoint for this long")
	flag.Parse()

	b.dir = must(os.MkdirTemp("", "ratetop-bench-"))
	defer func() { check(os.RemoveAll(b.dir)) }()
	b.binary = filepath.Join(b.dir, "ratetop")
	if out, err := exec.Command("go", "build", "-o", b.binary, ".").CombinedOutput(); err != nil {
		log.Panicf("%v: %s", err, out)
	}
	if *soak > 0 {
		b.soak(*soak)
		return
	}
	fmt.Printf("%s/%s, %d cores, %s\n\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	fmt.Printf("%-52s %9s %7s %7s\n", "MEASURE", "RESULT", "MUST", "AIM")
	for _, part := range []struct {
		name    string
		measure func()
	}{
		{"headline", b.headline}, {"reports", b.reports}, {"awkward", b.awkwardLogs}, {"exports", b.exports},
		{"dashboard", b.dashboard}, {"keys", b.keyPresses}, {"otlp", b.receiver}, {"hooks", b.hooks},
	} {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), part.name) {
			part.measure()
		}
	}
}

func (b *bench) headline() {
	b.commands()
	b.longLog()
	b.latency()
}

func row(measure, result, must, aim, detail string) {
	fmt.Printf("%-52s %9s %7s %7s  %s\n", measure, result, must, aim, detail)
}

func check(err error) {
	if err != nil {
		log.Panic(err) // not Fatal: the files are to be removed
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
