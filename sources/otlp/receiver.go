package otlp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fastjson"
	"golang.org/x/net/netutil"

	"ratetop/model/snapshot"
	"ratetop/sources/pipeline"
)

// tokenVariable is where the user gives the token that senders must show.
const tokenVariable = "RATETOP_OTLP_TOKEN"

const (
	maxConnections = 1024
	// maxBodies is how many requests are read at once. Others wait for up to headerTimeout.
	maxBodies = 16

	headerTimeout, bodyTimeout, idleTimeout = 10 * time.Second, 30 * time.Second, 2 * time.Minute
	// closeTimeout is how long the requests under way get when a report's time is up.
	closeTimeout = 2 * time.Second
)

// Options say where and for how long to receive.
type Options struct {
	Pipeline       *pipeline.Pipeline
	Address, Token string
	For            time.Duration // how long to receive without Follow
}

// row is what a receiver uses of its pipeline.Row.
type row interface {
	Lines([]byte)
	Note(string)
	Warn(string)
	SetState(snapshot.SourceState)
	Finish(error) error
}

type receiver struct {
	Options
	listener net.Listener
	row      row
	bodies   chan struct{} // a semaphore for the bodies that are being read
	told     sync.Map      // the notes and warnings that the row has

	mu     sync.Mutex // batches are decoded one at a time, which bounds memory
	parser fastjson.Parser
	hold   hold
	ended  bool
}

// Listen returns a source that receives OTLP over HTTP. It holds the address from now on.
func Listen(o Options) (pipeline.Source, error) {
	if !o.Pipeline.Follow && o.For <= 0 {
		return nil, errors.New("--otlp has no end: use it with the dashboard, `export`, or `report --for 1m`")
	}
	address, err := resolve(o.Address, o.Token)
	if err != nil {
		return nil, fmt.Errorf("--otlp: %w", err)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--otlp: %w", err)
	}
	o.Pipeline.ExpectDelay(Delay)
	return &receiver{
		Options: o, listener: netutil.LimitListener(listener, maxConnections), bodies: make(chan struct{}, maxBodies),
		row: o.Pipeline.NewRow("otlp://"+listener.Addr().String(), snapshot.OTLPSource, "").Show(),
	}, nil
}

// resolve takes HOST:PORT, a port alone for loopback, or the URL that an SDK is given. An error does not quote it.
func resolve(text, token string) (*net.TCPAddr, error) {
	text, _, _ = strings.Cut(strings.TrimPrefix(text, "http://"), "/")
	if !strings.Contains(text, ":") {
		text = ":" + text
	}
	if strings.HasPrefix(text, ":") {
		text = "127.0.0.1" + text
	}
	_, port, err := net.SplitHostPort(text)
	if err != nil || port == "" || strings.Trim(port, "0123456789") != "" || strings.Contains(text, "@") {
		return nil, errors.New("want an address such as 127.0.0.1:4318")
	}
	address, err := net.ResolveTCPAddr("tcp", text)
	if err == nil && !address.IP.IsLoopback() && token == "" {
		return nil, fmt.Errorf("other machines can reach %s, so it needs a token: set %s", address, tokenVariable)
	}
	return address, err
}

// Close lets go of the address, if Run has not.
func (r *receiver) Close() { _ = r.listener.Close() }

func (r *receiver) Run(ctx context.Context, _ pipeline.Span) error {
	server := &http.Server{
		Handler: r, ReadHeaderTimeout: headerTimeout, ReadTimeout: bodyTimeout, WriteTimeout: 2 * bodyTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: 64 << 10, ErrorLog: log.New(io.Discard, "", 0), // stderr may be the dashboard's screen
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(r.listener) }()
	r.row.SetState(snapshot.SourceFollowing)
	err := r.wait(ctx, failed)

	closing, stop := context.WithTimeout(ctx, closeTimeout)
	defer stop()
	if server.Shutdown(closing) != nil {
		_ = server.Close() // it only repeats the listener's error
	}
	r.end()
	return r.row.Finish(err)
}

// wait passes on what has been held long enough, until the receiver is to end.
func (r *receiver) wait(ctx context.Context, failed <-chan error) error {
	var timeUp <-chan time.Time
	if !r.Pipeline.Follow {
		timeUp = time.After(r.For)
	}
	ticks := time.Tick(releaseEvery)
	for {
		select {
		case <-ticks:
			r.mu.Lock()
			r.hold.age(time.Now())
			r.deliver()
			r.mu.Unlock()
		case err := <-failed:
			return err
		case <-timeUp:
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (r *receiver) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.ended = true
	r.hold.flush()
	r.deliver()
}

// take decodes a body and passes it on. It blocks while the pipeline is behind, which slows the sender.
func (r *receiver) take(body []byte, of signal, isJSON bool) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var b *batch
	switch {
	case r.ended:
		err = errBusy
	case isJSON:
		b, err = decodeJSON(&r.parser, body)
	default:
		b, err = decodeProtobuf(body, of)
	}
	if err == nil {
		r.hold.take(b, time.Now())
		r.deliver()
	}
	return err
}

func (r *receiver) deliver() {
	r.row.Lines(r.hold.out)
	r.hold.out = r.hold.out[:0]
}
