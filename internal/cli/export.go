package cli

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"

	"github.com/spf13/cobra"

	"ratetop/model/snapshot"
	"ratetop/ui/export"
)

func (a *app) export() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:     "export [flags] SOURCE...",
		Short:   "Follow, and serve the state as Prometheus metrics",
		Example: "  ratetop export /var/log/app\n  ratetop export --listen 127.0.0.1:9500 'logs/*.log'",
		RunE: func(cmd *cobra.Command, args []string) error {
			cfg, err := a.configure(args)
			if err != nil {
				return err
			}
			cfg.Follow, cfg.WallClock = true, true
			listener, err := net.Listen("tcp", address)
			if err != nil {
				return fmt.Errorf("--listen: %w", err)
			}
			defer func() { _ = listener.Close() }() // Serve has closed it, if it ran
			session, err := open(cfg)
			if err != nil {
				return err
			}
			a.warn("serving http://%s/metrics", listener.Addr())
			ctx, stop := untilSignalled(cmd.Context())
			defer stop()
			return alongside(ctx, session, func(ctx context.Context) error {
				var latest atomic.Pointer[snapshot.Snapshot]
				latest.Store(<-session.Snapshots())
				go func() {
					for snapshot := range session.Snapshots() {
						latest.Store(snapshot)
					}
				}()
				return export.Serve(ctx, listener, latest.Load)
			})
		},
	}
	cmd.Flags().StringVar(&address, "listen", "127.0.0.1:9429", "the `address` to serve on")
	return cmd
}
