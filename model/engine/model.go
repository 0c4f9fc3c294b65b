package engine

import (
	"slices"
	"strings"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// maxModels caps the models of one key that have limits of their own. The others share those of Overflow.
const maxModels = 16

// LimitID tells a key's limit from its namesakes of other models. For a limit of no model, it is the name.
func LimitID(name, model string) string {
	if model == "" {
		return name
	}
	return name + "\x00" + model
}

// SplitLimitID undoes LimitID.
func SplitLimitID(id string) (name, model string) {
	name, model, _ = strings.Cut(id, "\x00")
	return name, model
}

// ID is the limit's LimitID.
func (l *Limit) ID() string { return LimitID(l.Name, l.Model()) }

// Model is the model whose calls the limit counts, or empty.
func (l *Limit) Model() string {
	if l.spending == nil {
		return ""
	}
	return l.spending.model
}

// Governs says whether the limit counts the calls to a model, or to none that is known.
func (l *Limit) Governs(model string) bool {
	return l.spending == nil || !l.spending.perModel || l.spending.model == model
}

// Limit returns the key's limit of that LimitID, or nil.
func (k *Key) Limit(id string) *Limit { return k.limitOf(SplitLimitID(id)) }

func (k *Key) limitOf(name, model string) *Limit {
	for _, l := range k.Limits {
		if l.Name == name && l.Model() == model {
			return l
		}
	}
	return nil
}

// statedLimit returns the limit that a reply on a model's call states, or nil.
func (k *Key) statedLimit(stated *call.Limit, model string) *Limit {
	return k.limitOf(stated.Name, modelFor(stated, model))
}

// modelFor returns the model that a stated limit is of. LLM APIs state tokens, and buckets of requests; any other limit on such a
// call is a gateway's, and of the whole key.
func modelFor(stated *call.Limit, model string) string {
	if stated.Unit == call.InTokens || stated.Algorithm == call.LeakyBucket && strings.HasPrefix(stated.Name, "requests") {
		return model
	}
	return ""
}

// modelOf returns the model whose limits a call counts against. Where only replies with a body name their model, a
// refusal is known by the sizes that it states.
func (k *Key) modelOf(c *call.Call) string {
	if k.models == nil {
		return ""
	}
	if model := call.ModelOf(c); model != "" {
		if slices.Contains(*k.models, model) {
			return model
		}
		return snapshot.Overflow
	}
	for _, model := range *k.models {
		differs := func(stated call.Reading) bool {
			l := k.statedLimit(&stated.Limit, model)
			return l == nil || l.Size() != stated.Capacity
		}
		if len(c.Limits) > 0 && !slices.ContainsFunc(c.Limits, differs) {
			return model
		}
	}
	return ""
}

// meetModel gives a model that is new to the key its own copy of the limits on tokens and requests, as overridden.
func (k *Key) meetModel(model string, overrides []call.Override) {
	if k.models == nil {
		k.endCalm()
		k.models = new([]string)
	}
	if len(*k.models) >= maxModels && !slices.Contains(*k.models, model) {
		model = snapshot.Overflow
	}
	if model == "" || slices.Contains(*k.models, model) {
		return
	}
	*k.models = append(*k.models, model)
	var own call.Provider
	for _, l := range k.Limits {
		if l.Model() == "" && l.Learned == nil && (l.Unit == call.InTokens || l.Name == "requests" && (l.countable || l.bucket)) {
			l.spends().perModel = true
			if l.countable {
				own.Limits = append(own.Limits, l.Limit)
			}
		}
	}
	ofModel := slices.DeleteFunc(slices.Clone(overrides), func(o call.Override) bool { return o.Match == "" || !call.Matches(o.Match, model) })
	for _, def := range call.LimitsOf(call.KeyID{Name: model}, &own, ofModel) {
		k.addLimit(def, model, true)
	}
}

func (k *Key) addLimit(def call.Limit, model string, countable bool) *Limit {
	l := k.newLimit(k.Provider.definition(def, countable))
	if model != "" || k.models != nil && !countable && modelFor(&def, "any") != "" {
		s := l.spends()
		s.model, s.perModel = model, true
	}
	k.Limits = append(k.Limits, l)
	return l
}
