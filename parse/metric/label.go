package metric

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"

	"ratetop/parse/names"
)

type label struct{ name, value string }

func valueOf(labels []label, name string) string {
	for _, l := range labels {
		if l.name == name {
			return l.value
		}
	}
	return ""
}

// A slot is what a label can tell.
type slot uint8

const (
	statusSlot slot = iota
	grpcSlot        // a gRPC status, by name or number
	keySlot
	credentialSlot
	userSlot
	hostSlot
	placeSlot // a route or back end, which stands in for a key
	jobSlot
	envSlot
	methodSlot
	pathSlot
	limitSlot
	boundSlot
	slots
)

// labelNames lists the labels for each slot, best first.
type labelNames [slots]string

var usualNames = labelNames{
	statusSlot: "status_code http_status_code http_response_status_code response_code response_status_code " +
		"http_status http_code code status response_status exception_status error_code " +
		"status_class code_class result outcome",
	grpcSlot: "grpc_response_status rpc_status_code rpc_response_status_code rpc_grpc_status_code grpc_code grpc_status grpc_status_code",
	keySlot: "key key_alias api_key_alias key_name key_id api_key api_key_id api_key_name token_name token_alias " +
		"tenant tenant_id mall_id mall shop shop_id store store_id client_id consumer account account_id " +
		"customer customer_id installation_id org organization client",
	credentialSlot: "token access_token api_token authorization credential",
	userSlot:       "user username user_id",
	hostSlot:       "host server_address net_peer_name client_name api_base api_host target_host authority domain",
	placeSlot:      "upstream provider api vendor",
	jobSlot:        "job_name exported_job caller worker job exported_service service service_name app application",
	envSlot:        "env environment",
	methodSlot:     "method http_request_method http_method request_method verb",
	pathSlot:       "exported_endpoint http_route url_template route uri path endpoint handler url operation rpc_method",
	limitSlot:      "limit limit_name limit_type resource quota policy bucket window",
	boundSlot:      "le",
}

var usualLabels = newLabelTable(labelNames{}, false)

// A labelTable finds a label's slot, however its name is spelled.
type labelTable struct {
	roles map[string]role
	usual bool // only the usual labels hold a status
}

type role struct {
	slot slot
	rank int
}

// newLabelTable lets own replace the usual names of a slot. With only, no other slot is read.
func newLabelTable(own labelNames, only bool) *labelTable {
	t := &labelTable{roles: map[string]role{}, usual: own[statusSlot] == ""}
	add := func(s slot, list string) {
		for i, name := range strings.Fields(list) {
			t.roles[name], t.roles[squash(name)] = role{s, i}, role{s, i}
		}
	}
	for s := range slots {
		wanted := !only || s == statusSlot || s == methodSlot || s == boundSlot
		if s == grpcSlot {
			wanted = t.usual
		}
		if wanted && own[s] == "" {
			add(s, usualNames[s])
		}
	}
	for s := range slots {
		add(s, own[s])
	}
	return t
}

// squash makes status_code, statusCode and status.code one name.
func squash(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(name, "_", ""), ".", ""))
}

func (t *labelTable) role(name string) (role, bool) {
	if r, ok := t.roles[name]; ok {
		return r, true
	}
	r, ok := t.roles[squash(name)]
	return r, ok
}

// facts is the best value for each slot.
type facts [slots]string

func (t *labelTable) read(labels []label, queried bool) (f facts) {
	var best [slots]int
	for _, l := range labels {
		r, ok := t.role(l.name)
		if !ok || l.value == "" || l.value == "None" && r.slot != statusSlot { // Python's word for no value
			continue
		}
		score := 1000 - r.rank
		switch {
		case r.slot == statusSlot:
			score += 100 * int(parseOutcome(l.value).precision)
		case r.slot == pathSlot && strings.Contains(l.value, "/"):
			score += 100
		case queried && l.name == "job":
			score = 1 // the server's name for the target says less than any label of the series
		}
		if score > best[r.slot] {
			f[r.slot], best[r.slot] = l.value, score
		}
	}
	return f
}

// Who is what a series says about its caller, as it stands on the page.
type Who struct {
	names.Who
	Provider string // a guess at a profile's name
}

func (f *facts) who(s *meaning, source string) Who {
	w := Who{Who: names.Who{Key: cmp.Or(s.key, f[keySlot]), Credential: f[credentialSlot], User: f[userSlot], Env: f[envSlot]}}
	w.Host, w.Job, w.FallbackJob = f[hostSlot], f[jobSlot], source
	w.FallbackKey = cmp.Or(f[placeSlot], s.owner, source)
	w.Provider, _, _ = strings.Cut(s.owner, "_")
	for _, address := range [...]string{f[pathSlot], w.Host} {
		if strings.Contains(address, "://") {
			if u, err := url.Parse(address); err == nil {
				w.Host = u.Host
			}
		}
	}
	if w.Host == "none" || w.Host == "_" || w.Host == "unknown" || strings.Contains(w.Host, "://") {
		w.Host = ""
	}
	if w.Key == w.Host {
		w.Key = ""
	}
	if strings.ContainsAny(w.Key, ".:") {
		if _, err := netip.ParseAddr(w.Key); err == nil {
			w.Client, w.Key = w.Key, ""
		}
	}
	return w
}

// request returns the method and the path, which may share a label.
func (f *facts) request() (method, path string) {
	method, path = f[methodSlot], f[pathSlot]
	if first, rest, ok := strings.Cut(path, " "); ok && strings.HasPrefix(rest, "/") {
		return first, rest
	}
	if strings.Contains(path, "://") {
		u, err := url.Parse(path)
		if err != nil {
			return method, ""
		}
		return method, u.Path
	}
	return method, path
}

// countsScrapes says whether a path is an exporter's own.
func countsScrapes(path string) bool {
	return path == "/metrics" || path == "metrics" || path == "/metrics/" || path == "/actuator/prometheus"
}
