package survey

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"ratetop/parse/record"
	"ratetop/parse/secret"
)

const (
	// OutlineSize is how much of the start of a text Outline needs.
	OutlineSize = 16 << 10
	// maxNamed is how many fields an outline lists.
	maxNamed = 8
)

var (
	// plainName is safe to print, and to put in a command.
	plainName   = regexp.MustCompile(`^[\pL@_][\pL\d@_.-]{0,47}$`)
	dated       = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:`)
	loggedLine  = regexp.MustCompile(`/.*[\s:=][245]\d\d\b|(?i:status)\W+[245]\d\d\b`)
	usualStatus = regexp.MustCompile(`^(?:20[0124]|30[124]|40[0134]|429|50[0234])$`)
)

type field struct{ name, value string }

// Outline says what the records of a text with no call look like, and which flag would read them. It returns "" for a
// text that is neither JSON nor a table.
func Outline(head string, known *record.Resolver) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(head, "\ufeff"), "\n")
	kind := "JSON records with the fields"
	var fields []field
	if v, err := fastjson.Parse(first); err == nil {
		fields = appendFields(nil, "", v)
	} else {
		kind, fields = "a table with the columns", firstRow(strings.TrimPrefix(head, "\ufeff"))
	}
	fields = slices.DeleteFunc(fields, func(f field) bool {
		return !plainName.MatchString(f.name) || secret.Likely(f.name) || strings.HasPrefix(f.name, "envelope_")
	})
	if len(fields) == 0 {
		return ""
	}
	var names []string
	for _, f := range fields[:min(len(fields), maxNamed)] {
		names = append(names, f.name)
	}
	if len(fields) > maxNamed {
		names = append(names, "…")
	}
	return fmt.Sprintf("it looks like %s %s; %s", kind, strings.Join(names, ", "), advice(fields, known))
}

func advice(fields []field, known *record.Resolver) string {
	flag := func(name string, fits func(string) bool) string {
		i := slices.IndexFunc(fields, func(f field) bool {
			role := known.Resolve([]string{f.name}).Field
			return fits(f.value) && (role == record.None || role == record.Code)
		})
		if i < 0 {
			return ""
		}
		return " --field " + name + "=" + fields[i].name
	}
	status := flag("status", usualStatus.MatchString)
	if message := flag("message", loggedLine.MatchString); status == "" && message != "" {
		return "try" + message
	}
	if status == "" {
		return "if one holds the status or a logged line, give --field status=NAME or --field message=NAME"
	}
	return "try" + status + flag("url", isURL) + flag("time", dated.MatchString)
}

func isURL(value string) bool { return strings.HasPrefix(value, "/") || strings.Contains(value, "://") }

func appendFields(fields []field, name string, v *fastjson.Value) []field {
	switch v.Type() {
	case fastjson.TypeObject:
		v.GetObject().Visit(func(member []byte, v *fastjson.Value) {
			fields = appendFields(fields, strings.TrimPrefix(name+"."+string(member), "."), v)
		})
		return fields
	case fastjson.TypeString:
		return append(fields, field{name, string(v.GetStringBytes())})
	default:
		return append(fields, field{name, v.String()})
	}
}

// firstRow returns the cells under a header whose names are all plain.
func firstRow(head string) (fields []field) {
	for _, separator := range ",\t;" {
		r := csv.NewReader(strings.NewReader(head))
		r.Comma = separator
		names, _ := r.Read() // a header that cannot be read has no names
		values, err := r.Read()
		if err != nil || len(names) < 2 || slices.ContainsFunc(names, func(name string) bool { return !plainName.MatchString(name) }) {
			continue
		}
		for i, name := range names {
			fields = append(fields, field{name, values[i]})
		}
		break
	}
	return fields
}
