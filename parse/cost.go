package parse

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"ratetop/model/call"
	"ratetop/parse/amount"
	"ratetop/parse/provider"
	"ratetop/parse/record"
	"ratetop/parse/secret"
)

const (
	// maxCost is more tokens or points than any API lets one call spend.
	maxCost = 1e8
	// costSlab is how many costs are allocated at once.
	costSlab = 128
)

var noCost = *call.NewCost()

// readCost gives a call its model and cost. It comes after the reply is interpreted.
func (b *builder) readCost(c *call.Call, r *record.Record, reply *provider.Reply, t *target) {
	var asked provider.Asked
	if reply.Asked != nil {
		asked = *reply.Asked
	}
	isLLM := reply.Profile != nil && reply.Profile.LLM || reply.Asked != nil ||
		slices.ContainsFunc(c.Limits, func(l call.Reading) bool { return l.Unit == call.InTokens })
	if body := r.Get(record.Body); body != "" && (isLLM || mayStateCost(body)) {
		b.scanner.ReadCost(r, body)
	}

	f := figures{rec: r, refused: c.Class == call.Throttled}
	cost := f.tokens(asked)
	isLLM = isLLM || r.Has(record.Tokens) || r.Has(record.InputTokens) || r.Has(record.OutputTokens) || provider.IsLLMPath(t.path)
	cost.Points = f.points(c.Limits, isLLM)

	// Azure's limits are a deployment's, whichever model answers, so the path comes before a field.
	name := provider.ModelIn(t.path)
	if r.Mapped(record.Model) || name == "" && isLLM {
		name = cmp.Or(r.Get(record.Model), asked.Model)
	}
	if name != t.credential && !slices.ContainsFunc(r.Secrets, func(s string) bool { return strings.HasSuffix(s, name) }) {
		cost.Model = b.models.Name(name)
	}
	if r.Has(record.CachedInput) && (reply.Profile != nil && reply.Profile.Name == "anthropic" || strings.Contains(name, "claude")) {
		f.leaveOutCacheReads(&cost)
	}
	b.keepCost(c, cost, f.bad)
}

func mayStateCost(body string) bool {
	return strings.Contains(body, "ken") && (strings.Contains(body, "okens") || strings.Contains(body, "okenCount") || strings.Contains(body, "oken_count")) ||
		containsFrom(body, "rateLimit", 4) || strings.Contains(body, "QueryCost")
}

// containsFrom is strings.Contains, but first looks for the word from its rarest byte on. A search stops at each byte that
// is the word's first.
func containsFrom(text, word string, rarest int) bool {
	return strings.Contains(text, word[rarest:]) && strings.Contains(text, word)
}

// keepCost gives a call a cost of which anything is known. bad says why a figure was left out of it.
func (b *builder) keepCost(c *call.Call, cost call.Cost, bad string) {
	if bad != "" {
		b.tally.badValue(c.Line, bad)
	}
	if cost == noCost {
		return
	}
	if len(b.costs) == 0 {
		b.costs = make([]call.Cost, costSlab)
	}
	c.Cost, b.costs = &b.costs[0], b.costs[1:]
	*c.Cost = cost
}

// figures reads the numbers of one call's cost.
type figures struct {
	rec     *record.Record
	refused bool
	bad     string // why a figure was left out
}

func (f *figures) tokens(asked provider.Asked) call.Cost {
	cost := noCost
	cost.Input, cost.Output = f.read("input tokens", record.InputTokens), f.read("output tokens", record.OutputTokens)
	cached := f.read("cached tokens", record.CacheTokens)
	partsAreSound := f.bad == ""
	cost.Tokens = f.read("tokens", record.Tokens)

	// A gateway that gives a total may have put the cached tokens into the input already.
	if cached > 0 && cost.Input >= 0 && (cost.Tokens < 0 || cost.Input+cached+max(cost.Output, 0) <= cost.Tokens) {
		cost.Input += cached
	}
	if cost.Tokens < 0 && cost.Input >= 0 && partsAreSound {
		cost.Tokens = cost.Input + max(cost.Output, 0) // an embedding and a refusal have no output
	}
	switch {
	case asked.Tokens == 0:
	case strings.HasPrefix(asked.Limit, "input"):
		cost.Input = f.checked("input tokens", asked.Tokens)
	case strings.HasPrefix(asked.Limit, "output"):
		cost.Output = f.checked("output tokens", asked.Tokens)
	default:
		cost.Tokens = f.checked("tokens", asked.Tokens)
	}
	return cost
}

// leaveOutCacheReads is for Anthropic, whose limits do not count them. An input of fewer has left them out already.
func (f *figures) leaveOutCacheReads(cost *call.Cost) {
	cached := f.read("cached tokens", record.CachedInput)
	if cached <= 0 || cached > cost.Input {
		return
	}
	cost.Input -= cached
	if cost.Tokens >= cached {
		cost.Tokens -= cached
	}
}

func (f *figures) points(readings []call.Reading, isLLM bool) float64 {
	switch r := f.rec; {
	case f.refused && r.Has(record.AskedPoints):
		return f.read("cost", record.AskedPoints)
	case r.Has(record.Points):
		return f.read("cost", record.Points)
	case isLLM || len(readings) == 0 || strings.Trim(strings.TrimSuffix(r.Get(record.Cost), ".0"), "-0123456789") != "":
		return call.Unknown // a bare "cost" is money, for all that the line shows
	}
	n := f.read("cost", record.Cost)
	if !slices.ContainsFunc(readings, func(l call.Reading) bool { return n <= l.Capacity }) {
		return call.Unknown
	}
	return n
}

// read returns a field's number, or Unknown.
func (f *figures) read(name string, field record.Field) float64 {
	text := strings.TrimSpace(f.rec.Get(field))
	n, ok := amount.Number(text)
	if !ok {
		if text == "" || text[0] != '-' && secret.Masked(text) {
			return call.Unknown
		}
		n = math.NaN()
	}
	if field < record.Points && amount.TwoWays(text, '.') {
		f.bad = "the figure " + text + " for " + name + " is ambiguous, as its point may group thousands"
		return call.Unknown
	}
	if field < record.Points && n != math.Trunc(n) {
		n = math.NaN()
	}
	if n == 0 && f.refused { // what it spent, not what it asked for
		return call.Unknown
	}
	return f.checked(name, n)
}

// saved is read for a figure of a saved event.
func (f *figures) saved(name string, n *float64) float64 {
	if n == nil {
		return call.Unknown
	}
	return f.checked(name, *n)
}

func (f *figures) checked(name string, n float64) float64 {
	if n >= 0 && n <= maxCost {
		return n
	}
	f.bad = "the figure for " + name + " is negative, absurd or no number"
	return call.Unknown
}
