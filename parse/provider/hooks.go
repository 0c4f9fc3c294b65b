package provider

import (
	"slices"
)

// MarkersForHooks lists the texts and the codes of the built-in markers, which the hooks of `ratetop run` look for in
// an error. A text in lower case matches in any case. The hooks only name what they found: whether it holds
// for the status and the provider is judged here.
func MarkersForHooks() (texts, codes []string) {
	markers := slices.Clone(anyProvider)
	for _, p := range builtIn {
		markers = append(markers, p.Markers...)
	}
	for _, m := range markers {
		texts = append(texts, m.Text)
		codes = append(codes, m.Code)
	}
	texts = append(texts, primaryRefusals...)
	for _, f := range figureless {
		texts = append(texts, f.text)
	}
	return sortedSet(texts), sortedSet(codes)
}

func sortedSet(list []string) []string {
	slices.Sort(list)
	return slices.DeleteFunc(slices.Compact(list), func(s string) bool { return s == "" })
}

// ReadMatched gives a reply the names of the refusals that a hook found in its errors, in place of its body.
func (r *Reply) ReadMatched(names string, ofGraphQL bool) {
	r.Text = names
	if ofGraphQL {
		r.GraphQL = refusalNamed(names)
	}
}
