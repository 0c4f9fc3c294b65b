package metric

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
)

// A Mapping is a [[metric]] entry of the config, which says how to read a family.
type Mapping struct {
	Name string `toml:"name"` // or a glob; a suffix such as _total or _bucket may be left out
	// Kind is calls (the default), duration, waits or ignore; or, of a limit's gauges, used, remaining, capacity,
	// percent, reset or window.
	Kind  string            `toml:"kind"`
	Match map[string]string `toml:"match"` // by label, a regular expression for its whole value

	// Each replaces the usual labels for its purpose.
	StatusLabel   string `toml:"status_label"`
	KeyLabel      string `toml:"key_label"`
	HostLabel     string `toml:"host_label"`
	JobLabel      string `toml:"job_label"`
	MethodLabel   string `toml:"method_label"`
	EndpointLabel string `toml:"endpoint_label"`

	// What no label says.
	Status   int     `toml:"status"`
	Key      string  `toml:"key"`
	Limit    string  `toml:"limit"` // gauges with one Limit make one reading
	Capacity float64 `toml:"capacity"`
	Window   string  `toml:"window"` // such as "10m"
}

func (m Mapping) kind() (kind, bool) {
	i := slices.Index(kindNames[:], cmp.Or(m.Kind, "calls"))
	return kind(max(i, 0)), i >= 0 && kind(i) != endpoints
}

// Validate says what is wrong with the mapping. It quotes no label value.
func (m Mapping) Validate() error {
	if m.Name == "" {
		return errors.New("a metric needs a name")
	}
	if err := m.check(); err != nil {
		return fmt.Errorf("metric %s: %w", m.Name, err)
	}
	return nil
}

func (m Mapping) check() error {
	k, known := m.kind()
	_, badName := path.Match(m.Name, "")
	span, badWindow := time.ParseDuration(cmp.Or(m.Window, "1s"))
	switch {
	case badName != nil:
		return errors.New("the name is not a valid glob")
	case !known:
		return fmt.Errorf("the kind %q is none of calls, %s", m.Kind, strings.Join(kindNames[duration:], ", "))
	case m.Status != 0 && (m.Status < 100 || m.Status > 599):
		return fmt.Errorf("%d is not an HTTP status", m.Status)
	case k != calls && (m.Status != 0 || m.StatusLabel != ""):
		return errors.New("only the kind calls has a status")
	case m.Status != 0 && m.StatusLabel != "":
		return errors.New("give status or status_label, not both")
	case !k.gauge() && (m.Limit != "" || m.Capacity != 0 || m.Window != ""):
		return errors.New("only a gauge has a limit, a capacity or a window")
	case !(m.Capacity >= 0 && m.Capacity <= maxValue):
		return errors.New("the capacity is not a positive number")
	case badWindow != nil || span <= 0:
		return fmt.Errorf("the window %q is not a duration such as 10m", m.Window)
	}
	for name, pattern := range m.Match {
		if _, err := regexp.Compile("^(?:" + pattern + ")$"); err != nil {
			return fmt.Errorf("match.%s is not a regular expression", name)
		}
	}
	return nil
}

// covers lets the name go without the suffix that the page adds.
func (m Mapping) covers(name string) bool {
	k, _ := m.kind()
	suffixes := []string{""}
	switch k {
	case calls:
		suffixes = []string{"", "_total", "_count"}
		if w := wordsOf(name); len(w) > 0 && notCounts[w[len(w)-1]] && name != m.Name {
			return false
		}
	case duration:
		suffixes = []string{"", "_total", "_sum"}
	case waits:
		suffixes = []string{"", "_bucket"}
	case ignored:
		suffixes = []string{"", "_total", "_count", "_sum", "_bucket"}
	default:
	}
	return slices.ContainsFunc(suffixes, func(suffix string) bool {
		ok, _ := path.Match(strings.ReplaceAll(m.Name, ".", "_")+suffix, name)
		return ok
	})
}

func (m Mapping) meaning(name string) *meaning {
	k, _ := m.kind()
	s := wordsOf(name).meaning(k)
	s.origin, s.rank, s.key = "the config", rankMapped, m.Key
	s.labels = newLabelTable(labelNames{
		statusSlot: m.StatusLabel, keySlot: m.KeyLabel, hostSlot: m.HostLabel,
		jobSlot: m.JobLabel, methodSlot: m.MethodLabel, pathSlot: m.EndpointLabel,
	}, false)
	for name, pattern := range m.Match {
		s.match = append(s.match, matcher{label: name, value: whole(pattern)})
	}
	if m.Status != 0 {
		s.outcome = outcomeOf(call.Status(m.Status))
	}
	if k.gauge() {
		// Mapped gauges pair up by their limit, whatever their names.
		s.subject, s.owner, s.limit, s.capacity = "", "", cmp.Or(m.Limit, "requests"), m.Capacity
		s.window, _ = time.ParseDuration(m.Window)
		s.genericLimit = m.Limit == ""
		if k == percent && strings.HasSuffix(name, "_ratio") {
			s.scale = 100
		}
	}
	return s
}
