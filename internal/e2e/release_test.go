//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// releases holds what each release promised and what its users may have saved. Files there are never edited.
const releases = "../../testdata/releases/"

func output(t *testing.T, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := command(t, args...)
	cmd.Stderr = &stderr
	cmd.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "XDG_CONFIG_HOME="+t.TempDir())
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	return string(out)
}

// flagsAndRules lists them as a release promises them.
func flagsAndRules(t *testing.T) (list []string) {
	t.Helper()
	for _, name := range []string{"--help", "demo", "report", "events", "inspect", "whatif", "export", "rules", "run", "headroom", "compare", "watch", "snippet"} {
		for _, m := range regexp.MustCompile(`(?m)^  (-\w,)? +(--[\w.-]+)`).FindAllStringSubmatch(output(t, name, "--help"), -1) {
			list = append(list, strings.TrimSpace(fmt.Sprintf("flag %s %s %s", strings.Replace(name, "--help", "ratetop", 1), m[2], strings.TrimSuffix(m[1], ","))))
		}
	}
	for line := range strings.Lines(output(t, "rules")) {
		list = append(list, "rule "+strings.Fields(line)[0])
	}
	return list
}

// withdrawn holds the flags that demo and rules accepted and ignored. docs/changelog.md has the upgrade step.
var withdrawn = map[string]string{
	"demo":  inputFlags,
	"rules": inputFlags + " --tz --lang --config",
}

const inputFlags = "--since --until --format --field --pattern --encoding --date-order --profile --limit --no-learn --key-by " +
	"--job-timeout --mute --interval --prometheus --victorialogs --query --otlp --http.config.file"

func isWithdrawn(promise string) bool {
	words := strings.Fields(promise)
	return len(words) == 3 && words[0] == "flag" && slices.Contains(strings.Fields(withdrawn[words[1]]), words[2])
}

func TestNothingThatWasReleasedHasGone(t *testing.T) {
	commandLine := flagsAndRules(t)
	paths, _ := filepath.Glob(releases + "*/face.txt")
	if len(paths) == 0 {
		t.Fatal("no release to compare with")
	}
	if next := os.Getenv("RATETOP_FACE"); next != "" {
		list := slices.Sorted(slices.Values(commandLine))
		check(t, os.WriteFile(next, []byte(strings.Join(list, "\n")+"\n"), 0o600))
	}
	for _, path := range paths {
		promised, err := os.ReadFile(path)
		check(t, err)
		for line := range strings.Lines(string(promised)) {
			line = strings.TrimSpace(line)
			// The first two releases also listed Go names, which are not promised.
			if !strings.HasPrefix(line, "go ") && !slices.Contains(commandLine, line) && !isWithdrawn(line) {
				t.Errorf("%s promised %s", path, line)
			}
		}
	}
}

func TestWhatUsersSavedOpensWhole(t *testing.T) {
	dirs, _ := filepath.Glob(releases + "*")
	for _, dir := range dirs {
		saved, err := os.ReadFile(dir + "/events.jsonl")
		check(t, err)
		again := strings.Split(output(t, "events", "--config", dir+"/ratetop.toml", dir+"/events.jsonl"), "\n")
		for i, line := range strings.Split(strings.TrimSpace(string(saved)), "\n") {
			at := slices.IndexFunc(again, func(event string) bool { return strings.Contains(event, fmt.Sprintf(`"line":%d,`, i+1)) })
			if at < 0 {
				t.Fatalf("%s: line %d is lost", dir, i+1)
			}
			hasFieldsOf(t, again[at], line)
		}
	}
}

func TestASavedCaptureGivesTheEventsThatItGave(t *testing.T) {
	captures, _ := filepath.Glob(releases + "*/capture.jsonl")
	if len(captures) == 0 {
		t.Fatal("no saved capture")
	}
	for _, path := range captures {
		saved, err := os.ReadFile(strings.Replace(path, "capture.jsonl", "capture-events.jsonl", 1))
		check(t, err)
		want, got := strings.Split(string(saved), "\n"), strings.Split(output(t, "events", path), "\n")
		if len(got) != len(want) {
			t.Fatalf("%s gives %d lines, and gave %d", path, len(got), len(want))
		}
		for i := range len(want) - 1 {
			hasFieldsOf(t, got[i], want[i])
		}
	}
}

// hasFieldsOf allows an event to have gained fields, and to come from another place.
func hasFieldsOf(t *testing.T, event, saved string) {
	t.Helper()
	var want, got map[string]json.RawMessage
	check(t, json.Unmarshal([]byte(saved), &want))
	check(t, json.Unmarshal([]byte(event), &got))
	for field, value := range want {
		if field != "source" && field != "line" && string(got[field]) != string(value) {
			t.Errorf("%s is %s, and was %s in %s", field, got[field], value, saved)
		}
	}
}
