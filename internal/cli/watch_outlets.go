package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"ratetop/ui/notify"
	"ratetop/ui/phrase"
	"ratetop/ui/watch"
)

const (
	// execTimeout ends a command that hangs, so that later events get their turn.
	execTimeout = 30 * time.Second
	// drainTime leaves a second, of the five after a signal, to stop reading and to exit.
	drainTime = 4 * time.Second
	// replayDrainTime is how long a finished replay waits for receivers that are down.
	replayDrainTime = time.Minute
)

// An outlet is one receiver's queue, so that a slow receiver holds up no other.
type outlet struct {
	*notify.Queue
	warn func(error)
}

type outlets []outlet

// outlets starts a queue for stdout, each URL and the command.
func (a *app) outlets(flags *watchFlags, watcher *watch.Watcher) (all outlets, err error) {
	a.stderr = &lockedWriter{w: a.stderr}
	fromEnv := strings.Fields(os.Getenv("RATETOP_NOTIFY"))
	urls, origin := flags.urls, "--notify"
	if len(urls) == 0 {
		urls, origin = fromEnv, "RATETOP_NOTIFY"
	}
	receivers := map[string]notify.Receiver{"stdout": a.printer(flags.output)}
	for i, url := range urls {
		name := origin
		if len(urls) > 1 {
			name = fmt.Sprintf("%s (URL %d)", origin, i+1)
		}
		receivers[name], err = notify.Webhook(url)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if flags.command != "" {
		receivers["--exec"] = notify.Command{Line: flags.command, Timeout: execTimeout, Secrets: slices.Concat(urls, fromEnv), Output: a.stderr}.Run
	}
	dropped := func(count int) notify.Message { return messageOf(watcher.Dropped(count, time.Now())) }
	for name, receiver := range receivers {
		warn := func(err error) { a.warn("%s: %v", name, err) }
		all = append(all, outlet{notify.NewQueue(receiver, dropped, warn), warn})
	}
	return all, nil
}

func (a *app) printer(output string) notify.Receiver {
	return func(_ context.Context, m notify.Message) (err error) {
		if output == "json" {
			_, err = a.stdout.Write(m.JSON)
		} else {
			_, err = fmt.Fprintln(a.stdout, phrase.Time(m.Time, a.zone, phrase.Stamp), m.Text)
		}
		return err
	}
}

func messageOf(e watch.Event) notify.Message {
	line, _ := json.Marshal(e) // it holds only strings, finite numbers and the times of calls
	return notify.Message{Time: e.Time, Text: e.Text, JSON: append(line, '\n')}
}

func (all outlets) send(events []watch.Event) {
	for _, e := range events {
		m := messageOf(e)
		for _, o := range all {
			o.Add(m)
		}
	}
}

// close delivers what is queued, for drainTime at most once signalled has ended.
func (all outlets) close(signalled context.Context) {
	ctx, cancel := context.WithTimeout(context.Background(), replayDrainTime)
	defer cancel()
	defer context.AfterFunc(signalled, func() { time.AfterFunc(drainTime, cancel) })()
	var closing sync.WaitGroup
	for _, o := range all {
		closing.Go(func() {
			if err := o.Close(ctx); err != nil {
				o.warn(err)
			}
		})
	}
	closing.Wait()
}

// A lockedWriter lets several goroutines write.
type lockedWriter struct {
	mu sync.Mutex
	w  io.Writer
}

func (l *lockedWriter) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.w.Write(p)
}
