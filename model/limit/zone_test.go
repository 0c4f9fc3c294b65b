package limit_test

import (
	"fmt"
	"testing"

	"ratetop/model/call"
)

// zoneLimit is a gateway's zone that drains one call a second.
func zoneLimit(name string, size float64) call.Limit {
	l := named(name, bucket(size, 1))
	l.Routes = &call.Routes{Covers: func(string) bool { return false }}
	return l
}

func zone(name string) call.Zone { return call.Zone{Name: name, Status: 429, Counted: true} }

// behind sends some accepted calls and then one more through zones. Zones a and b take 20 calls, and small takes 8.
func behind(accepted int, last reply, zones ...call.Zone) *key {
	last.zones = &call.Zones{List: zones}
	return keyWith(zoneLimit("a", 20), zoneLimit("b", 20), zoneLimit("small", 8)).repeat(accepted, reply{zones: last.zones}).send(last)
}

func TestWhichZoneRefusedACall(t *testing.T) {
	blamed := func(accepted int, last reply, zones ...call.Zone) string {
		last.status = 429
		return behind(accepted, last, zones...).facts.Cause
	}
	a, b, uncounted := zone("a"), zone("b"), call.Zone{Name: "b", Status: 429}
	smaller := call.Zone{Name: "b", Status: 429, Counted: true, Smaller: 1}
	delaying := call.Zone{Name: "a", Status: 429, Counted: true, Delayed: 5}
	cases[string]{
		"the first with no room":         {blamed(20, reply{}, a, smaller), "a"},
		"not one with room for the call": {blamed(19, reply{}, a, smaller), "b"},
		"or else the fullest":            {blamed(18, reply{}, a, smaller), "b"},
		"of equals, the first":           {blamed(18, reply{}, b, a), "b"},
		"three may be in flight":         {blamed(17, reply{}, a), "a"},
		"but not four":                   {blamed(16, reply{}, a), ""},
		"a quarter of a small zone":      {blamed(6, reply{}, zone("small")), "small"},
		"but no more":                    {blamed(5, reply{}, zone("small")), ""},
		"what drains in a whole second":  {blamed(16, reply{traits: call.CoarseTime}, a), "a"},
		"calls that are being delayed":   {blamed(12, reply{}, delaying), "a"},
		"and no more than those":         {blamed(11, reply{}, delaying), ""},
		"limit_req says that one did":    {blamed(1, reply{cause: "limit_req"}, a), "a"},
		"and so does limit_conn":         {blamed(1, reply{cause: "limit_conn"}, a), "a"},
		"an uncounted zone may have":     {blamed(19, reply{}, uncounted, a), ""},
		"unless a counted one is full":   {blamed(20, reply{}, uncounted, a), "a"},
		"a dry run refuses nothing":      {blamed(20, reply{}, call.Zone{Name: "a", Status: 429, Counted: true, DryRun: true}), ""},
		"a zone with another status":     {blamed(20, reply{}, call.Zone{Name: "a", Status: 503, Counted: true}), ""},
		"the upstream refused it":        {blamed(20, reply{forwarded: true}, a), ""},
		"the gateway let it through":     {blamed(20, reply{gate: new(call.Gate)}, a), ""},
	}.check(t)
}

func TestWhatZonesDidToACallThatTheyAccepted(t *testing.T) {
	did := func(accepted int, stated *call.Gate, zones ...call.Zone) (text string) {
		for l := range behind(accepted, reply{gate: stated}, zones...).Summaries {
			if l.WouldRefuse > 0 {
				text += fmt.Sprintf("%s would refuse %d;", l.Name, l.WouldRefuse)
			}
			if l.Delayed > 0 {
				text += fmt.Sprintf("%s delayed %d;", l.Name, l.Delayed)
			}
		}
		return text
	}
	dry := func(name string, smaller float64) call.Zone {
		return call.Zone{Name: name, Counted: true, DryRun: true, Smaller: smaller}
	}
	delays := func(name string) call.Zone { return call.Zone{Name: name, Counted: true, Delayed: 15} }
	dryDelays := delays("a")
	dryDelays.DryRun = true
	wouldRefuse := &call.Gate{WouldRefuse: "limit_req"}
	cases[string]{
		"a dry run with room":            {did(19, nil, dry("a", 0)), ""},
		"with none":                      {did(20, nil, dry("a", 0)), "a would refuse 1;"},
		"the first with none":            {did(20, nil, dry("a", 0), dry("b", 0)), "a would refuse 1;"},
		"the log says that it passed":    {did(20, new(call.Gate), dry("a", 0)), ""},
		"the fullest, for a module":      {did(1, wouldRefuse, dry("a", 0), dry("b", 1)), "b would refuse 1;"},
		"of equals, the first":           {did(1, wouldRefuse, dry("a", 0), dry("b", 0)), "a would refuse 1;"},
		"one with no room for the next":  {did(18, wouldRefuse, dry("a", 1), dry("b", 1.5)), "b would refuse 1;"},
		"the log names the zone":         {did(1, &call.Gate{WouldRefuse: "limit_req:a"}, dry("a", 0), dry("b", 1)), "a would refuse 1;"},
		"a zone that is enforced":        {did(20, nil, zone("a")), ""},
		"five pass at once":              {did(4, nil, delays("a")), ""},
		"the sixth waits, for the first": {did(5, nil, delays("a"), delays("b")), "a delayed 1;"},
		"unless the log says otherwise":  {did(5, new(call.Gate), delays("a")), ""},
		"or it is a dry run":             {did(5, nil, dryDelays), ""},
		"a module's zone that can delay": {did(0, &call.Gate{DelayedBy: "limit_req"}, zone("a"), delays("b")), "b delayed 1;"},
	}.check(t)
}

func TestACallCountsInItsZonesButNotInADryRunThatWouldRefuseIt(t *testing.T) {
	k := behind(9, ok(0), zone("a"), call.Zone{Name: "small", Counted: true, DryRun: true})
	g := k.gauges(1)
	cases[string]{"enforced": {shown(g[0]), "~9/20"}, "not on the route": {shown(g[1]), "-"}, "a dry run": {shown(g[2]), "~7/8"}}.check(t)
}
