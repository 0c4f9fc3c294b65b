package cli

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "refresh the output that the manual's console blocks show")

// omitted is the line of a console block that stands for output that is left out.
const omitted = "…"

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	prompt       = regexp.MustCompile(`(?m)^\$ `)
	fencedBlock  = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	codeSpan     = regexp.MustCompile("`[^`\n]*`")
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
)

// manualPages moves to the project's root, where the manual's commands run, and lists the pages.
func manualPages(t *testing.T) []string {
	t.Chdir("../..")
	pages, err := filepath.Glob("docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("found no manual:", err)
	}
	return append(pages, "README.md")
}

func pageText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestManualShowsRealOutput(t *testing.T) {
	blocks := 0
	for _, page := range manualPages(t) {
		text := pageText(t, page)
		fresh := consoleBlock.ReplaceAllStringFunc(text, func(block string) string {
			blocks++
			want := "```console\n" + rerun(t, consoleBlock.FindStringSubmatch(block)[1]) + "```"
			if block != want && !*update {
				t.Errorf("%s shows\n%s\nbut -update would write\n%s", page, block, want)
			}
			return want
		})
		if *update && fresh != text {
			if err := os.WriteFile(page, []byte(fresh), 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	if blocks == 0 {
		t.Error("found no console block")
	}
}

// rerun runs the commands of a console block, and returns the block with what they print today.
func rerun(t *testing.T, block string) string {
	var fresh strings.Builder
	for _, example := range prompt.Split(block, -1)[1:] {
		command, shown, _ := strings.Cut(example, "\n")
		args := strings.Fields(command)
		if !strings.HasPrefix(command, "ratetop ") || strings.ContainsAny(command, `|<>'"$`) {
			t.Fatalf("a console block takes ratetop commands that need no shell: %s", command)
		}
		// A command that reads a log prints times, which must not follow this machine's zone.
		if strings.Contains(command, "testdata/") && !slices.Contains(args, "--tz") {
			args = append(args, "--tz", "UTC")
		}
		out := run("", args[1:]...)
		if out.code != 0 {
			t.Fatalf("%s: exit %d: %s", command, out.code, out.stderr)
		}
		fresh.WriteString("$ " + command + "\n" + excerpt(out.stderr+out.stdout, shown))
	}
	return fresh.String()
}

// excerpt returns the parts of output that shown quotes. It equals shown only if shown is true to output.
func excerpt(output, shown string) string {
	rest := slices.Collect(strings.Lines(output))
	parts := strings.Split(shown, omitted+"\n")
	for i, part := range parts {
		quoted := slices.Collect(strings.Lines(part))
		if len(quoted) == 0 && len(parts) > 1 {
			continue
		}
		start, end := locate(rest, quoted)
		if i == 0 {
			start = 0
		}
		if i == len(parts)-1 {
			end = len(rest)
		}
		parts[i] = strings.Join(rest[start:end], "")
		rest = rest[end:]
	}
	return strings.Join(parts, omitted+"\n")
}

// locate finds quoted in lines. If it has changed, the lines most like its first and last mark its ends.
func locate(lines, quoted []string) (start, end int) {
	for i := 0; i+len(quoted) <= len(lines); i++ {
		if slices.Equal(lines[i:i+len(quoted)], quoted) {
			return i, i + len(quoted)
		}
	}
	if len(lines) == 0 {
		return 0, 0
	}
	start = mostAlike(lines, quoted[0])
	return start, start + mostAlike(lines[start:], quoted[len(quoted)-1]) + 1
}

// mostAlike returns the index of the first line that has the longest prefix in common with want.
func mostAlike(lines []string, want string) int {
	best, longest := 0, 0
	for i, line := range lines {
		common := 0
		for common < min(len(line), len(want)) && line[common] == want[common] {
			common++
		}
		if common > longest {
			best, longest = i, common
		}
	}
	return best
}

func TestExcerptCorrectsWhatIsUntrue(t *testing.T) {
	const output = "title\ncalls 5\nrefused 2\nend\n"
	for shown, want := range map[string]string{
		"":                           output,
		"title\n":                    output,
		"…\ncalls 5\n…\n":            "…\ncalls 5\n…\n",
		"…\ncalls 4\nrefused 1\n…\n": "…\ncalls 5\nrefused 2\n…\n",
		"calls 5\n…\n":               "title\ncalls 5\n…\n",
		"…\nrefused 2\n":             "…\nrefused 2\nend\n",
		"…\nend\n…\ntitle\n":         "…\nend\n…\n",
	} {
		if got := excerpt(output, shown); got != want {
			t.Errorf("%q became %q, want %q", shown, got, want)
		}
	}
}

func TestManualLinksResolve(t *testing.T) {
	for _, page := range manualPages(t) {
		prose := fencedBlock.ReplaceAllString(pageText(t, page), "")
		prose = codeSpan.ReplaceAllString(prose, "")
		for _, link := range markdownLink.FindAllStringSubmatch(prose, -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !slices.Contains(anchors(pageText(t, target)), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, link[1])
			}
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(page string) []string {
	var names []string
	for _, title := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		name := notInAnchor.ReplaceAllString(strings.ToLower(title[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}
