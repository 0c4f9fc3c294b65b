package engine_test

import (
	"fmt"
	"testing"

	"ratetop/model/call"
	"ratetop/model/engine"
)

func withHistory() *run { return start(engine.Options{History: true}) }

func TestAPointSumsUpItsSecond(t *testing.T) {
	r := withHistory().send(ok(0.1).says(bucket, 1), refused(0.5, 0).says(quota, 6000), reply{at: 0.9, status: 503}, reply{at: 0.9, status: 404}, reply{timeless: true})
	points := r.key(1).Timeline.Points()
	if got := fmt.Sprint(points[0].Calls, points[0].Refused, points[0].Failed, points[0].Peak); len(points) != 1 || points[0].At != epoch || got != "4 1 1 [3 127 -1]" {
		t.Errorf("%+v", points)
	}
	if s := fresh().send(refused(0, 0)).Snapshot(0); s.Recent != nil || s.Keys[0].Incidents != nil {
		t.Errorf("history that was not asked for: %+v", s)
	}
}

func TestTheTimelineStaysBoundedAndKeepsPeaks(t *testing.T) {
	const n = 10_000
	r := withHistory()
	for i := range n {
		if i == 1234 {
			r.send(refused(1234, 0).says(bucket, 40))
		} else {
			r.send(ok(float64(i)).says(bucket, 1))
		}
	}
	s := r.Snapshot(0)
	points := s.Keys[0].Timeline.Points()
	var calls uint32
	for _, p := range points {
		calls += p.Calls
		if (p.Peak[call.BucketTrack] == 100) != (p.Refused == 1) {
			t.Errorf("%+v", p)
		}
	}
	if len(points) > 768 || calls != n || points[len(points)-60].Seconds != 1 {
		t.Errorf("%d points with %d calls", len(points), calls)
	}
	if len(s.Recent) != 500 || s.Recent[0].Line != n-499 || r.send(ok(n)).Snapshot(0).Recent[499].Line != n+1 {
		t.Errorf("%d recent calls from line %d", len(s.Recent), s.Recent[0].Line)
	}
}

func TestManyKeysShareTheRoomForPoints(t *testing.T) {
	points := func(keys, seconds int) int {
		r := withHistory()
		for i := range keys - 1 {
			r.send(reply{key: fmt.Sprint("other", i)})
		}
		for i := range seconds {
			r.send(ok(float64(i)))
		}
		return len(r.key(0).Timeline.Points())
	}
	cases[bool]{
		"768 for one key":    {points(1, 768) == 768, true},
		"and no more":        {points(1, 769) < 768, true},
		"400 for 1,000 keys": {points(1000, 400) == 400, true},
		"and no more either": {points(1000, 401) < 400, true},
	}.check(t)
}

func TestTheRateIsOfTheLastTenSeconds(t *testing.T) {
	r := withHistory().repeat(20, ok(0)).repeat(10, ok(5)).send(ok(1), reply{timeless: true})
	cases[float64]{"all": {r.Snapshot(at(9.9)).Rate, 3}, "the later ones": {r.Snapshot(at(10.1)).Rate, 1}}.check(t)
}

func TestFailuresWithNoLongGapAreOneIncident(t *testing.T) {
	incidents := func(r *run) (text string) {
		for _, in := range r.key(0).Incidents {
			text += fmt.Sprint(in.From.Sub(epoch.Time()), in.To.Sub(epoch.Time()), in.Refused, in.Failed, ", ")
		}
		return text
	}
	cases[string]{
		"a minute apart":  {incidents(withHistory().send(refused(0, 0), refused(60, 0)).send(refused(9, 0))), "0s 1m0s 3 0, "},
		"further apart":   {incidents(withHistory().send(refused(0, 0), refused(60.001, 0))), "0s 0s 1 0, 1m0.001s 1m0.001s 1 0, "},
		"chance failures": {incidents(withHistory().spell("+dd+uu")), ""},
		"runs of them":    {incidents(withHistory().spell("+ddd+uuuu")), "3s 8s 0 7, "},
	}.check(t)

	r := withHistory().send(refused(0, 0))
	for i := range 101 {
		r.send(refused(float64(100*i), 0))
	}
	if kept := r.key(0).Incidents; len(kept) != 100 || kept[0].Refused != 2 || !kept[1].From.Equal(at(200).Time()) {
		t.Errorf("past the cap, %d are kept, from %+v", len(kept), kept[:2])
	}
}
