package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"ratetop/model/snapshot"
	"ratetop/sources"
)

// read runs a session to its end.
func (a *app) read(ctx context.Context, cfg sources.Config) (*sources.Session, *snapshot.Snapshot, error) {
	session, err := open(cfg)
	if err != nil {
		return nil, nil, err
	}
	ctx, stop := untilSignalled(ctx) // so that temporary files are removed
	defer stop()
	snapshot, err := session.Run(ctx)
	return session, snapshot, err
}

func (a *app) write(content func(io.Writer) error) error {
	w := bufio.NewWriterSize(a.stdout, 64<<10)
	if err := content(w); err != nil {
		return err
	}
	return w.Flush()
}

// untilSignalled stops catching signals a second after the first, so that another can end a process stuck on its output.
func untilSignalled(ctx context.Context) (context.Context, func()) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, func() { time.AfterFunc(time.Second, stop) })
	return ctx, stop
}
