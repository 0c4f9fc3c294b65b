package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// takeOnly makes a command refuse the common flags but those named, and leaves the refused ones out of its help.
func takeOnly(cmd *cobra.Command, taken ...string) {
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) (err error) {
		cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) {
			if f.Changed && !slices.Contains(taken, f.Name) {
				err = fmt.Errorf("%s takes no --%s (see `%s --help`)", cmd.Name(), f.Name, cmd.CommandPath())
			}
		})
		return err
	}
	cmd.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		// The commands share these flags, so they can be hidden only once this one's help is asked for.
		cmd.InheritedFlags().VisitAll(func(f *pflag.Flag) { f.Hidden = !slices.Contains(taken, f.Name) })
		cmd.Root().HelpFunc()(cmd, args)
	})
}
