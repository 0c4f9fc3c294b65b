package cli

import (
	"os"
	"strings"
	"testing"
)

func TestHelpShowsOnlyTheFlagsThatACommandTakes(t *testing.T) {
	for _, c := range []struct {
		command, flag string
		shown         bool
	}{
		{"rules", "--since", false}, {"rules", "--tz", false}, {"demo", "--limit", false},
		{"demo", "--tz", true}, {"demo", "--theme", true}, {"report", "--since", true},
	} {
		for _, args := range [][]string{{c.command, "--help"}, {"help", c.command}} {
			_, flags, _ := strings.Cut(run("", args...).stdout, "Flags:")
			if strings.Contains(flags, c.flag+" ") != c.shown {
				t.Errorf("%v shows %s: want %v", args, c.flag, c.shown)
			}
		}
	}
}

func TestAFlagThatWouldDoNothingIsRefused(t *testing.T) {
	for _, line := range []string{"rules --limit nonsense", "--tz UTC rules", "demo --tz UTC --no-learn"} {
		if r := run("", strings.Fields(line)...); r.code != exitTrouble || r.stdout != "" || !strings.Contains(r.stderr, "takes no --") {
			t.Errorf("%s: %+v", line, r)
		}
	}
}

func TestAFileDoesNotHideACommand(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("compare", []byte(`{"key":"mall-a","status":429}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if r := run("", "compare"); r.code != exitTrouble || r.stdout != "" {
		t.Errorf("the command without its arguments: %+v", r)
	}
	if r := run("", "./compare"); !strings.Contains(r.stdout, "mall-a") {
		t.Errorf("the file: %+v", r)
	}
}
