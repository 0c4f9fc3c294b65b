package remote

import (
	"cmp"
	"context"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/sources/pipeline"
)

const defaultInterval = 2 * time.Second

// Options say how to ask a server.
type Options struct {
	Pipeline      *pipeline.Pipeline
	For, Interval time.Duration // how long to watch without Follow; how often to ask
	HTTPConfig    string        // the path of a file as for promtool's --http.config.file

	// Tests set these.
	clock clock
	row   row
}

// row is what a remote source uses of its pipeline.Row.
type row interface {
	Metrics(*call.Metrics)
	Lines([]byte)
	Health(pipeline.Health)
	SetState(snapshot.SourceState)
	Finish(error) error
}

// clock is all that a source knows about time.
type clock struct {
	now   func() time.Time
	sleep func(context.Context, time.Duration) error
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// A poller is the part that all remote sources share: a server, when to ask it, and where its answers go. While
// following, it shows a failure in its row and tries again; otherwise a failure ends it.
type poller struct {
	Options
	server *server
}

// newPoller cuts the given pages off the address, since a query page's is the one at hand in a browser.
func newPoller(address string, kind snapshot.SourceKind, o Options, pages ...string) (poller, error) {
	o.Interval = cmp.Or(max(o.Interval, 0), defaultInterval)
	if o.clock.now == nil {
		o.clock = clock{time.Now, sleep}
	}
	server, err := newServer(address, o)
	if err != nil {
		return poller{}, err
	}
	for _, page := range pages {
		server.url.Path = strings.TrimSuffix(server.url.Path, page)
	}
	if o.row == nil {
		o.row = o.Pipeline.NewRow(server.name, kind, "").Show()
	}
	return poller{o, server}, nil
}

func (p *poller) finish(err error) error {
	p.server.client.CloseIdleConnections()
	return p.row.Finish(err)
}
