package call

import "strings"

// A Cost is what a log says that a call spent, beyond being one call and taking its time. Each figure may be Unknown.
// Those of a refused call say what it asked for.
type Cost struct {
	Model string // of an LLM, whose limits are its own; empty when unknown

	Tokens        float64 // all of them
	Input, Output float64 // those that count against a limit on input or on output
	Points        float64 // of a query
}

// NewCost returns a cost of which nothing is known.
func NewCost() *Cost { return &Cost{Tokens: Unknown, Input: Unknown, Output: Unknown, Points: Unknown} }

// ModelOf is the model that a call went to, or empty.
func ModelOf(c *Call) string {
	if c.Cost == nil {
		return ""
	}
	return c.Cost.Model
}

// CostOf is what a call states that it costs in a limit's unit, or Unknown.
func CostOf(c *Call, l *Limit) float64 {
	switch {
	case l.Unit == InCalls:
		return 1
	case l.Unit == InSeconds && c.Duration >= 0:
		return c.Duration.Seconds()
	case c.Cost == nil:
	case l.Unit == InPoints:
		return c.Cost.Points
	case l.Unit != InTokens:
	case strings.Contains(l.Name, "input"):
		return c.Cost.Input
	case strings.Contains(l.Name, "output"):
		return c.Cost.Output
	default:
		return c.Cost.Tokens
	}
	return Unknown
}
