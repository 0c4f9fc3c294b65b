package parse

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"ratetop/model/call"
)

// readTimes writes a line for each time, and returns the times that are read from them.
func readTimes(t *testing.T, times []time.Time, layout string, modified time.Time, blockSize int) (got []time.Time, strays int64) {
	t.Helper()
	var log strings.Builder
	for i, at := range times {
		fmt.Fprintf(&log, `{"time":"%s","url":"/x/%d","status":200}`+"\n", at.Format(layout), i)
	}
	p, err := New(Options{Zone: modified.Location()})
	if err != nil {
		t.Fatal(err)
	}
	splitter, worker, assembler := p.NewSplitter(Source{Written: modified}), p.NewWorker(), p.NewAssembler()
	take := func(calls []call.Call) {
		for _, c := range calls {
			got = append(got, c.Time.Time())
		}
	}
	for r := strings.NewReader(log.String()); r.Len() > 0; {
		if b, _ := splitter.Next(r, blockSize); b != nil {
			worker.Parse(b)
			take(assembler.Assemble(b))
		}
	}
	take(assembler.Flush(modified.Add(time.Hour)))
	return got, assembler.order.strays
}

func every(step time.Duration, n int, from time.Time) (times []time.Time) {
	for i := range n {
		times = append(times, from.Add(time.Duration(i)*step))
	}
	return times
}

func TestStrayTimesAreMendedAndCounted(t *testing.T) {
	for _, c := range []struct {
		at, run int
		off     time.Duration
	}{
		{0, 2, 9 * time.Hour}, {300, 1, 15 * time.Minute}, {300, 2, 9 * time.Hour}, {300, 40, 400 * day},
		{300, 3, -9 * time.Hour}, {595, 3, time.Hour}, {599, 1, 9 * time.Hour}, {590, 10, 9 * time.Hour},
	} {
		times := every(time.Second, 600, written.Add(-10*time.Minute))
		for i := range c.run {
			times[c.at+i] = times[c.at+i].Add(c.off)
		}
		for _, size := range []int{200, 1 << 20} {
			got, strays := readTimes(t, times, time.RFC3339, written, size)
			if strays != int64(c.run) || len(got) != 600 || !slices.IsSortedFunc(got, time.Time.Compare) || got[599].After(written) {
				t.Errorf("%+v: %d strays", c, strays)
			}
		}
	}
}

func TestTimesAreReadByTheirOrder(t *testing.T) {
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	on := func(year int, month time.Month, day, hour int) time.Time {
		return time.Date(year, month, day, hour, 0, 0, 0, zone)
	}
	fall, late := on(2026, 11, 1, 0), on(2026, 12, 25, 15)
	hours := every(time.Minute, 200, fall)
	for name, c := range map[string]struct {
		layout string
		times  []time.Time
	}{
		"a real gap at the end":        {time.RFC3339, slices.Concat(hours, every(time.Second, 2, fall.Add(12*time.Hour)))},
		"two logs joined":              {time.RFC3339, slices.Concat(hours, hours)},
		"a short log, then an old one": {time.RFC3339, slices.Concat(every(time.Second, 10, fall.Add(day)), hours)},
		"the repeated hour":            {time.DateTime, every(3*time.Second, 4000, fall)},
		"the repeated hour, sparse":    {time.DateTime, every(25*time.Minute, 12, fall)},
		"a start in its second half":   {time.DateTime, every(time.Minute, 100, fall.Add(130*time.Minute))},
		"New Year":                     {time.Stamp, every(time.Hour, 100, on(2025, 12, 30, 0))},
		"29 February":                  {time.Stamp, every(time.Hour, 100, on(2024, 2, 27, 0))},
		"copied a year later":          {time.Stamp, every(time.Hour, 300, on(2025, 12, 20, 0))},
		"times of day over three days": {time.TimeOnly, every(time.Hour, 60, on(2026, 12, 23, 0))},
	} {
		for _, size := range []int{200, 1 << 20} {
			if got, strays := readTimes(t, c.times, c.layout, late, size); strays != 0 || !slices.EqualFunc(got, c.times, time.Time.Equal) {
				t.Errorf("%s: %d strays, from %v to %v", name, strays, got[0], got[len(got)-1])
			}
		}
	}

	want := every(2*time.Second, 3*partSize, fall)
	newestFirst := slices.Clone(want)
	slices.Reverse(newestFirst)
	if got, _ := readTimes(t, newestFirst, time.DateTime, late, 1<<16); !slices.EqualFunc(got, want, time.Time.Equal) {
		t.Error("the repeated hour, newest first")
	}
}

func TestPackingLosesNothing(t *testing.T) {
	if n := reflect.TypeFor[call.Call]().NumField(); n != 23 {
		t.Errorf("a call has %d fields now: pack the new ones", n)
	}
	for name, log := range samples(t) {
		calls, _ := read(t, Options{}, strings.NewReader(string(log[:min(len(log), 1<<15)])), 1<<20)
		var held []heldCall
		for _, c := range calls {
			c.Limits = append([]call.Reading(nil), c.Limits...)
			held = append(held, heldCall{Call: c})
		}
		if !reflect.DeepEqual(packHeld(held).unpack(nil), held) {
			t.Error(name)
		}
	}
}
