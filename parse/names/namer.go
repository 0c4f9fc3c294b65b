// Package names decides whom a call counts against, who made it, and what its endpoint is called.
package names

import (
	"cmp"
	"net"
	"regexp"
	"slices"
	"strings"
	"unique"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/parse/provider"
	"ratetop/parse/secret"
)

// A Namer applies the user's choices. It is safe for concurrent use, and its results hold no credential.
type Namer struct {
	Providers *provider.Set
	Profile   *provider.Profile // for calls whose provider nothing else tells
	KeyBy     string            // "", "host", "ip", "credential", or a field whose value comes as Who.Chosen
	KeyNames  map[string]string // by key or fingerprint
	Patterns  []Pattern
}

// Who is all that a line or a series says about a caller, as it was written.
type Who struct {
	Chosen, Key, Credential, User, Client, FallbackKey string
	Host, Path                                         string
	ForcedJob, Job, Container, Agent, Logger           string
	FallbackJob                                        string
	Env                                                string
	Profile                                            *provider.Profile // as its headers imply
}

// An Identity is a caller, with what naming it found out.
type Identity struct {
	Caller  unique.Handle[call.Caller]
	Profile *provider.Profile
	Leaked  bool // a raw credential was among the values
}

// Identify names a caller and finds its provider.
func (n *Namer) Identify(w *Who) Identity {
	c := call.Caller{Host: Host(w.Host), Env: Tidy(w.Env)}
	if c.Host == "" && n.Providers.KeyIn(Host(w.Key)) != "" { // shop=moonshop.myshopify.com
		c.Host = Host(w.Key)
	}
	token := secret.Token(w.Credential)
	id := Identity{Leaked: token != "" && !secret.IsFingerprint(token) || secret.Prefixed(secret.Token(w.Key)) || secret.Prefixed(w.User) || IsLogin(w.Key)}
	basic := len(w.Credential) > 6 && strings.EqualFold(w.Credential[:6], "basic ")
	id.Profile = cmp.Or(n.Providers.For(c.Host, w.Path, basic), w.Profile, n.Profile)
	if id.Profile != nil {
		c.Provider = &id.Profile.Provider
	}
	c.Key, c.Kind = n.key(w, token, c.Host)
	c.Key = n.ShownKey(c.Key, c.Host)
	if c.Kind != call.ByAddress && w.Client != "" {
		c.Address = address(w.Client)
	}
	c.Job = Tidy(cmp.Or(w.ForcedJob, w.Job, withoutReplica(w.Container), product(w.Agent), loggerJob(w.Logger)))
	if c.Job == "" {
		c.Job, c.JobGuessed = Tidy(w.FallbackJob), true
	}
	id.Caller = unique.Make(c)
	return id
}

// ShownKey returns the name under which a key is counted and shown. Where a host names its key, that name and the
// host itself are one key, and KeyNames may rename it by either.
func (n *Namer) ShownKey(key, host string) string {
	inHost := n.Providers.KeyIn(host)
	if n.KeyBy == "host" || inHost == "" || !strings.EqualFold(key, host) && !strings.EqualFold(key, inHost) {
		return cmp.Or(n.KeyNames[key], key)
	}
	return cmp.Or(n.KeyNames[inHost], n.KeyNames[host], n.KeyNames[key], inHost)
}

// SavedKey is ShownKey for a saved event, which keeps the name that it was saved with unless KeyNames gives another.
func (n *Namer) SavedKey(key, host string) string {
	if shown := n.ShownKey(key, host); shown != n.Providers.KeyIn(host) {
		return shown
	}
	return key
}

func (n *Namer) key(w *Who, token, host string) (string, call.KeyKind) {
	byToken := n.KeyBy == "credential" && token != ""
	switch {
	case n.KeyBy == "host" && host != "":
		return host, call.ByHost
	case n.KeyBy == "ip" && w.Client != "":
		return address(w.Client), call.ByAddress
	case !byToken && !secret.Masked(w.Chosen):
		return alias(w.Chosen, call.ByName)
	case !byToken && !secret.Masked(w.Key):
		return alias(w.Key, call.ByName)
	case token != "":
		return secret.Fingerprint(token), call.ByCredential
	case !secret.Masked(w.User):
		return alias(w.User, call.ByUser)
	case w.Client != "":
		return address(w.Client), call.ByAddress
	}
	return cmp.Or(host, Tidy(w.FallbackKey), call.UnknownKey), call.ByHost
}

func alias(name string, kind call.KeyKind) (string, call.KeyKind) {
	if IsLogin(name) {
		return secret.Fingerprint(name), call.ByCredential
	}
	if secret.Likely(name) {
		return secret.Fingerprint(cmp.Or(secret.Token(name), name)), call.ByCredential
	}
	return Tidy(name), kind
}

// keyKinds are words that stand before a key's name, as in tenant:acme, and are nobody's user name.
var keyKinds = []string{"tenant", "org", "team", "project", "account", "customer", "shop", "mall", "store", "ip", "host", "plan", "tier"}

