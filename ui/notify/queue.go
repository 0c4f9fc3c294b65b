// Package notify delivers messages to webhooks and commands, in order, without holding up whoever sends them.
package notify

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// maxQueued caps the messages that wait for one receiver. Past it the oldest are dropped, since they matter least.
	maxQueued = 200
	// The pause between tries grows from firstPause to longestPause. Slack takes one message a second.
	firstPause, longestPause = time.Second, time.Minute
	// longestRetryAfter caps the wait that a receiver can ask for, so that one wrong header cannot silence it for a day.
	longestRetryAfter = 5 * time.Minute
)

// A Message is one event, as people and as programs read it.
type Message struct {
	Time time.Time
	Text string
	JSON []byte // one line, with its newline
}

// A Receiver takes one message. Its errors hold no secret.
type Receiver func(context.Context, Message) error

// A busyError says that a later try may succeed.
type busyError struct {
	error
	retryAfter time.Duration // zero when the receiver named no wait
}

// A Queue delivers messages to one receiver.
type Queue struct {
	receiver Receiver
	dropped  func(count int) Message
	warn     func(error)

	added   chan struct{}
	closing chan struct{}
	done    chan struct{}
	abort   context.CancelFunc

	mu       sync.Mutex
	waiting  []Message
	overflow int // dropped, and not told of yet
	unsent   int // waiting, dropped or being delivered
}

// NewQueue starts delivering. dropped words the message that stands in for those past the cap, and warn is told of
// failures. Close must follow.
func NewQueue(receiver Receiver, dropped func(count int) Message, warn func(error)) *Queue {
	ctx, abort := context.WithCancel(context.Background())
	q := &Queue{
		receiver: receiver, dropped: dropped, warn: warn, abort: abort,
		added: make(chan struct{}, 1), closing: make(chan struct{}), done: make(chan struct{}),
	}
	go q.run(ctx)
	return q
}

// Add queues a message, and returns at once.
func (q *Queue) Add(m Message) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == maxQueued {
		q.waiting = q.waiting[1:]
		q.overflow++
	}
	q.waiting = append(q.waiting, m)
	q.unsent++
	select {
	case q.added <- struct{}{}:
	default:
	}
}

// Close delivers what is queued until ctx ends. Its error counts what was left.
func (q *Queue) Close(ctx context.Context) error {
	close(q.closing)
	select {
	case <-q.done:
	case <-ctx.Done():
	}
	q.mu.Lock()
	unsent := q.unsent
	q.mu.Unlock()
	q.abort()
	// A command needs a moment to be killed, but a write to a full pipe cannot be interrupted at all.
	select {
	case <-q.done:
	case <-time.After(killTime):
	}
	if unsent > 0 {
		return fmt.Errorf("stopped with %d not delivered", unsent)
	}
	return nil
}

func (q *Queue) run(ctx context.Context) {
	defer close(q.done)
	for closing := false; ctx.Err() == nil; {
		m, count := q.next()
		switch {
		case count > 0:
			q.deliver(ctx, m)
			q.mu.Lock()
			q.unsent -= count
			q.mu.Unlock()
		case closing:
			return
		default:
			select {
			case <-q.added:
			case <-q.closing:
				closing = true
			}
		}
	}
}

// next takes the next message, and returns how many of those that were added it stands for.
func (q *Queue) next() (m Message, count int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.overflow > 0:
		count = q.overflow
		q.overflow = 0
		return q.dropped(count), count
	case len(q.waiting) > 0:
		m = q.waiting[0]
		q.waiting = q.waiting[1:]
		return m, 1
	}
	return m, 0
}

// deliver tries for as long as the receiver is busy.
func (q *Queue) deliver(ctx context.Context, m Message) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = firstPause, longestPause
	for try := 1; ; try++ {
		err := q.receiver(ctx, m)
		if err == nil || ctx.Err() != nil {
			return
		}
		busy, retry := errors.AsType[busyError](err)
		if !retry {
			q.warn(fmt.Errorf("%w; the message was not delivered", err))
			return
		}
		if try == 1 {
			q.warn(fmt.Errorf("%w; trying again", err))
		}
		if busy.retryAfter > 0 {
			sleep(min(busy.retryAfter, longestRetryAfter), ctx.Done())
			continue
		}
		// Closing cuts a pause of our own choosing down to its shortest.
		sleep(firstPause/2, ctx.Done())
		sleep(pauses.NextBackOff()-firstPause/2, q.closing)
	}
}

func sleep(d time.Duration, interrupt <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-interrupt:
	}
}
