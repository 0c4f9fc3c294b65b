package export

import (
	"testing"

	"ratetop/model/snapshot"
)

func TestARefusalRaisesOneLimitsCounterOnce(t *testing.T) {
	before := &snapshot.Key{Stats: snapshot.Stats{Throttled: 12}, ThrottledBy: []snapshot.Cause{{Limit: "unknown", Count: 10}, {Limit: "perip", Count: 2}}}
	after := &snapshot.Key{Stats: snapshot.Stats{Throttled: 15}, ThrottledBy: []snapshot.Cause{{Limit: "bucket", Count: 13}, {Limit: "perip", Count: 2}}}
	rises := appendRefusals(nil, keyLabels{key: "k"}, before, after)
	if len(rises) != 1 || rises[0].id.name != "bucket" || rises[0].calls(isThrottled) != 3 {
		t.Errorf("after 10 refusals were put down to a limit and 3 more came: %+v", rises)
	}
}
