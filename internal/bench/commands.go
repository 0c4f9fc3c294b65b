//go:build unix

package main

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"ratetop/sources/sim"
)

// A workload is a log to measure on.
type workload struct {
	name        string
	path, tenth string // tenth has a tenth of the lines and keys
	query       string // DuckDB's
}

// workloads writes the logs one at a time, and removes each after its turn.
func (b *bench) workloads(yield func(workload) bool) {
	offer := func(w workload) bool {
		defer func() {
			check(os.Remove(w.path))
			check(os.Remove(w.tenth))
		}()
		return yield(w)
	}
	for _, format := range []sim.Format{sim.JSON, sim.Nginx} {
		path, _ := b.generate(format, b.lines, 200)
		tenth, _ := b.generate(format, b.lines/10, 20)
		if !offer(workload{string(format), path, tenth, queries[format]}) {
			return
		}
	}
	for _, s := range shapes {
		path := b.writeLines(s.name+".log", b.lines, newTraffic(s, b.lines).line)
		tenth := b.writeLines(s.name+"-tenth.log", b.lines/10, newTraffic(s, b.lines/10).line)
		if !offer(workload{s.name, path, tenth, queries[sim.JSON]}) {
			return
		}
	}
}

// worst is the highest of some figures, and what it was measured on.
type worst struct {
	value float64
	where string
}

func (w *worst) add(value float64, where string) {
	if value > w.value {
		*w = worst{value, where}
	}
}

// otherCommands are held against a report. The start of watch comes after them.
var otherCommands = []string{"report -o html", "whatif", "headroom", "events --lost"}

// commands times a report against DuckDB, and the other commands against a report, on each workload.
func (b *bench) commands() {
	_, noDuckDB := exec.LookPath("duckdb")
	var againstDuckDB, againstReport, memory, growth worst
	product, count := 1.0, 0.0
	for w := range b.workloads {
		measures := []func() timing{timed(b.report(w.path)), timed(b.report(w.tenth)), func() timing { return b.startWatch(w.path) }}
		for _, words := range otherCommands {
			measures = append(measures, timed(append([]string{b.binary}, append(strings.Fields(words), w.path)...)))
		}
		if noDuckDB == nil {
			measures = append(measures, timed([]string{"duckdb", "-csv", "-c", fmt.Sprintf(w.query, w.path)}))
		}
		t := medians(b.runs, measures...)
		report, tenth, watch, others := t[0], t[1], t[2], t[3:]

		result := "-"
		if noDuckDB == nil {
			ratio := report.seconds / t[len(t)-1].seconds
			againstDuckDB.add(ratio, w.name)
			product *= ratio
			count++
			result = fmt.Sprintf("%.2f", ratio)
		}
		row(w.name+": report ÷ DuckDB", result, "2", "1", report.String())
		memory.add(report.megabytes, "report, "+w.name)

		compare := func(command string, ratio float64, t timing) {
			row("  "+command+" ÷ report", fmt.Sprintf("%.2f", ratio), "3", "1.5", t.String())
			againstReport.add(ratio, command+", "+w.name)
			memory.add(t.megabytes, command+", "+w.name)
		}
		for i, words := range otherCommands {
			compare(words, others[i].seconds/report.seconds, others[i])
		}
		compare("CPU of watch's start", watch.cpu/report.cpu, watch)
		row("  CPU at 10 × the lines and keys", fmt.Sprintf("%.1f ×", report.cpu/tenth.cpu), "13", "10", "")
		growth.add(report.cpu/tenth.cpu, w.name)
	}

	if noDuckDB == nil {
		row("report ÷ DuckDB, geometric mean", fmt.Sprintf("%.2f", math.Pow(product, 1/count)), "1.2", "0.5", "")
		row("report ÷ DuckDB, worst", fmt.Sprintf("%.2f", againstDuckDB.value), "2", "1", againstDuckDB.where)
	} else {
		row("report ÷ DuckDB", "-", "1.2", "0.5", "duckdb is not installed")
	}
	row("another command ÷ report, worst", fmt.Sprintf("%.2f", againstReport.value), "3", "1.5", againstReport.where)
	row("peak memory of a command, worst", fmt.Sprintf("%.0f MB", memory.value), "300", "150", memory.where)
	row("CPU at 10 × the lines and keys, worst", fmt.Sprintf("%.1f ×", growth.value), "13", "10", growth.where)
}

// startWatch runs watch until it has read a log. It says nothing before that, and soon after tells that the log is
// silent. The wait for that message takes no CPU time, but it is part of the wall time.
func (b *bench) startWatch(path string) timing {
	cmd := exec.Command(b.binary, "watch", "--silent-after", "1ns", path)
	return timeOf(cmd, func() error {
		out := must(cmd.StdoutPipe())
		check(cmd.Start())
		must(bufio.NewReader(out).ReadString('\n'))
		check(cmd.Process.Signal(syscall.SIGTERM))
		return cmd.Wait()
	})
}
