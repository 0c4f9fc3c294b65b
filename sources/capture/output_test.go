package capture

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestOutputIsCutIntoLinesAsATerminalWould(t *testing.T) {
	const printed = "one\r\n\n10%\r50%\r100%\r\nhalf"
	for size := 1; size <= len(printed); size++ {
		var o Output
		for chunk := range slices.Chunk([]byte(printed), size) {
			_, _ = o.Write(chunk)
		}
		if lines, _ := o.Lines(); !slices.Equal(lines, []string{"one", "", "100%", "half"}) {
			t.Errorf("in chunks of %d: %q", size, lines)
		}
	}
}

func TestOutputIsCapped(t *testing.T) {
	var o Output
	_, _ = io.WriteString(&o, strings.Repeat("\n", maxLines+7)+strings.Repeat("x", 3*maxLineBytes)+"\n")
	if lines, dropped := o.Lines(); len(lines) != maxLines || dropped != 8 || len(lines[maxLines-1]) != maxLineBytes {
		t.Errorf("%d lines after %d", len(lines), dropped)
	}
}

func TestTheRelayTurnsToTheTerminalWhenTheDashboardHasGone(t *testing.T) {
	var terminal bytes.Buffer
	gone, dashboard := io.Pipe()
	_ = gone.Close()
	Relay(strings.NewReader("last words"), dashboard, &terminal)
	if terminal.String() != "last words" {
		t.Errorf("got %q", &terminal)
	}
}

func TestNodeGetsNoHookInPermissionMode(t *testing.T) {
	t.Setenv("NODE_OPTIONS", "")
	for _, command := range [][]string{{"node", "--permission", "a.js"}, {"sh", "-c", "node --experimental-permission a.js"}} {
		if got := hookVariables("/hooks", command); len(got) != 1 || !strings.HasPrefix(got[0], "PYTHONPATH=/hooks") {
			t.Errorf("%v gets %v", command, got)
		}
	}
}
