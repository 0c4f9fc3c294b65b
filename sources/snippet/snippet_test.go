package snippet

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"ratetop/parse/provider"
)

func TestEveryLimitHeaderThatRatetopReadsIsKept(t *testing.T) {
	r := newRules()
	kept, secret := regexp.MustCompile(r.KeptHeader), regexp.MustCompile(r.SecretHeader)
	squash := strings.NewReplacer("-", "").Replace
	for _, name := range provider.HeaderNames() {
		if !kept.MatchString(name) || secret.MatchString(name) {
			t.Errorf("%s is left out", name)
		}
	}
	for _, name := range slices.Concat(r.NginxHeaders...) {
		if provider.KindOf(squash(name)) == nil {
			t.Errorf("nginx logs %s, which ratetop does not read", name)
		}
	}
}
