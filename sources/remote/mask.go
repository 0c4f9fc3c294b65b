package remote

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/prometheus/common/config"

	"ratetop/model/human"
)

const hidden = "***"

// nameOf drops a URL's credentials. A hash stands for its query, which may hold one, and may be all that tells it
// from another URL.
func nameOf(u *url.URL) string {
	name := u.Scheme + "://" + u.Host + hideTokens(u.EscapedPath())
	if u.RawQuery != "" {
		name += fmt.Sprintf("?%.4x", sha256.Sum256([]byte(u.RawQuery)))
	}
	return human.Clean(name)
}

var (
	longWord = regexp.MustCompile(`[A-Za-z0-9_+=%-]{20,}`)
	// A server may echo a header whose value came from a file.
	authorization = regexp.MustCompile(`(?i)\b(bearer|basic) [\w.~+/=-]{8,}`)
	// Servers quote label sets and queries in their errors, and the YAML parser quotes values.
	quoted = regexp.MustCompile(`\{.*\}|"(?:[^"\\]|\\.)*"|` + "`[^`]*`")
)

func hideTokens(text string) string {
	return longWord.ReplaceAllStringFunc(text, func(word string) string {
		if strings.ContainsFunc(word, unicode.IsDigit) && strings.ContainsFunc(word, unicode.IsLetter) {
			return hidden
		}
		return word
	})
}

// A masker makes other programs' messages safe to show.
type masker struct{ secrets []string }

func (m *masker) hide(secret string) {
	if len(secret) >= 4 { // a shorter one would blot out ordinary words
		m.secrets = append(m.secrets, secret, url.QueryEscape(secret))
	}
}

func (m *masker) hideURL(u *url.URL) {
	password, _ := u.User.Password()
	m.hide(password)
	m.hide(u.User.Username())
	for _, values := range u.Query() {
		for _, v := range values {
			m.hide(v)
		}
	}
}

func (m *masker) hideSettings(c *config.HTTPClientConfig) {
	m.hide(string(c.BearerToken))
	if c.Authorization != nil {
		m.hide(string(c.Authorization.Credentials))
	}
	if c.BasicAuth != nil {
		m.hide(string(c.BasicAuth.Password))
	}
	if c.OAuth2 != nil {
		m.hide(string(c.OAuth2.ClientSecret))
	}
	if c.HTTPHeaders != nil {
		for _, h := range c.HTTPHeaders.Headers {
			for _, secret := range h.Secrets {
				m.hide(string(secret))
			}
			for _, value := range h.Values {
				m.hide(value)
			}
		}
	}
}

const maxMessage = 300

func (m *masker) mask(text string) string {
	for _, secret := range m.secrets {
		text = strings.ReplaceAll(text, secret, hidden)
	}
	text = authorization.ReplaceAllString(text, "$1 "+hidden)
	text = hideTokens(quoted.ReplaceAllString(strings.Join(strings.Fields(text), " "), "…"))
	if len(text) > maxMessage {
		text = strings.ToValidUTF8(text[:maxMessage], "") + "…"
	}
	return human.Clean(text)
}
