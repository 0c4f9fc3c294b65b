package names

import (
	"regexp"
	"strings"

	"ratetop/parse/secret"
)

// Models names LLMs, and remembers the latest names. One goroutine uses it.
type Models struct{ known map[string]string }

const maxModels, maxModelName = 256, 200

// snapshot matches what sets one release of a model apart from its alias: a date, a revision or "latest".
var snapshot = regexp.MustCompile(`(?:[-@](?:20\d\d-?\d\d-?\d\d|latest)|-[012]\d{3})$|^(gemini-.*)-00\d$|^(claude-.*-\d)-0$|^(text-embedding-ada-002)-v2$`)

// Name gives a model's alias and its dated releases one name. It is empty for what may be a credential.
func (m *Models) Name(logged string) string {
	if logged == "" || len(logged) > maxModelName {
		return ""
	}
	name, ok := m.known[logged]
	if ok {
		return name
	}
	logged = strings.Clone(logged)
	name = snapshot.ReplaceAllString(strings.TrimPrefix(strings.TrimSpace(logged), "models/"), "$1$2$3")
	if secret.Prefixed(logged) || secret.Masked(name) || secret.Redact(name) != name || hasToken(name) {
		name = ""
	}
	name = Tidy(name)
	if m.known == nil || len(m.known) == maxModels {
		m.known = map[string]string{}
	}
	m.known[logged] = name
	return name
}

// hasToken looks at each word of a name, since a model's whole name is as long and as mixed as a credential.
func hasToken(name string) bool {
	for word := range strings.FieldsFuncSeq(name, func(c rune) bool { return strings.ContainsRune("-_.:/@ ", c) }) {
		if secret.Likely(word) {
			return true
		}
	}
	return uuidName.MatchString(name)
}

var uuidName = regexp.MustCompile(`^[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
