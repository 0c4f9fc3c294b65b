package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// englishProse matches the small words that no English sentence does without, and a verb that fmt could not fill.
var englishProse = regexp.MustCompile(`(^| )(the|of|and|was|were|is|on|to|in|no|calls?) |%!`)

func inKorean(t *testing.T, args ...string) string {
	t.Helper()
	out := run("", append(args, "--lang", "ko", "--tz", "UTC")...)
	if out.code != 0 || !regexp.MustCompile(`\p{Hangul}`).MatchString(out.stdout) || englishProse.MatchString(out.stdout) {
		t.Errorf("%v: exit %d, English %q in:\n%s%s", args, out.code, englishProse.FindString(out.stdout), out.stdout, out.stderr)
	}
	return out.stdout
}

func TestEveryIncidentIsToldInKorean(t *testing.T) {
	t.Parallel()
	logs, err := filepath.Glob(testdata + "incidents/*.jsonl*")
	if err != nil || len(logs) == 0 {
		t.Fatal("no logs", err)
	}
	for _, log := range logs {
		inKorean(t, "report", "--all", log)
	}
}

func TestEveryCommandPrintsKorean(t *testing.T) {
	t.Parallel()
	bad, fixed := fleetDay(t, 10, 8), fleetDay(t, 11, 1)
	for _, format := range []string{"text", "markdown"} {
		inKorean(t, "report", "-o", format, bad)
		inKorean(t, "headroom", "-o", format, bad)
		inKorean(t, "compare", "-o", format, bad, fixed)
	}
	inKorean(t, "whatif", "--scale", "push=1.5", bad)
	inKorean(t, "whatif", fixed)
	for _, args := range [][]string{{"headroom", bad}, {"compare", bad, fixed}} {
		page := run("", append(args, "-o", "html", "--lang", "ko")...).stdout
		_, body, _ := strings.Cut(page, "<body>")
		if !strings.Contains(page, `<html lang="ko">`) || englishProse.MatchString(body) {
			t.Errorf("%v is not Korean:\n%s", args, page)
		}
	}
}

func TestKoreanJSONDiffersOnlyInItsSentences(t *testing.T) {
	t.Parallel()
	args := []string{"report", "-o", "json", testdata + "incidents/cron-pileup.jsonl"}
	sentences := regexp.MustCompile(`"(now|summary|advice|detail)":"[^"]*"`)
	english, korean := run("", args...).stdout, inKorean(t, args...)
	if sentences.ReplaceAllString(english, "") != sentences.ReplaceAllString(korean, "") {
		t.Errorf("more than the sentences differ:\n%s\n%s", english, korean)
	}
}

func TestOnlyTheFlagAndTheConfigurationChooseThePrintedLanguage(t *testing.T) {
	log := testdata + "incidents/cron-pileup.jsonl"
	english, korean := run("", "report", log).stdout, run("", "report", "--lang", "ko", log).stdout
	for _, name := range []string{"LC_ALL", "LC_MESSAGES", "LANG"} {
		t.Setenv(name, "ko_KR.UTF-8")
	}
	config := writeFile(t, "ratetop.toml", `lang = "ko"`)
	for want, commands := range map[string][][]string{
		english: {{"report", log}, {log}, {"report", "--config", config, "--lang", "en", log}},
		korean:  {{"report", "--config", config, log}, {"--lang", "ko", log}},
	} {
		for _, args := range commands {
			if got := run("", args...).stdout; got != want {
				t.Errorf("%v printed:\n%s", args, got)
			}
		}
	}
}

func TestAnUnknownLanguageIsRefused(t *testing.T) {
	t.Parallel()
	config := writeFile(t, "ratetop.toml", `lang = "fr"`)
	for _, args := range [][]string{{"report", "--lang", "fr", "-"}, {"demo", "--lang", "fr"}, {"report", "--config", config, "-"}} {
		if out := run("x", args...); out.code != 2 || !strings.Contains(out.stderr, `"fr": want en or ko`) {
			t.Errorf("%v: %+v", args, out)
		}
	}
}
