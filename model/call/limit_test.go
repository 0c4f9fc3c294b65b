package call

import (
	"slices"
	"strings"
	"testing"
	"time"
)

var bucket = Limit{Name: "bucket", Capacity: 40, Window: 20 * time.Second, Algorithm: LeakyBucket}

func TestWhatFollowsFromALimit(t *testing.T) {
	type facts struct {
		track                  Track
		countsRefused, defined bool
		rate                   float64
	}
	for limit, want := range map[Limit]facts{
		bucket: {BucketTrack, false, true, 2},
		{Algorithm: LeakyBucket, Capacity: 40, Counts: CountsAll}:  {BucketTrack, true, false, 0},
		{Algorithm: Concurrency, Capacity: 1}:                      {BucketTrack, false, true, 0},
		{Capacity: 30, Window: time.Minute}:                        {QuotaTrack, true, true, 0.5},
		{Window: time.Minute, Counts: CountsAccepted}:              {QuotaTrack, false, false, 0},
		{Capacity: 600, Window: 10 * time.Minute, Unit: InSeconds}: {TimeTrack, true, true, 1},
	} {
		if got := (facts{limit.Track(), CountsRefused(limit), Defined(limit), Rate(limit)}); got != want {
			t.Errorf("%+v: got %v, want %v", limit, got, want)
		}
	}
}

func TestOnlyAResizedBucketKeepsItsRate(t *testing.T) {
	for limit, want := range map[Limit]time.Duration{
		bucket: 40 * time.Second, {Capacity: 40, Window: time.Minute}: time.Minute, {Algorithm: LeakyBucket, Window: time.Minute}: time.Minute,
		{Algorithm: LeakyBucket, Capacity: 1e-9, Window: time.Hour}: 1e18,
	} {
		if got := Resized(limit, 80); got.Capacity != 80 || got.Window != want {
			t.Errorf("%+v becomes %+v", limit, got)
		}
	}
}

func TestAnOverrideChangesOrAddsALimit(t *testing.T) {
	provider := &Provider{Limits: []Limit{bucket}}
	for text, want := range map[string][]Limit{
		"bucket=80":                            {{Name: "bucket", Capacity: 80, Window: 40 * time.Second, Algorithm: LeakyBucket}},
		"mall-*:bucket=10/s":                   {{Name: "bucket", Capacity: 10, Window: time.Second, Algorithm: LeakyBucket}},
		"h:8080:bucket=.5/1ms":                 {{Name: "bucket", Capacity: 0.5, Window: time.Millisecond, Algorithm: LeakyBucket}},
		"shop:bucket=80":                       {bucket},
		"daily=100":                            {bucket}, // a new limit needs a window
		"concurrency=3":                        {bucket, {Name: "concurrency", Capacity: 3, Algorithm: Concurrency}},
		"time=900/10m":                         {bucket, {Name: "time", Capacity: 900, Window: 10 * time.Minute, Algorithm: SlidingWindow, Unit: InSeconds}},
		"cost=9/s,all,403":                     {bucket, {Name: "cost", Capacity: 9, Window: time.Second, Algorithm: LeakyBucket, Unit: InPoints, Counts: CountsAll, RefusesWith: 403}},
		"input-tokens=9/m":                     {bucket, {Name: "input-tokens", Capacity: 9, Window: time.Minute, Algorithm: LeakyBucket, Unit: InTokens}},
		"w=9/h, Fixed,accepted,first-call,503": {bucket, {Name: "w", Capacity: 9, Window: time.Hour, Counts: CountsAccepted, FromFirstCall: true, RefusesWith: 503}},
	} {
		o, err := ParseOverride(text)
		if got := LimitsOf(KeyID{Name: "mall-a", Host: "h:8080"}, provider, []Override{o}); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %+v, %v", text, got, err)
		}
	}
	if provider.Limits[0] != bucket {
		t.Error("the provider's own limit was changed")
	}
}

func TestAnOverrideKeepsWhatItDoesNotState(t *testing.T) {
	limit := Limit{Name: "w", Capacity: 5, Window: time.Hour, Counts: CountsAll, FromFirstCall: true, RefusesWith: 403}
	want := limit
	want.Unit = InPoints
	if got := (Override{Unit: new(InPoints)}).Apply(limit); got != want {
		t.Errorf("got %+v", got)
	}
	if got := LimitsOf(KeyID{}, nil, []Override{{Name: "bucket", Capacity: 40, Window: 20 * time.Second}}); !slices.Equal(got, []Limit{bucket}) {
		t.Errorf("with no provider: %+v", got)
	}
}

func TestABadOverrideSaysWhichPart(t *testing.T) {
	for text, want := range map[string]string{
		"bucket": "want", "=4": "want", "k:=4": "want", "b=0": "capacity", "b=NaN": "capacity", "b=1e15": "capacity", "b=x": "capacity",
		"b=4/999us": "window", "b=4/soon": "window", "b=4/s,fast": `"fast"`,
	} {
		if _, err := ParseOverride(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