// IsLogin reports whether a key has the form user:password. A number after the colon is an id or a port.
func IsLogin(key string) bool {
	user, password, _ := strings.Cut(key, ":")
	return user != "" && strings.Trim(password, "0123456789.") != "" && !strings.Contains(password, ":") &&
		!strings.HasPrefix(password, "//") && !strings.ContainsAny(key, " ") && !slices.Contains(keyKinds, strings.ToLower(user))
}

func address(client string) string {
	client, _, _ = strings.Cut(client, ",")
	return Tidy(WithoutPort(client))
}

// WithoutPort cuts the port off an address.
func WithoutPort(addr string) string {
	if strings.IndexByte(addr, ':') >= 0 {
		if host, _, err := net.SplitHostPort(addr); err == nil {
			return host
		}
	}
	return addr
}

// Host puts a host in lower case and drops a default port.
func Host(host string) string {
	host = host[strings.LastIndexByte(host, '@')+1:]
	return strings.ToLower(Tidy(strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")))
}

// maxName caps a name's bytes.
const maxName = 200

// Tidy makes a name safe to show.
func Tidy(s string) string {
	if isWord(s) && !secret.Prefixed(s) {
		return s
	}
	if secret.Prefixed(s) || strings.ContainsAny(s, "=:/ \"'%\\>") && !isHostPort(s) && !isPlainPath(s) {
		s = secret.Redact(s[:min(len(s), 4*maxName)])
	}
	return strings.TrimSpace(human.Clean(s[:min(len(s), maxName)]))
}

// isWord says whether a name is short and has only letters, digits, points and dashes, as most have.
func isWord(s string) bool {
	for _, b := range []byte(s) {
		if byteKinds[b]&(digit|lower|upper) == 0 && b != '.' && b != '-' && b != '_' {
			return false
		}
	}
	return len(s) <= maxName
}

func isHostPort(s string) bool {
	host, port, _ := strings.Cut(s, ":")
	return port != "" && len(port) <= 5 && strings.Trim(port, "0123456789") == "" && !strings.ContainsAny(host, "=/ ")
}

// replica matches what Kubernetes, compose and swarm add to a name: a hash and a random tail, or an ordinal.
var replica = regexp.MustCompile(`(?:-(?:[bcdfghjklmnpqrstvwxz2-9]{8,10}|[0-9a-f]{8,10}))?-[bcdfghjklmnpqrstvwxz2-9]{5}$|[-_.]\d+(?:\.[a-z0-9]{25})?$`)

func withoutReplica(container string) string {
	if container == "" {
		return ""
	}
	return replica.ReplaceAllString(strings.TrimPrefix(container, "/"), "")
}

func product(agent string) string {
	if i := strings.IndexAny(agent, "/ (+"); i >= 0 {
		return agent[:i]
	}
	return agent
}

// loggerJob takes a logger's name for a job's, unless it is a module's, a class's or a library's.
func loggerJob(logger string) string {
	switch logger {
	case "root", "main", "__main__", "app", "http", "access", "default",
		"httpx", "httpcore", "urllib3", "requests", "backoff", "tenacity", "openai", "anthropic":
		return ""
	}
	if strings.ContainsAny(logger, ".:/") || logger != strings.ToLower(logger) {
		return ""
	}
	return logger
}

// copyMark is what people, browsers and file managers add to the name of a copy: app.log.bak, app (1).log, app copy 2.log.
const copyMark = `[-_.](?:bak|orig)\d*|\.(?:backup|copy|save)\d*| ?\(\d+\)|(?: -)? (?:copy|복사본)(?: \d+)?| \(copy\)|~`

var copyName = regexp.MustCompile(`(?i)(?:` + copyMark + `)(?:\.|$)`)

// NamedAsCopy reports whether a file's name marks it as a copy of another.
func NamedAsCopy(name string) bool { return copyName.MatchString(name) }

var rotation = regexp.MustCompile(`(?i)(?:\.(?:gz|zst|zstd|log|jsonl|ndjson|json|txt|out|csv|tsv|har|prom|old|\d+)|` + copyMark + `|[-_.]\d{4}-?\d\d-?\d\d(?:[-_T]?\d[\d.-]*)?)$`)

// OfFile returns a file's name without its extensions, rotation suffixes and marks of a copy.
func OfFile(name string) string {
	for {
		shorter := rotation.ReplaceAllString(name, "")
		if shorter == name || shorter == "" {
			return name
		}
		name = shorter
	}
}

// isPlainPath says whether an endpoint is only short words, which no pattern of secret.Redact can match.
func isPlainPath(s string) bool {
	_, path, _ := strings.Cut(s, "/")
	if method := s[:len(s)-len(path)]; len(method) > len("OPTIONS /") || strings.ContainsAny(path, "=: \"'%") || strings.Contains(path, "services/T") {
		return false
	}
	for segment := range strings.SplitSeq(path, "/") {
		if len(segment) >= 16 {
			return false
		}
	}
	return path != ""
}
