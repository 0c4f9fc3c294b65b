// Package snippet holds the loggers that `ratetop snippet` prints, for programs that no hook can enter.
package snippet

import (
	"embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"ratetop/parse/secret"
)

// Each logger is a template, so that all of them take the same headers and find the same credentials.
//
//go:embed loggers
var loggers embed.FS

// Names lists the snippets.
func Names() []string {
	return []string{"curl", "guzzle", "spring", "okhttp", "go", "faraday", "nginx"}
}

// Text returns the source code of a snippet.
func Text(name string) (string, error) {
	if !slices.Contains(Names(), name) {
		return "", fmt.Errorf("unknown snippet %q; the snippets are %s", name, strings.Join(Names(), ", "))
	}
	functions := template.FuncMap{"quote": strconv.Quote, "join": strings.Join, "replace": strings.ReplaceAll}
	templates, err := template.New("").Funcs(functions).ParseFS(loggers, "loggers/*")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = templates.ExecuteTemplate(&text, name+".tmpl", newRules())
	return text.String(), err
}

// rules are what the templates share. The regular expressions read alike in Go, Java, PCRE and Ruby, and those for
// names in awk too. Names are in lower case.
type rules struct {
	CredentialHeaders   []string
	CredentialParameter string // the name of a query parameter that is a credential
	DoubtfulParameter   string // the name of one that is a credential if its value is long and has a digit
	SecretParameter     string // a part of the name of one that may be a secret
	SignedKey           string // its group is the part of a signed header that stays the same
	PathToken           string // one of its groups is a credential in a path
	PlainSegment        string // a segment of a path that may be written: short, a number, or words
	KeptHeader          string
	SecretHeader        string     // is left out, though it matches KeptHeader
	NginxHeaders        [][]string // nginx can log a header only by its name; each row is a line of the format
}

func newRules() rules {
	patterns := secret.HookPatterns()
	alternatives := func(name string) string {
		return strings.TrimSuffix(strings.TrimPrefix(patterns[name], "^(?:"), ")$")
	}
	return rules{
		CredentialHeaders:   secret.CredentialHeaders(),
		CredentialParameter: alternatives("credential_parameter"),
		DoubtfulParameter:   alternatives("doubtful_parameter"),
		SecretParameter:     `key|token|secret|pass|pw|auth|sig|code|sess|sid|cred|jwt|otp|pin|appid|access|ticket|hmac`,
		SignedKey:           patterns["signed_key"],
		PathToken:           patterns["path_token"],
		PlainSegment:        `[^/?=;:]{0,15}|[0-9-]+(?:[.][a-z]+)?|[a-z]{2,15}(?:[A-Z_.:-][a-z]{2,15}){1,5}`,
		KeptHeader:          `limit|retry|quota|usage|remain|request-?id$|trace-?id$|^date$`,
		SecretHeader:        `(key|token|secret|cookie)$`,
		NginxHeaders: [][]string{
			{"retry-after", "x-api-call-limit"},
			{"ratelimit", "ratelimit-policy"},
			{"ratelimit-limit", "ratelimit-remaining", "ratelimit-reset"},
			{"x-ratelimit-limit", "x-ratelimit-remaining", "x-ratelimit-reset"},
			{"x-cafe24-call-usage", "x-cafe24-call-remain"},
			{"x-cafe24-time-usage", "x-cafe24-time-remain"},
			{"x-shopify-shop-api-call-limit"},
		},
	}
}

// AwkSignedKey is SignedKey as it stands between awk's slashes.
func (r rules) AwkSignedKey() string {
	return strings.NewReplacer("(?:", "(", "/", `\/`).Replace(r.SignedKey)
}

// The expressions below look ahead or behind, which Java, PCRE and Ruby can, and Go and awk cannot.

// InURL has a credential of a path or a query in one of its groups.
func (r rules) InURL() string {
	return fmt.Sprintf(`[?&](?i:%s)=([^&]{6,})|[?&](?i:%s)=(?=[^&]*[0-9])([^&]{20,})|%s`, r.CredentialParameter, r.DoubtfulParameter, r.PathToken)
}

// OpaqueSegment matches a segment that may be a secret, with its slash. The name of a model is none.
func (r rules) OpaqueSegment() string {
	return `(?<!/models)(?<!/deployments)/(?!(?:` + r.PlainSegment + `)(?:/|$))[^/]+`
}

// SafeHeader matches the name of a header that is written.
func (r rules) SafeHeader() string { return `^(?!.*` + r.SecretHeader + `).*(?:` + r.KeptHeader + `)` }
