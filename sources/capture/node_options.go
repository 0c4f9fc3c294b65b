package capture

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// optionsInFile matches a line of an --env-file that sets NODE_OPTIONS, in any of its quotes or none.
var optionsInFile = regexp.MustCompile(`(?m)^\s*(?:export\s+)?NODE_OPTIONS[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|` + "`([^`]*)`" + `|([^#\n]*))`)

// ownNodeOptions returns the NODE_OPTIONS that a command would have alone. Node takes them from an --env-file only if
// the environment has none, so the variable that loads the hook has to bring them along.
func ownNodeOptions(command []string) string {
	options, inEnvironment := os.LookupEnv("NODE_OPTIONS")
	if inEnvironment || len(command) == 0 || languageOf(filepath.Base(command[0])) != "node" {
		return options
	}
	for i, word := range command {
		if word == "--" {
			break
		}
		flag, path, joined := strings.Cut(word, "=")
		if flag != "--env-file" && flag != "--env-file-if-exists" {
			continue
		}
		if !joined && i+1 < len(command) {
			path = command[i+1]
		}
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue // reading a pipe would take its text from Node
		}
		text, _ := os.ReadFile(path) // Node tells of a file that cannot be read
		for _, m := range optionsInFile.FindAllStringSubmatch(string(text), -1) {
			options = cmp.Or(m[1:]...)
		}
	}
	return options
}

// restrictsNode says whether text turns on Node's permission mode, in which Node would refuse the hook and not start.
func restrictsNode(text string) bool {
	words := strings.Fields(text)
	return slices.Contains(words, "--permission") || slices.Contains(words, "--experimental-permission")
}
