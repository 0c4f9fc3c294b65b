package message

import (
	"testing"
	"time"
)

func TestTheLocaleChoosesALanguage(t *testing.T) {
	for _, c := range []struct {
		all, messages, lang string
		want                Lang
	}{
		{"", "", "", English},
		{"", "", "ko_KR.UTF-8", Korean},
		{"", "", "ko", Korean},
		{"", "ko_KR.utf8", "en_US.UTF-8", Korean},
		{"", "en_US.UTF-8", "ko_KR.UTF-8", English},
		{"C", "ko_KR.UTF-8", "ko_KR.UTF-8", English},
		{"", "", "ko_KR.eucKR", English},
		{"", "", "kok_IN.UTF-8", English},
	} {
		env := map[string]string{"LC_ALL": c.all, "LC_MESSAGES": c.messages, "LANG": c.lang}
		if got := OfLocale(func(name string) string { return env[name] }); got != c.want {
			t.Errorf("%v gives %s", env, got)
		}
	}
}

func TestArgumentsInKorean(t *testing.T) {
	for want, arg := range map[string]Arg{
		"120ms":           Duration(120 * time.Millisecond),
		"2.9초":            Duration(2900 * time.Millisecond),
		"4분 8초":           Duration(248 * time.Second),
		"10분":             Duration(10 * time.Minute),
		"3시간 5분":          Duration(185 * time.Minute),
		"1시간":             Duration(time.Hour),
		"3일":              Duration(72 * time.Hour),
		"호출 3건":           Count(3, "call"),
		"a, b, c, d 외 2개": Names{"a", "b", "c", "d", "e", "f"},
		"버킷":              Known("bucket"),
		"refused":         Known("refused"),
		"bucket 한도":       New("the %s limit", Name("bucket")),
	} {
		if got := Korean.Of(arg); got != want {
			t.Errorf("%s is %q, want %q", arg, got, want)
		}
	}
}
