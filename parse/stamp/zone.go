package stamp

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

var zoneNames = []struct {
	name  string
	hours int
}{{"UTC", 0}, {"GMT", 0}, {"KST", 9}, {"JST", 9}, {"PST", -8}, {"PDT", -7}, {"EST", -5}, {"EDT", -4}, {"CEST", 2}, {"CET", 1}}

// sharedNames are the abbreviations that stand for several zones.
var sharedNames = map[string]string{
	"CST": "America/Chicago or Asia/Shanghai", "IST": "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem", "BST": "Europe/London or Asia/Dhaka",
}

// Zone reads a zone as a user gives it: Asia/Seoul, KST, UTC+9 or +09:00. No name means the local zone.
func Zone(name string) (*time.Location, error) {
	upper := strings.ToUpper(name)
	switch upper {
	case "", "LOCAL":
		return time.Local, nil
	case "UTC", "Z":
		return time.UTC, nil
	case "KST":
		name = "Asia/Seoul"
	}
	if choices, shared := sharedNames[upper]; shared {
		return nil, fmt.Errorf("the time zone %q is ambiguous: give %s", name, choices)
	}
	offset := strings.TrimPrefix(strings.TrimPrefix(upper, "UTC"), "GMT")
	if seconds, length := leadingOffset(offset); length > 0 && length == len(offset) {
		return time.FixedZone(name, seconds), nil
	}
	if zone, err := time.LoadLocation(name); err == nil {
		return zone, nil
	}
	for _, z := range zoneNames {
		if z.name == upper {
			return time.FixedZone(upper, z.hours*3600), nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %q: want a name such as Asia/Seoul or UTC, or an offset such as +09:00", name)
}

// leadingOffset reads +9, +09, +5:30, +09:00 or +0900 as seconds east of UTC. length is 0 without one.
func leadingOffset(s string) (seconds, length int) {
	if s == "" || s[0] != '+' && s[0] != '-' {
		return 0, 0
	}
	var hours, minutes int
	n := digits(s[1:])
	switch n {
	case 1:
		hours = int(s[1] - '0')
	case 2:
		hours = two(s[1:])
	case 4:
		hours, minutes = two(s[1:]), two(s[3:])
	default:
		return 0, 0
	}
	length = 1 + n
	if rest := s[length:]; n < 4 && len(rest) >= 3 && rest[0] == ':' && digits(rest[1:]) >= 2 {
		minutes = two(rest[1:])
		length += 3
	}
	if hours > 14 || minutes > 59 {
		return 0, 0
	}
	seconds = hours*3600 + minutes*60
	if s[0] == '-' {
		seconds = -seconds
	}
	return seconds, length
}

var placeName = regexp.MustCompile(`^(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US)(?:/[A-Z][\w+-]*){1,2}`)

// maxPlaces caps the cache of zones by name. The database has about 600.
const maxPlaces = 1024

var places = struct {
	sync.Mutex
	byName map[string]*time.Location // nil for a name that is no zone
}{byName: map[string]*time.Location{}}

// leadingPlace returns the zone whose name, such as Asia/Seoul, a text starts with, or nil.
func leadingPlace(s string) *time.Location {
	if s == "" || s[0]-'A' >= 26 || strings.IndexByte(s[:min(len(s), len("Australia/"))], '/') < 0 {
		return nil
	}
	name := placeName.FindString(s)
	if name == "" {
		return nil
	}
	places.Lock()
	defer places.Unlock()
	zone, known := places.byName[name]
	if !known && len(places.byName) < maxPlaces {
		name = strings.Clone(name)
		zone, _ = time.LoadLocation(name) // an unknown name is only a word after the time
		places.byName[name] = zone
	}
	return zone
}
