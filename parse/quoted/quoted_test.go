package quoted

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func sameAsByteByByte(t *testing.T, text string) {
	t.Helper()
	want := 0
	for ; want < len(text) && text[want] != '"'; want++ {
		if text[want] == '\\' {
			want++
		}
	}
	if got := End(text, 0); got != min(want, len(text)) {
		t.Fatalf("%q ends at %d, not %d", text, want, got)
	}
	plain, out := strings.ReplaceAll(text, `\"`, `"`), make([]byte, len(text))
	n, ok := Unescape(out, text)
	if ok == strings.Contains(plain, `\`) || ok && string(out[:n]) != plain {
		t.Fatalf("%q unescaped is %q, %v", text, out[:n], ok)
	}
}

func TestWordsReadAsSingleBytesDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`\"`, `\"`, `\\`, `\n`, "a", "#", "]", "\xa2", "\xdc", "word", `\`, `"`}
	for range 20_000 {
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		sameAsByteByByte(t, text.String())
	}
}

func FuzzQuoted(f *testing.F) {
	f.Add(`{\"url\":\"C:\\\\\"}","next":1}`)
	f.Fuzz(sameAsByteByByte)
}
