package message_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"ratetop/model/call"
	"ratetop/model/compare"
	"ratetop/model/snapshot"
)

func catalogue(t *testing.T) map[string]map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("ko/*.toml")
	all := map[string]map[string]string{"messages": {}, "nouns": {}}
	for _, path := range paths {
		raw, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var tables map[string]map[string]string
		if err := toml.Unmarshal(raw, &tables); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for name, table := range tables {
			for english, korean := range table {
				if all[name][english] != "" {
					t.Errorf("%s: another file has %q too", path, english)
				}
				all[name][english] = korean
			}
		}
	}
	return map[string]map[string]string{"Template": all["messages"], "Noun": all["nouns"]}
}

// wordsByType names every value of the types that are passed to Word.
var wordsByType = map[string][]string{
	"Algorithm": namesOf[call.Algorithm](), "Basis": namesOf[snapshot.Basis](), "Class": namesOf[call.Class](),
	"Severity": namesOf[snapshot.Severity](), "State": namesOf[snapshot.State](), "Unit": namesOf[call.Unit](),
	"SourceState": namesOf[snapshot.SourceState](),
	"Verdict":     {string(compare.Better), string(compare.Worse), string(compare.Same), string(compare.Unknown), string(compare.New), string(compare.Gone)},
}

// namesOf counts up until String runs off the end of its list, so that a new value needs no change here.
func namesOf[T interface {
	~uint8
	fmt.Stringer
}]() (names []string) {
	defer func() { _ = recover() }()
	for value := range T(255) {
		names = append(names, value.String())
	}
	return names
}

var verb = regexp.MustCompile(`%(?:\[(\d+)\])?([-+.\d]*[sdqvfg])|%%`)

// arguments maps the number of each argument that a format takes to its verb.
func arguments(format string) map[int]string {
	verbs, next := map[int]string{}, 1
	for _, match := range verb.FindAllStringSubmatch(format, -1) {
		if match[0] == "%%" {
			continue
		}
		if match[1] != "" {
			next, _ = strconv.Atoi(match[1])
		}
		verbs[next] = match[2]
		next++
	}
	return verbs
}

var letters = regexp.MustCompile(`[A-Za-z]{2}`)

func hasWords(text string) bool { return letters.MatchString(verb.ReplaceAllString(text, " ")) }

func TestTheCatalogueHasEveryMessageAndNoOther(t *testing.T) {
	s, korean := program(t), catalogue(t)
	uses := slices.Clone(s.uses)
	for name, place := range s.words {
		if wordsByType[name] == nil && name != "Stringer" {
			t.Errorf("%s: add %s to wordsByType", place, name)
		}
		for _, word := range wordsByType[name] {
			uses = append(uses, use{text: word, kind: "Template", place: name, args: 0})
		}
	}
	used := map[[2]string]bool{}
	for _, u := range uses {
		entries, isMessage := korean[u.kind]
		if !isMessage {
			continue
		}
		if wanted := len(arguments(u.text)); u.args >= 0 && u.args != wanted {
			t.Errorf("%s: %q takes %d arguments and is given %d", u.place, u.text, wanted, u.args)
		}
		if entries[u.text] == "" && hasWords(u.text) && !used[[2]string{u.kind, u.text}] {
			t.Errorf("%s: no Korean for the %s %q", u.place, u.kind, u.text)
		}
		used[[2]string{u.kind, u.text}] = true
	}
	for kind, entries := range korean {
		for english := range entries {
			if !used[[2]string{kind, english}] {
				t.Errorf("nothing uses the %s %q", kind, english)
			}
		}
	}
}

// These particles change with the sound before them, which for a name or a number is not known.
var changingParticle = regexp.MustCompile(`^(이|가|은|는|을|를|과|와|으로|로|나|라|랑|며|예요|였|\((이|가|은|는|을|를|과|와|으)\))`)

func TestTheKoreanTakesTheSameArguments(t *testing.T) {
	for kind, entries := range catalogue(t) {
		for english, korean := range entries {
			want := arguments(english)
			if kind == "Noun" {
				want = arguments("%s")
			}
			if got := arguments(korean); !maps.Equal(got, want) {
				t.Errorf("%q takes %v, but %q takes %v", english, want, korean, got)
			}
			if len(want) > 0 && strings.Contains(verb.ReplaceAllString(korean, ""), "%") {
				t.Errorf("%q has a stray %%", korean)
			}
			for _, at := range verb.FindAllStringIndex(korean, -1) {
				if changingParticle.MatchString(korean[at[1]:]) {
					t.Errorf("%q has a particle that depends on an argument: word around it", korean)
				}
			}
		}
	}
}

// stayEnglish are the files whose words are for scripts, for errors, or for ratetop inspect.
var stayEnglish = regexp.MustCompile(`^ui/(run|report)\.go|^ui/report/(inspection|tags|json|encoder)\.go|^ui/(draw|export|changes)/`)

var (
	plainWords = regexp.MustCompile(`(^| )[A-Za-z]{2,}[,.:;…]? +[a-z]{2,}|^ *[A-Za-z]{2,}[:…]? | [a-z]{2,}\.?$`)
	notWords   = regexp.MustCompile(`--?[a-z-]+( \S+)?|Retry-After|ratetop( whatif)?|MST|pgup pgdn`)
)

func TestTheViewsHaveNoEnglishOutsideMessages(t *testing.T) {
	for _, u := range program(t).uses {
		if u.kind != "string" || !strings.HasPrefix(u.place, "ui/") || stayEnglish.MatchString(u.place) || u.to == "Errorf" {
			continue
		}
		text := notWords.ReplaceAllString(u.text, "")
		shown := slices.Contains([]string{"Text", "Wrap", "heading"}, u.to) && hasWords(text)
		if (shown || plainWords.MatchString(text)) && !notMessages[u.text] {
			t.Errorf("%s: %q is shown as it is: pass it to Say", u.place, u.text)
		}
	}
}

// notMessages only look like them: they name a source's fields.
var notMessages = map[string]bool{"limit headers": true, "sub-second time": true, "request id": true}
