package report

import (
	"slices"

	"ratetop/model/snapshot"
)

// credentials says which keys stand for several credentials.
func (p *page) credentials(r Report, keys []*snapshot.Key) {
	joined, more := first(r.Lang, slices.DeleteFunc(slices.Clone(keys), func(k *snapshot.Key) bool { return k.Credentials == nil }), 3)
	for _, k := range joined {
		p.text("  ", r.Key(k.KeyID)+" "+r.Credentials(k)+".")
	}
	if more != "" {
		p.text("  ", r.Say("(%s like that)", more))
	}
}
