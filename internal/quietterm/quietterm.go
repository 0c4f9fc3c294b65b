// Package quietterm stops Bubble Tea from asking the terminal for its colours as the program starts. That would happen
// for every command, and costs 5 s on a terminal that does not answer.
//
// It has to run before Bubble Tea's init. Go initialises a package as soon as its imports are ready and it is first by
// import path among those that are, so this one may import nothing but os.
package quietterm

import "os"

var term, wasSet = os.LookupEnv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") }

// Restore puts TERM back. Call it first thing in main.
func Restore() {
	if wasSet {
		_ = os.Setenv("TERM", term)
	} else {
		_ = os.Unsetenv("TERM")
	}
}
