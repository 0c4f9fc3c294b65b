// Ratetop is top for API rate limits.
package main

import (
	"os"
	_ "time/tzdata" // --tz works where the system has no zone files

	"ratetop/internal/cli"
	"ratetop/internal/quietterm"
)

func main() {
	quietterm.Restore()
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
