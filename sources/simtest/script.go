package simtest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
)

// Epoch is the time from which a script counts.
var Epoch = time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)

// Script returns the calls that a text describes, in time order. It is for tests that need exact times and counts.
//
// Entries are parted by semicolons. Each is a time, a status and any words, as in "2s 429 wait=5s job=b". An entry that
// begins with "all" gives words to the entries after it. The word "x3/1s" makes three calls a second apart, and in these
// "10+5" stands for 10, 15 and 20. Unless a word says otherwise, a call is a new request of job a on key k to GET /orders,
// takes no time, and has its headers logged.
func Script(text string) (calls []call.Call) {
	var common []string
	for entry := range strings.SplitSeq(text, ";") {
		words := strings.Fields(entry)
		switch {
		case len(words) == 0:
		case words[0] == "all":
			common = words[1:]
		default:
			calls = appendEntry(calls, words[0], words[1], slices.Concat(common, words[2:]))
		}
	}
	slices.SortStableFunc(calls, func(a, b call.Call) int { return cmp.Compare(a.Time, b.Time) })
	return calls
}

// Run returns an engine that has seen all of a script.
func Run(t testing.TB, script string, opts model.Options) *model.Engine {
	t.Helper()
	return finished(Script(script), opts)
}

var (
	repeatWord  = regexp.MustCompile(`^x(\d+)/(.+)$`)
	progression = regexp.MustCompile(`(\d+)\+(\d+)`)
)

func appendEntry(calls []call.Call, at, status string, words []string) []call.Call {
	times, gap := 1, time.Duration(0)
	if i := slices.IndexFunc(words, repeatWord.MatchString); i >= 0 {
		parts := repeatWord.FindStringSubmatch(words[i])
		times, gap = int(number(parts[1])), duration(parts[2])
		words = slices.Delete(words, i, i+1)
	}
	for i := range times {
		who := call.Caller{Key: "k", Host: "api.example.com", Job: "a", Kind: call.ByName}
		c := call.NewCall(Epoch.Add(duration(at)+time.Duration(i)*gap), who, "GET /orders", call.Status(number(status)))
		c.Duration, c.Traits = 0, call.HeadersLogged
		c.Source, c.Line = "app.log", int64(len(calls)+1)
		c.Request = hash(1e6 + float64(c.Line))
		for _, word := range words {
			apply(nth(word, i), &c, &who)
		}
		c.Caller = unique.Make(who)
		calls = append(calls, c)
	}
	return calls
}

// nth replaces each "first+step" in a word by its value in the ith call.
func nth(word string, i int) string {
	return progression.ReplaceAllStringFunc(word, func(sum string) string {
		first, step, _ := strings.Cut(sum, "+")
		return fmt.Sprint(number(first) + float64(i)*number(step))
	})
}

var traits = map[string]call.Traits{
	"coarse": call.CoarseTime, "secret": call.SecretLogged, "small-page": call.SmallPage, "access-log": call.AccessLog, "sampled": call.Sampled,
}

var kinds = map[string]call.KeyKind{"host": call.ByHost, "address": call.ByAddress, "user": call.ByUser, "credential": call.ByCredential}

// readings are the limits that a word such as "bucket=36/40" can state. The bucket drains in 20 s.
var readings = map[string]call.Limit{
	"bucket":  {Name: "bucket", Algorithm: call.LeakyBucket, Window: 20 * time.Second},
	"quota":   {Name: "hourly", Window: time.Hour},
	"minute":  {Name: "minute", Window: time.Minute},
	"unnamed": {Name: "calls"},
	"time":    {Name: "time", Unit: call.InSeconds, Window: 10 * time.Minute},
	"percent": {Name: "usage", Unit: call.InPercent},
	"points":  {Name: "points", Unit: call.InPoints, Algorithm: call.LeakyBucket, Window: 20 * time.Second},
	"tokens":  {Name: "tokens", Unit: call.InTokens, Algorithm: call.LeakyBucket, Window: time.Minute},
}

// strict is a provider that may refuse 10 calls a second whatever room its limits have.
var strict = &call.Provider{Name: "strict", Abnormal: 10, Advice: "Ask for a higher limit."}

func apply(word string, c *call.Call, who *call.Caller) {
	name, value, _ := strings.Cut(word, "=")
	if limit, ok := readings[name]; ok {
		used, capacity, _ := strings.Cut(value, "/")
		limit.Capacity = number(capacity)
		c.Limits = append(c.Limits, call.Reading{Limit: limit, Used: number(used), Reset: call.Unknown})
		return
	}
	if trait, ok := traits[name]; ok {
		c.Traits |= trait
		return
	}
	switch name {
	case "key":
		who.Key = value
	case "kind":
		who.Kind = kinds[value]
	case "host":
		who.Host = value
	case "job":
		who.Job = value
	case "job-guessed":
		who.JobGuessed = true
	case "env":
		who.Env = value
	case "strict":
		who.Provider = strict
	case "log":
		c.Source = value
	case "no-headers":
		c.Traits &^= call.HeadersLogged
	case "GET", "POST", "PUT", "PATCH":
		c.Endpoint = unique.Make(name + " " + value)
	case "request":
		c.Request = hash(number(value))
	case "idempotency":
		c.Idempotency = hash(number(value))
	case "attempt":
		c.Attempt = uint8(number(value))
	case "took":
		c.Duration = duration(value)
	case "wait":
		c.Wait = duration(value)
	case "date": // the Date header, from the call's time
		c.Date = c.Time.Add(duration(value))
	case "reset": // of the reading before it, from Epoch
		c.Limits[len(c.Limits)-1].Reset = Epoch.Add(duration(value)).Sub(c.Time.Time())
	case "cause":
		c.Cause = value
	case "would-refuse":
		c.Gate = &call.Gate{WouldRefuse: value}
	case "model":
		c.Cost = cmp.Or(c.Cost, call.NewCost())
		c.Cost.Model = value
	case "cost":
		c.Cost = cmp.Or(c.Cost, call.NewCost())
		c.Cost.Tokens, c.Cost.Points = number(value), number(value)
	default:
		panic("the script has an unknown word: " + word)
	}
}

// hash spreads a small number over 64 bits, as the parser's hashes are spread. It leaves 0, which stands for none.
func hash(n float64) uint64 { return uint64(n) * 0x9e3779b97f4a7c15 }

func number(text string) float64 {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(err)
	}
	return n
}

func duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		panic(err)
	}
	return d
}
