package ui

import (
	"math"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/headroom"
	"ratetop/model/snapshot"
)

func TestHeadroomFiltersAndOpensKeys(t *testing.T) {
	d, _ := driveMorning(t, 80, 24)
	d.keys("7").shows("Quietest:", "Peak per 15m", "????", "mall-c").selects("mall-a", "bucket", "!")
	d.keys("/mall-b enter").hides("mall-a").selects("mall-b", "time")
	d.keys("enter").shows("Headroom › mall-b", "catalog-crawl")
}

func TestHeadroomIsWorkedOutOnlyWhenItWouldChange(t *testing.T) {
	d, feed := driveMorning(t, 80, 24)
	p := d.tabs[6].(*headroomPage)
	if p.keys != nil {
		t.Fatal("worked out while hidden")
	}
	d.keys("7")
	first := &p.keys[0]
	later := *d.latest
	later.Now = later.Now.Add(time.Minute)
	d.send(&later)
	if first != &p.keys[0] {
		t.Error("worked out again with no new call")
	}
	feed.add(request{"mall-new", "sync", "/", 0, time.Millisecond}, feed.end.Add(time.Minute), 200, call.Unknown)
	d.send(feed.snapshot(model.Options{}, snapshot.LiveMode, feed.end.Add(2*time.Minute)))
	d.shows("mall-new")
}

func TestHeadroomAgreesWithTheCommand(t *testing.T) {
	feed := morning(same)
	e := model.NewEngine(model.Options{Step: time.Hour, Zone: seoul})
	e.Add(feed.calls)
	e.Finish()
	want, err := e.Headroom()
	s := feed.present()
	got := headroom.FromTimelines(s.Keys, s.From, s.To, time.Hour, seoul)
	if err != nil || len(got.Keys) != len(want.Keys) || len(got.Steps) != len(want.Steps) {
		t.Fatalf("got %v, want %v, %v", got, want, err)
	}
	for i, k := range want.Keys {
		for j, peak := range k.Peaks {
			if got.Keys[i].KeyID != k.KeyID || math.Abs(got.Keys[i].Peaks[j]-peak) > 0.01 {
				t.Fatalf("got %v, want %v", got.Keys[i], k)
			}
		}
	}
}

func TestHeatStepFitsTheWidth(t *testing.T) {
	for span := time.Second; span < 1e5*time.Hour; span = span * 3 / 2 {
		for _, cells := range []int{10, 39, 119, 300} {
			if step := heatStep(span, cells); int(span/step)+2 > cells {
				t.Errorf("%v in %d cells: step %v", span, cells, step)
			}
		}
	}
	if step := heatStep(24*time.Hour, 80-heatMargin); step != time.Hour {
		t.Errorf("a day has steps of %v", step)
	}
}
