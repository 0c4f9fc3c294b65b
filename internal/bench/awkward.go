//go:build unix

package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// awkwardLogs measures the inputs whose shape could cost more than their size.
func (b *bench) awkwardLogs() {
	long := b.longURLs()
	t := inTurn(b.runs, b.report(long), []string{b.binary, "events", long})
	row("events ÷ report, CPU, 800-byte URLs", fmt.Sprintf("%.2f", t[1].cpu/t[0].cpu), "3", "", "")

	reversed := b.writeLines("newest-first.log", 500_000, func(i int) string {
		return fmt.Sprintf(`{"time":%d,"key":"m%d","url":"https://m.cafe24api.com/orders/%d","status":200,"headers":{"x-api-call-limit":"%d/40"}}`,
			1_790_000_000_000-10*int64(i), i%200, i, i%30)
	})
	t = inTurn(min(b.runs, 3), b.report(reversed))
	row("peak memory at 500,000 lines, newest first", fmt.Sprintf("%.0f MB", t[0].megabytes), "150", "", "")
}

func (b *bench) longURLs() (path string) {
	return b.writeLines("long-urls.log", b.lines/10, func(i int) string {
		ids := strings.Repeat(fmt.Sprintf("%07d,", i), 100)
		return fmt.Sprintf(`{"time":%d,"key":"m","url":"https://m.cafe24api.com/o?product_no=%s","status":200}`, 1_790_000_000+i, ids)
	})
}

func (b *bench) writeLines(name string, lines int, line func(i int) string) (path string) {
	path = filepath.Join(b.dir, name)
	f := must(os.Create(path))
	w := bufio.NewWriter(f)
	for i := range lines {
		must(fmt.Fprintln(w, line(i)))
	}
	check(w.Flush())
	check(f.Close())
	return path
}
