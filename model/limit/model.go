package limit

import (
	"slices"
	"strings"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// maxModels caps the models of one key that have limits of their own. The others share those of Overflow.
const maxModels = 16

// ID tells a key's limit from its namesakes of other models. For a limit of no model, it is the name.
func ID(name, model string) string {
	if model == "" {
		return name
	}
	return name + "\x00" + model
}

// SplitID undoes ID.
func SplitID(id string) (name, model string) {
	name, model, _ = strings.Cut(id, "\x00")
	return name, model
}

// ID tells the limit from all others of its key.
func (l *Limit) ID() string { return ID(l.Name, l.Model()) }

// Model is the model whose calls the limit counts, or empty.
func (l *Limit) Model() string { return l.spends().model }

// Governs says whether the limit counts the calls to a model, or to none that is known.
func (l *Limit) Governs(model string) bool {
	return l.spending == nil || !l.spending.perModel || l.spending.model == model
}

// standsForModels says that every model has a copy of the limit, and that no call has named none.
func (l *Limit) standsForModels() bool {
	s := l.spends()
	return s.perModel && s.model == "" && s.costed+s.uncosted == 0 && l.peak < 0
}

// Limit returns the key's limit of that ID, or nil.
func (s *Set) Limit(id string) *Limit { return s.limitOf(SplitID(id)) }

func (s *Set) limitOf(name, model string) *Limit {
	for _, l := range s.Limits {
		if l.Name == name && l.Model() == model {
			return l
		}
	}
	return nil
}

// statedLimit returns the limit that a reply on a model's call states, or nil.
func (s *Set) statedLimit(stated *call.Limit, model string) *Limit {
	return s.limitOf(stated.Name, modelFor(stated, model))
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
func (s *Set) modelOf(c *call.Call) string {
	if !s.costed {
		return ""
	}
	if model := call.ModelOf(c); model != "" {
		if slices.Contains(s.models, model) {
			return model
		}
		return snapshot.Overflow
	}
	for _, model := range s.models {
		differs := func(stated call.Reading) bool {
			l := s.statedLimit(&stated.Limit, model)
			return l == nil || l.Size() != stated.Capacity
		}
		if len(c.Limits) > 0 && !slices.ContainsFunc(c.Limits, differs) {
			return model
		}
	}
	return ""
}

// meetModel gives a model that is new to the key its own copy of the limits on tokens and requests, as overridden.
func (s *Set) meetModel(model string) {
	s.costed = true
	if len(s.models) >= maxModels && !slices.Contains(s.models, model) {
		model = snapshot.Overflow
	}
	if model == "" || slices.Contains(s.models, model) {
		return
	}
	s.models = append(s.models, model)
	var own call.Provider
	for _, l := range s.Limits {
		if l.Model() == "" && l.Learned == nil && (l.Unit == call.InTokens || l.Name == "requests" && (l.countable || l.bucket)) {
			l.spendsToChange().perModel = true
			if l.countable {
				own.Limits = append(own.Limits, l.Limit)
			}
		}
	}
	ofModel := slices.DeleteFunc(slices.Clone(s.settings.Overrides), func(o call.Override) bool { return o.Match == "" || !call.Matches(o.Match, model) })
	for _, def := range call.LimitsOf(call.KeyID{Name: model}, &own, ofModel) {
		s.addLimit(def, model, true)
	}
}

func (s *Set) addLimit(def call.Limit, model string, countable bool) *Limit {
	l := newLimit(s.settings.definition(def, countable), s.covered)
	l.pool = s.poolFor(l.definition)
	if model != "" || s.costed && !countable && modelFor(&def, "any") != "" {
		spent := l.spendsToChange()
		spent.model, spent.perModel = model, true
	}
	s.Limits = append(s.Limits, l)
	return l
}
