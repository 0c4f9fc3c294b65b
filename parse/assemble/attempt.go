package assemble

import (
	"slices"

	"ratetop/parse/format"
	"ratetop/parse/record"
)

// The lines of one attempt are joined by their tag, however the lines of others fall between them.
var taggedAttempt = rule{
	name: "a line with an attempt's tag, or in the dump under one",
	kind: anyKind,
	fragment: func(j *Joiner, f *Fragment) bool {
		if !j.dump.takes(f) {
			return false
		}
		j.current = nil
		if j.dump.kind == format.Body {
			j.joinTaggedBody(f)
		} else {
			j.joinTagged(f)
		}
		return true
	},
	sample: "[log_00000a] post https://h/a failed with status 429 in 11ms\n[log_00000b] post https://h/b succeeded with status 200 in 9ms\n" +
		"[log_00000a] response error (retrying) {\n  status: 429,\n  'retry-after': '3',\n}",
	want: "429 /a wait 3s; 200 /b",
}

// A taggedDump is the object that is printed, indented, under a line with an attempt's tag.
type taggedDump struct {
	attempt uint32      // 0 outside a dump
	kind    format.Kind // of the tagged line
	line    int64
}

// takes moves on to a fragment, and reports whether it starts or continues a dump.
func (d *taggedDump) takes(f *Fragment) bool {
	indented := f.Text != "" && f.Text[0] <= ' '
	switch {
	case f.Attempt != 0:
		*d = taggedDump{attempt: f.Attempt, kind: f.Kind, line: f.Line}
	case !indented || f.Line-d.line > maxDistance:
		*d = taggedDump{}
	}
	return d.attempt != 0
}

// joinTaggedBody takes only the usage from a body. Its other names and numbers are the API's.
func (j *Joiner) joinTaggedBody(f *Fragment) {
	if x := j.tagged(j.dump.attempt); x != nil && f.Record.TellsOfCost() {
		var cost record.Record
		cost.TakeCost(&f.Record)
		x.Record.Absorb(&cost)
	}
}

func (j *Joiner) joinTagged(f *Fragment) {
	f.Attempt = j.dump.attempt
	x := j.tagged(f.Attempt)
	if x == nil {
		if f.Role.OnlyRepeats() {
			return
		}
		x = j.startRequest(f)
		x.attempt = f.Attempt
	}
	if f.Kind == format.Response && !x.answered && j.dump.kind != format.Request {
		j.requests = slices.DeleteFunc(j.requests, func(other *exchange) bool { return other == x })
		f.Nested = false // its time is that of the line above the dump, not the request's
		j.answer(x, f)
		if j.counted.repeatedBy(f) {
			j.discard(x)
		}
	}
	if !x.answered {
		f.Record.Drop(record.Status)
	}
	x.absorb(f)
}

// tagged returns the exchange that has a tag, or nil.
func (j *Joiner) tagged(attempt uint32) *exchange {
	for _, list := range [...][]*exchange{j.open, j.requests} {
		for _, x := range slices.Backward(list) {
			if x.attempt == attempt {
				return x
			}
		}
	}
	return nil
}
