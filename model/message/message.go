// Package message holds sentences as a template and its arguments, so that whoever shows one picks the language.
package message

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"ratetop/model/human"
)

// A Template is a message in English, by which the catalogue finds its Korean. A test holds every constant of this type,
// and of Noun, against the catalogue.
type Template string

func (t Template) String() string { return string(t) }

// Word is the name of a state, a unit or the like, as a message. The catalogue's test lists the types that come here.
func Word(value fmt.Stringer) Template { return Template(value.String()) }

// A Noun is a thing that is counted, in the singular.
type Noun string

// A Text is a template, with a %s for each argument. The zero value is no text.
type Text struct {
	Template Template
	Args     []Arg
}

// New returns a text.
func New(template Template, args ...Arg) Text { return Text{template, args} }

// String is the text in English.
func (t Text) String() string { return say(English, t.Template, t.Args) }

// An Arg is a Text, a Template or one of the types below. Its String is English.
type Arg interface{ String() string }

// The kinds of argument.
type (
	Name     string        // of a key, job, endpoint or limit: the same in every language
	Names    []string      // "a, b and c"
	List     []Text        // the same, of texts
	Int      int64         // "3"
	Number   float64       // "2.5", "40"
	Exact    float64       // "1.25"
	Amount   float64       // "450,000"
	Rate     float64       // a Number that keeps two digits when it is tiny
	Percent  float64       // of 1
	Duration time.Duration // "4m38s"
)

func (n Name) String() string     { return string(n) }
func (n Names) String() string    { return human.List(n) }
func (n Int) String() string      { return strconv.FormatInt(int64(n), 10) }
func (n Number) String() string   { return human.Number(float64(n)) }
func (p Percent) String() string  { return human.Percent(float64(p), 1) }
func (d Duration) String() string { return human.Duration(time.Duration(d)) }

func (e Exact) String() string  { return fmt.Sprintf("%g", float64(e)) }
func (a Amount) String() string { return human.Grouped(float64(a)) }

func (r Rate) String() string {
	if r < 0.1 {
		return fmt.Sprintf("%.2g", float64(r))
	}
	return human.Number(float64(r))
}

func (l List) String() string { return English.Of(l) }

// A Counted is a number of things: "3 calls".
type Counted struct {
	N    int64
	Noun Noun
}

// Count returns n of a noun.
func Count[N ~int | ~int64](n N, noun Noun) Counted { return Counted{int64(n), noun} }

func (c Counted) String() string { return English.Count(c.N, c.Noun) }

// known are the words that ratetop gives to limits and providers, in fields that a provider or the user can also fill.
var known = []Template{
	"bucket", "window", "calls", "time", "requests", "tokens", "input-tokens", "output-tokens", "concurrency", "billing", "unknown",
	"Front API calls without Basic auth have lower limits: send it if you do not.",
}

// Known is a limit's name or a provider's advice. What is not ratetop's own is the same in every language.
func Known(words string) Arg {
	if slices.Contains(known, Template(words)) {
		return Template(words)
	}
	return Name(words)
}
