//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"ratetop/sources/sim"
)

// queries are what one would run instead of a report: a table by key, job and endpoint, with no limits or findings.
var queries = map[sim.Format]string{
	sim.JSON: `select key, job, method, regexp_replace(split_part(url, '?', 1), '/[0-9]+', '/{id}', 'g') as endpoint,
		count(*), count(*) filter (status = 429), sum(duration_ms), max(time), max(split_part(headers."x-api-call-limit", '/', 1)::int),
		quantile_disc(headers."retry-after"::double, [.5, .9])
		from read_ndjson('%s', columns = {time: 'TIMESTAMP', key: 'VARCHAR', job: 'VARCHAR', method: 'VARCHAR', url: 'VARCHAR', status: 'INT',
		duration_ms: 'INT', headers: 'STRUCT("x-api-call-limit" VARCHAR, "retry-after" VARCHAR)'}) group by all`,
	sim.Nginx: `select column2 as key, column9 as job, split_part(column5, ' ', 1) as method,
		regexp_replace(split_part(split_part(column5, ' ', 2), '?', 1), '/[0-9]+', '/{id}', 'g') as endpoint,
		count(*), count(*) filter (column6 = '429'), max(strptime(column3, '[%%d/%%b/%%Y:%%H:%%M:%%S'))
		from read_csv('%s', delim = ' ', header = false, quote = '"', all_varchar = true) group by all`,
}

var logStart = time.Unix(1_790_000_000, 0)

func (b *bench) generate(format sim.Format, lines, keys int) (path string, megabytes float64) {
	path = filepath.Join(b.dir, fmt.Sprintf("%s-%d-%d.log", format, lines, keys))
	if _, err := os.Stat(path); err != nil {
		f := must(os.Create(path))
		check(sim.NewLoad(format, keys, logStart).Write(f, lines))
		check(f.Close())
	}
	return path, float64(must(os.Stat(path)).Size()) / 1e6
}

type timing struct{ seconds, cpu, megabytes float64 }

func (t timing) String() string {
	return fmt.Sprintf("%.2f s, %.2f s of CPU, %.0f MB", t.seconds, t.cpu, t.megabytes)
}

// timeOf measures a command, which run starts and waits for.
func timeOf(cmd *exec.Cmd, run func() error) timing {
	began := time.Now()
	check(run())
	state := cmd.ProcessState
	return timing{time.Since(began).Seconds(), (state.UserTime() + state.SystemTime()).Seconds(), peakMegabytes(state)}
}

func timed(words []string) func() timing {
	return func() timing {
		cmd := exec.Command(words[0], words[1:]...)
		return timeOf(cmd, cmd.Run)
	}
}

// medians takes the measures one after another, several times over, so that a busy moment slows them all alike.
func medians(runs int, measures ...func() timing) []timing {
	seconds, cpu, memory := make([][]float64, len(measures)), make([][]float64, len(measures)), make([][]float64, len(measures))
	for range runs {
		for i, measure := range measures {
			t := measure()
			seconds[i] = append(seconds[i], t.seconds)
			cpu[i] = append(cpu[i], t.cpu)
			memory[i] = append(memory[i], t.megabytes)
		}
	}
	var all []timing
	for i := range measures {
		all = append(all, timing{quantile(seconds[i], 0.5), quantile(cpu[i], 0.5), quantile(memory[i], 0.5)})
	}
	return all
}

// inTurn returns the medians of commands.
func inTurn(runs int, commands ...[]string) []timing {
	var measures []func() timing
	for _, words := range commands {
		measures = append(measures, timed(words))
	}
	return medians(runs, measures...)
}

func peakMegabytes(p *os.ProcessState) float64 {
	peak := float64(p.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return peak / 1e6
}

func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[int(q*float64(len(values)-1)+0.5)]
}

func (b *bench) report(paths ...string) []string {
	return append([]string{b.binary, "report", "-o", "json"}, paths...)
}

func (b *bench) reports() {
	calls, callsSize := b.generate(sim.JSON, b.lines, 200)
	text, textSize := b.generate(sim.Text, 2*b.lines, 200)
	t := inTurn(b.runs, b.report(text), b.report(calls))
	textSpeed, callsSpeed := textSize/t[0].seconds, callsSize/t[1].seconds
	row("unrelated text ÷ JSON, MB/s", fmt.Sprintf("%.2f", textSpeed/callsSpeed), "0.5", "1", fmt.Sprintf("%.0f and %.0f MB/s", textSpeed, callsSpeed))

	t = inTurn(b.runs, b.report(calls), []string{b.binary, "compare", calls, calls})
	row("compare ÷ report, CPU for each input", fmt.Sprintf("%.2f", t[1].cpu/2/t[0].cpu), "1.3", "", "")
}

func (b *bench) longLog() {
	short, _ := b.generate(sim.JSON, b.lines*4/10, 200)
	long, _ := b.generate(sim.JSON, b.lines*4, 200)
	t := inTurn(min(b.runs, 3), b.report(short), b.report(long))
	row(fmt.Sprintf("peak memory at %d lines", b.lines*4), fmt.Sprintf("%.0f MB", t[1].megabytes), "100", "50", "")
	row("  ÷ that at a tenth of the lines", fmt.Sprintf("%.2f", t[1].megabytes/t[0].megabytes), "1.5", "", "")
	row("time at 10 × the lines", fmt.Sprintf("%.1f ×", t[1].seconds/t[0].seconds), "12", "10", "")
}
