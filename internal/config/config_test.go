package config

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"ratetop/model/call"
)

func TestTheExampleHasEveryKey(t *testing.T) {
	const path = "../../docs/ratetop.toml"
	f, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(path)
	for _, kind := range []reflect.Type{reflect.TypeFor[File](), reflect.TypeFor[KeyLimit](), reflect.TypeFor[Provider]()} {
		for _, field := range reflect.VisibleFields(kind) {
			if key := field.Tag.Get("toml"); !strings.Contains(string(text), key) {
				t.Errorf("the example lacks %s", key)
			}
		}
	}
	if o, p := f.Overrides(), f.OwnProviders(); o[0].Capacity != 900 || o[0].Algorithm != nil || o[1].Algorithm == nil || o[1].Unit != nil || p[0].Limits[0].Window.Seconds() != 4 {
		t.Errorf("%+v %+v", o, p)
	}
}

func TestAWrongEntryIsRefusedWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"colour = 1":           `:2: unknown key "colour"`,
		"tz = 9":               ":2: wrong type",
		`tz = "Mars/Base"`:     ":2: unknown time zone",
		`tz = "unclosed`:       ":2: ",
		`job_timeout = "soon"`: ":2: want a duration",
		"job_timeout = 10":     ":2: ",
		"near_limit = 80":      ":2: near_limit is a share",
		`mute = ["nothing"]`:   ":2: cannot mute",
		`profile = "acme"`:     ":2: unknown profile",
		"[fields]\nstatus = \"a\"\ncolour = \"b\"":                 ":4: cannot map",
		"[[limit]]\nname = \"a\"\n[[limit]]\nunit = 'x'":           ":4: a limit needs a name",
		"[[limit]]\nname = \"a\"\nalgorithm = \"magic\"":           ":4: unknown algorithm",
		"[[limit]]\nname = 'a'\ncounts = 'some'":                   ":4: unknown counts",
		"[[limit]]\nname = 'a'\nrefuses_with = 66039":              ":4: refuses_with is 66039",
		"[[limit]]\nname = \"a\"\nsize = 3":                        `:4: unknown key "limit.size"`,
		"[[provider]]\nname = 'p'\n[[provider.limit]]\nname = 'a'": ":4: a provider's limit needs",
		"[[metric]]\nname = 'm'\nkind = 'odd'":                     ":2: ",
	} {
		if _, err := Parse("f", []byte("# first\n"+text)); err == nil || !strings.Contains(err.Error(), "f"+want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}

func TestALimitMeansWhatItsFlagMeans(t *testing.T) {
	for flag, keys := range map[string]string{
		"a=5/10s,weighted,all":         "window = '10s'\nalgorithm = 'weighted'\ncounts = 'all'",
		"a=5/10s,fixed,first-call,403": "window = '10s'\nalgorithm = 'fixed'\nfirst_call = true\nrefuses_with = 403",
		"a=5/10s,leaky,accepted":       "drain = 0.5\ncounts = 'accepted'",
		"a=5,concurrency,503":          "algorithm = 'concurrency'\nrefuses_with = 503",
	} {
		want, err := call.ParseOverride(flag)
		if err != nil {
			t.Fatal(err)
		}
		keys = "name = 'a'\ncapacity = 5\n" + keys
		f, err := Parse("f", []byte("[[limit]]\n"+keys+"\n[[provider]]\nname = 'p'\n[[provider.limit]]\n"+keys))
		if err != nil {
			t.Fatal(err)
		}
		if got := f.Overrides()[0]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, want %+v", flag, got, want)
		}
		if got := f.OwnProviders()[0].Limits[0]; got != want.Apply(call.Limit{}) {
			t.Errorf("%s: the provider has %+v", flag, got)
		}
	}
}

func TestALimitCanCountTokens(t *testing.T) {
	f, err := Parse("f", []byte("[[limit]]\nname = 'tpm'\ncapacity = 30000\nwindow = '1m'\nunit = 'tokens'"))
	if err != nil || f.Overrides()[0].Apply(call.Limit{}).Unit != call.InTokens {
		t.Errorf("%+v, %v", f, err)
	}
}

func TestAFileSavedOnWindowsLoads(t *testing.T) {
	if f, err := Parse("f", []byte("\ufefftz = 'UTC'\r\nbell = true\r\n")); err != nil || f.TZ != "UTC" || !f.Bell {
		t.Errorf("%+v, %v", f, err)
	}
}

func FuzzParse(f *testing.F) {
	example, _ := os.ReadFile("../../docs/ratetop.toml")
	f.Add(example)
	f.Fuzz(func(t *testing.T, text []byte) {
		if file, err := Parse("f", text); (file == nil) == (err == nil) || err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("%+v, %v", file, err)
		}
	})
}
