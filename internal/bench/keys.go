//go:build unix

package main

import (
	"fmt"
	"strings"
	"time"

	"ratetop/internal/screen"
	"ratetop/sources/sim"
)

// keyPresses times the slowest answer to a key while the dashboard is busy with a search or a replay.
func (b *bench) keyPresses() {
	t := b.open(b.longURLs())
	check(t.Await("REPLAY"))
	check(t.Type("5/"))
	check(t.Await("esc clears"))
	row("slowest key press, while Calls is searched", fmt.Sprintf("%.0f ms", slowestEcho(t, "/")), "100", "", "")
	check(t.Quit())

	learned, _ := b.generate(sim.Nginx, b.lines, 200)
	t = b.open(learned)
	check(t.Await("REPLAY", "learned"))
	check(t.Type("w"))
	check(t.Await("Replaying"))
	check(t.Type("e\x15"))
	check(t.Await("enter run"))
	row("slowest key press, while a what-if is replayed", fmt.Sprintf("%.0f ms", slowestEcho(t, "› ")), "100", "", "")
	check(t.Quit())
}

// slowestEcho types letters after a prompt, and returns the most milliseconds that one took to show.
func slowestEcho(t *screen.Terminal, prompt string) (slowest float64) {
	for _, letter := range strings.Split("zyxwvutsrqponmlk", "") {
		prompt += letter
		began := time.Now()
		check(t.Type(letter))
		check(t.Await(prompt))
		slowest = max(slowest, time.Since(began).Seconds()*1000)
		time.Sleep(30 * time.Millisecond)
	}
	return slowest
}
