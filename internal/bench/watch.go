//go:build unix

package main

import (
	"bytes"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync/atomic"
	"syscall"
)

// A watcher is `ratetop watch` with a receiver for its messages.
type watcher struct {
	cmd      *exec.Cmd
	receiver *httptest.Server
	printed  bytes.Buffer
	posted   atomic.Int64
}

func (b *bench) watch(sources ...string) *watcher {
	w := new(watcher)
	w.receiver = httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { w.posted.Add(1) }))
	w.cmd = exec.Command(b.binary, append([]string{"watch", "--on", "warning", "--notify", w.receiver.URL}, sources...)...)
	w.cmd.Stdout = &w.printed
	check(w.cmd.Start())
	return w
}

// stop fails unless every message that was printed has been posted.
func (w *watcher) stop() {
	defer w.receiver.Close()
	check(w.cmd.Process.Signal(syscall.SIGTERM))
	check(w.cmd.Wait())
	printed := int64(bytes.Count(w.printed.Bytes(), []byte("\n")))
	fmt.Printf("messages posted by watch: %d of %d\n", w.posted.Load(), printed)
	if w.posted.Load() != printed {
		log.Panic("watch lost a message")
	}
}
