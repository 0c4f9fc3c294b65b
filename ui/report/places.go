package report

import (
	"slices"
	"strconv"
	"strings"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// places says where calls were logged, naming each source once: "app.log:40,41, cron.log:7".
func (r Report) places(calls []call.Call) string {
	var sources, places []string
	for i := range calls {
		c, line := &calls[i], strconv.FormatInt(calls[i].Line, 10)
		if known := slices.Index(sources, c.Source); known >= 0 {
			places[known] += "," + line
			continue
		}
		sources = append(sources, c.Source)
		places = append(places, r.shortSource(c.Source)+":"+line)
	}
	return strings.Join(places, ", ")
}

// shortSource is the shortest end of a source's path that no other source has.
func (r Report) shortSource(name string) string {
	if strings.Contains(name, "://") {
		return name
	}
	for i := strings.LastIndexByte(name, '/'); i > 0; i = strings.LastIndexByte(name[:i], '/') {
		end := name[i+1:]
		alike := func(s snapshot.Source) bool { return s.Name != name && strings.HasSuffix("/"+s.Name, "/"+end) }
		if !slices.ContainsFunc(r.Sources, alike) {
			return end
		}
	}
	return name
}
