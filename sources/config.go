// Package sources reads files, pipes, metrics endpoints and back ends, and feeds what they hold to a model.Engine.
package sources

import (
	"io"
	"os"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/parse"
)

// Config says what a Session reads, and how.
type Config struct {
	// Sources are files, globs, directories, metrics URLs, or "-" for Stdin. JOB= before one names its job.
	Sources []string
	Stdin   io.Reader
	Output  os.FileInfo // where the results go, or nil: a directory or a glob never gives that file
	Demo    bool        // the built-in simulated incident

	Prometheus   []string
	VictoriaLogs string
	Query        string        // the LogsQL query for VictoriaLogs
	HTTPConfig   string        // a file in promtool's --http.config.file format
	Interval     time.Duration // between scrapes
	For          time.Duration // without Follow: count what the counters rise by in this time, not their totals

	OTLP      string // the address to receive OTLP/HTTP on; without Follow it needs For
	OTLPToken string // the token that senders must show; needed beyond loopback

	Encoding     string // the encoding of text with no byte-order mark; UTF-8 when empty
	Since, Until Moment
	Follow       bool    // go on after the end, until the context ends
	Replay       float64 // with Follow: play the files at this many times their speed
	WallClock    bool    // with Follow: age gauges to the present even when the input is old

	Parse parse.Options
	Model model.Options

	// OnCalls, if set, takes the calls in place of the engine. The slice is valid until it returns.
	OnCalls func([]call.Call) error
	// OnSnapshot, if set, takes every snapshot in place of Session.Snapshots, and reading waits for it. With Follow they
	// come about once a second, after the stored logs. With Replay and no Follow they come by the log's clock alone.
	OnSnapshot func(*snapshot.Snapshot)
}
