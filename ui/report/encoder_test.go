package report

import (
	"math"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
)

func TestTheEncoderWritesValidJSONAndLeavesOutWhatIsUnknown(t *testing.T) {
	for _, c := range []struct {
		write func(*encoder)
		want  string
	}{
		{func(e *encoder) { e.float("a", 0.9996); e.float("b", 2.50049); e.float("c", 1e15) }, `{"a":1,"b":2.5,"c":1000000000000000}`},
		{func(e *encoder) { e.float("a", math.NaN()); e.float("b", math.Inf(1)); e.int("c", -7) }, `{"c":-7}`},
		{func(e *encoder) {
			e.duration("a", call.Unknown, time.Second)
			e.duration("b", time.Millisecond, time.Second)
		}, `{"b":0.001}`},
		{func(e *encoder) { e.time("a", time.Time{}); e.time("b", time.Unix(0, 0).In(time.FixedZone("", 3600))) }, `{"b":"1970-01-01T00:00:00Z"}`},
		{func(e *encoder) { e.optional("a", ""); e.strings("b", nil) }, `{"b":[]}`},
		{func(e *encoder) { e.strings("a", []string{`"`, `\`, "키", "~ "}) }, `{"a":["\"","\\","키","~ "]}`},
		{func(e *encoder) { e.count(`a"`, 1); e.amount("b", 0.25) }, `{"a\"":1,"b":0.25}`},
	} {
		var out strings.Builder
		e := &encoder{w: &out}
		e.open("", '{')
		c.write(e)
		e.close('}')
		if err := e.finish(); err != nil || out.String() != c.want+"\n" {
			t.Errorf("got %s, want %s (%v)", out.String(), c.want, err)
		}
	}
}
