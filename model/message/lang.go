package message

import (
	"embed"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pelletier/go-toml/v2"

	"ratetop/model/human"
)

// A Lang is a language, by its code. The zero value is English.
type Lang string

// The languages.
const (
	English Lang = "en"
	Korean  Lang = "ko"
)

// ParseLang checks a language's code. No code is English.
func ParseLang(code string) (Lang, error) {
	switch l := Lang(code); l {
	case "", English:
		return English, nil
	case Korean:
		return l, nil
	}
	return English, fmt.Errorf("unknown language %q: want en or ko", code)
}

// OfLocale is the language that the environment asks for. The first variable that is set decides, as in POSIX.
func OfLocale(getenv func(string) string) Lang {
	for _, name := range []string{"LC_ALL", "LC_MESSAGES", "LANG"} {
		locale := strings.ToLower(getenv(name))
		if locale == "" {
			continue
		}
		locale, _, _ = strings.Cut(locale, "@")
		region, charset, _ := strings.Cut(locale, ".")
		code, _, _ := strings.Cut(region, "_")
		// A terminal that expects EUC-KR would garble what is written here, which is UTF-8.
		if Lang(code) == Korean && (charset == "" || strings.HasPrefix(charset, "utf")) {
			return Korean
		}
		break
	}
	return English
}

// A catalogue holds a language's words, by their English.
type catalogue struct {
	Nouns    map[Noun]string
	Messages map[Template]string
}

//go:embed ko/*.toml
var koreanFiles embed.FS

var korean = sync.OnceValue(func() (c catalogue) {
	// They are part of the program, so they are there.
	paths, _ := fs.Glob(koreanFiles, "ko/*")
	for _, path := range paths {
		text, _ := koreanFiles.ReadFile(path)
		if err := toml.Unmarshal(text, &c); err != nil {
			panic(err)
		}
	}
	return c
})

// Say fills in a template as fmt.Sprintf does, and puts it and each Arg into the language. With no arguments, a % is
// only a character. What the catalogue lacks stays English.
func (l Lang) Say(template Template, args ...any) string {
	return say(l, template, args)
}

func say[A any](l Lang, template Template, args []A) string {
	format := string(template)
	if l == Korean {
		if translated, ok := korean().Messages[template]; ok {
			format = translated
		}
	}
	if len(args) == 0 {
		return format
	}
	words := make([]any, 0, 8)
	for _, arg := range args {
		word := any(arg)
		if _, asItIs := word.(Name); !asItIs {
			if a, ok := word.(Arg); ok {
				word = l.Of(a)
			}
		}
		words = append(words, word)
	}
	return fmt.Sprintf(format, words...)
}

// Of puts a Text, or any other Arg, into the language.
func (l Lang) Of(arg Arg) string {
	switch a := arg.(type) {
	case Template:
		return l.Say(a)
	case Text:
		return say(l, a.Template, a.Args)
	case Names:
		return l.List(a)
	case List:
		words := make([]string, len(a))
		for i, t := range a {
			words[i] = say(l, t.Template, t.Args)
		}
		return l.List(words)
	case Counted:
		return l.Count(a.N, a.Noun)
	case Duration:
		if l == Korean {
			return koreanDuration(time.Duration(a))
		}
	}
	return arg.String()
}

// Count words a number of things: "3 calls".
func (l Lang) Count(n int64, noun Noun) string {
	if l == Korean {
		if format, ok := korean().Nouns[noun]; ok {
			return fmt.Sprintf(format, strconv.FormatInt(n, 10))
		}
	}
	return human.Count(n, string(noun))
}

// List joins names as "a, b and c", naming at most five.
func (l Lang) List(names []string) string {
	const most = 5
	switch {
	case l != Korean:
		return human.List(names)
	case len(names) > most:
		return l.Say("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}

var koreanUnits = strings.NewReplacer(" ms", "ms", " s", "초", " days", "일", "h0", "시간 ", "h", "시간 ", "m00s", "분", "m0", "분 ", "m", "분 ", "s", "초")

// koreanDuration rounds as the English does: "2.9초", "4분 38초".
func koreanDuration(d time.Duration) string {
	return strings.TrimSuffix(strings.TrimSpace(koreanUnits.Replace(human.Duration(d))), " 0분")
}
