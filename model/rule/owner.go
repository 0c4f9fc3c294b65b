package rule

import (
	"fmt"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
)

// A Role says whom the advice addresses.
type Role string

// The roles. With none, it is the owner on a gateway's own log of an API that is no known provider's.
const (
	Caller Role = "caller"
	Owner  Role = "owner"
)

// ParseRole takes a role's name, or nothing.
func ParseRole(name string) (Role, error) {
	if role := Role(name); role == "" || role == Caller || role == Owner {
		return role, nil
	}
	return "", fmt.Errorf("unknown role %q: want caller or owner", name)
}

// A gateway holds what the advice for an owner needs beyond one rule's notes.
type gateway struct {
	role      Role
	served    table[bool] // by key: a gateway logged its calls
	providers table[bool] // the same by provider
	customers table[*customer]
	crowds    map[crowdID]*crowd
}

// A customer is a key that a gateway has refused.
type customer struct {
	crowds   map[string]*crowd // by limit: the latest that it was refused with
	ownLimit map[string]string // by the same limit: the key's own limit on those calls
	logs     gatewayLogs
}

// owns says whether the advice on a key addresses the owner of its gateway.
func (g *gateway) owns(k *engine.Key) bool {
	if g.role != "" {
		return g.role == Owner
	}
	served := g.served.find(k.Number)
	return served != nil && *served && k.Profile == nil
}

func (g *gateway) ownsProvider(p *engine.Provider) bool {
	served := g.providers.find(p.Number)
	return g.role == Owner || served != nil && *served
}

// concerns is the quick test of whether see needs a call.
func (g *gateway) concerns(c *engine.Facts) bool {
	if g.role != "" {
		return g.role == Owner
	}
	return (c.Call.Traits.Has(call.AccessLog|call.ProxyRefusal) || c.Call.Gate != nil) && c.Key.Profile == nil
}

func (g *gateway) see(c *engine.Facts) {
	if served := g.served.at(c.Key.Number); !*served {
		*served = true
		*g.providers.at(c.Key.Provider.Number) = true
	}
	who := g.customer(c.Key)
	if who == nil && c.Is(engine.OnRefusal) {
		who = new(customer)
		*g.customers.at(c.Key.Number) = who
	}
	if who == nil {
		return
	}
	who.logs.see(c)
	if c.Blamed != nil && isCommon(c.Blamed) {
		g.joinCrowd(who, c)
	}
}

// customer returns nil for a key that was never refused.
func (g *gateway) customer(k *engine.Key) *customer {
	if slot := g.customers.find(k.Number); slot != nil {
		return *slot
	}
	return nil
}

func (g *gateway) forget(k *engine.Key) {
	g.served.forget(k)
	g.customers.forget(k)
}

// toOwner turns a finding's advice to the owner of the gateway. It reports whether the finding matters to them.
func toOwner(f *engine.Finding) bool {
	switch f.Rule {
	case "batchable":
		return false
	case "throttled", "near-limit", "dry-run", "gateway-denied", "outage", "secret-in-log", "clock-skew", "hidden-consumer":
		// These word their advice by the role, or it is the same for both.
	case "overload-as-429":
		f.Advice = message.New("If this is overload, answer 503 with Retry-After: a 429 tells callers that their own quota is spent.")
	case "missing-retry-after":
		f.Advice = message.New("Send Retry-After with each refusal, or every client guesses when to come back.")
	case "burst":
		f.Advice = message.New("If such bursts are normal for this caller, allow a larger burst, or delay the excess instead of refusing it.")
	default:
		f.Advice = message.New("Tell the caller: %s", f.Advice)
	}
	return true
}

// ownersAdvice says what the owner can do about a limit that refuses a key, or nearly does.
func ownersAdvice(of subject, cause string) message.Text {
	l := of.key.Limit(cause)
	switch {
	case l == nil && cause == limit.UnknownCause:
		return message.New("Add the gateway's error log, or its configuration with --nginx-conf, to see which limit refuses them.")
	case l == nil:
		return message.New("Give its size with --nginx-conf or --limit, to see what setting would spare them.")
	}
	if who := of.gateway.customer(of.key); who != nil && who.crowds[cause].isSeveral() {
		return crowdAdvice(of, l, who)
	}
	return message.New("If %s should have more, %s; if not, tell them the limit.", of.name, settingWords(l, peakDemand(of.key, l)))
}

// settingWords gives the setting under which a limit would have let through so many calls in a second.
func settingWords(l *limit.Limit, peak float64) message.Text {
	name := message.Known(l.Name)
	perSecond := l.Unit == call.InCalls && l.Window > 0 && (l.Algorithm == call.LeakyBucket || l.Window <= time.Second)
	switch {
	case perSecond && peak > call.Rate(l.Limit):
		return message.New("raise the %s limit to the peak demand, %s a second", name, message.Number(peak))
	case perSecond && peak > l.Size():
		return message.New("let the %s limit take %s calls at once", name, message.Number(peak))
	}
	return message.New("raise the %s limit", name)
}

// peakDemand is the most calls in a second to an allowance of the limit that the key drew on, or 0.
func peakDemand(k *engine.Key, l *limit.Limit) float64 {
	for summary := range k.Summaries {
		if summary.Name == l.Name && summary.Model == l.Model() {
			return summary.PeakDemand
		}
	}
	return 0
}
