package human

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestADurationChangesUnitAtEachThreshold(t *testing.T) {
	for text, want := range map[string]string{
		"0s": "0 s", "1500us": "1.5 ms", "999ms": "999 ms", "1s": "1 s", "2.94s": "2.9 s", "99s": "99 s", "100s": "1m40s",
		"4m37.6s": "4m38s", "59m59s": "59m59s", "1h": "1h00m", "3h5m59s": "3h05m", "47h59m59s": "47h59m", "48h": "2 days",
		"95h": "3 days", "-2s": "-2 s",
	} {
		d, err := time.ParseDuration(text)
		if got := Duration(d); err != nil || got != want {
			t.Errorf("%s gives %q, want %q (%v)", text, got, want, err)
		}
	}
	if got := Duration(math.MinInt64); got != "-106751 days" {
		t.Errorf("the lowest duration gives %q", got)
	}
}

func TestWording(t *testing.T) {
	list := func(names string) string { return List(strings.Fields(names)) }
	for _, c := range [][2]string{
		{Number(9.94), "9.9"}, {Number(9.96), "10"}, {Number(10.4), "10"}, {Number(-9.44), "-9.4"}, {Number(-12.6), "-13"}, {Number(2), "2"},
		{Percent(2, 3), "67%"}, {Percent(1.5, 1), "150%"},
		{Count(0, "call"), "0 calls"}, {Count(1, "retry"), "1 retry"}, {Count(2, "retry"), "2 retries"}, {Count(2, "reply"), "2 replies"}, {Count(2, "key"), "2 keys"},
		{list(""), ""}, {list("a"), "a"}, {list("a b"), "a and b"}, {list("a b c d e"), "a, b, c, d and e"}, {list("a b c d e f"), "a, b, c, d and 2 more"},
		{Grouped(999), "999"}, {Grouped(1000), "1,000"}, {Grouped(123456), "123,456"}, {Grouped(1234567.6), "1,234,568"},
		{Grouped(-123), "-123"}, {Grouped(-1234), "-1,234"},
		{ShellWord("a=1.5s"), "a=1.5s"}, {ShellWord(""), "''"}, {ShellWord("a b"), "'a b'"}, {ShellWord("mall-*"), "'mall-*'"}, {ShellWord("it's"), `'it'\''s'`},
		{Clean("\x1b[31mred\x1b[0m"), "red"}, {Clean("주문\tno"), "주문 no"}, {Clean("a\u202eb\u2028c\u2029d\u0085"), "a b c d "}, {Clean("a\xff"), "a\ufffd"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
