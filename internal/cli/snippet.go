package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"ratetop/sources/snippet"
)

func (a *app) snippet() *cobra.Command {
	names := strings.Join(snippet.Names(), ", ")
	cmd := &cobra.Command{
		Use:   "snippet NAME",
		Short: "Print a logger to paste into a PHP, Java, Go, Ruby or shell program, or nginx",
		Long: `snippet prints a logger that appends each HTTP call to the file that RATETOP_LOG names, and does nothing
without it. No body and no credential is written. Its first lines say where it goes.

NAME is one of ` + names + ".",
		Example: `  ratetop snippet guzzle > ratetop.php
  eval "$(ratetop snippet curl)"`,
		ValidArgs: snippet.Names(),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give the name of one snippet: %s", names)
			}
			text, err := snippet.Text(args[0])
			if err != nil {
				return err
			}
			return a.write(func(w io.Writer) error {
				_, err := io.WriteString(w, text)
				return err
			})
		},
	}
	takeOnly(cmd)
	return cmd
}
