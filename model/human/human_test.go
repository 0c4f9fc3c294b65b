package human

import (
	"strings"
	"testing"
)

func TestCleanFindsEveryByteAtEveryPlace(t *testing.T) {
	for b := range 256 {
		for at := range 17 {
			text := strings.Repeat("~", at) + string([]byte{byte(b)}) + strings.Repeat(" ", 16-at)
			if printable := b >= ' ' && b <= '~'; (Clean(text) == text) != printable {
				t.Fatalf("%q gives %q", text, Clean(text))
			}
		}
	}
}
