package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"ratetop/model/rule"
)

func (a *app) rules() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rules",
		Short:   "List the rules behind the findings",
		Example: "  ratetop rules\n  ratetop --mute shared-key:mall-a app.log",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return a.write(func(w io.Writer) error {
				for _, r := range rule.List() {
					if _, err := fmt.Fprintf(w, "%-21s %s\n", r.Name, r.Doc); err != nil {
						return err
					}
				}
				return nil
			})
		},
	}
	takeOnly(cmd)
	return cmd
}
