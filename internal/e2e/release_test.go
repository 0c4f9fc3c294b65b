//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// releases holds what each release promised and what its users may have saved. Files there are never edited.
const releases = "../../testdata/releases/"

func output(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command(binary, args...)
	cmd.Env = append(os.Environ(), "XDG_CONFIG_HOME="+t.TempDir())
	out, err := cmd.Output()
	check(t, err)
	return string(out)
}

// face lists the flags, the rules and the exported Go names with their types.
func face(t *testing.T) (list []string) {
	t.Helper()
	for _, command := range []string{"--help", "demo", "report", "events", "inspect", "whatif", "export", "rules"} {
		for _, m := range regexp.MustCompile(`(?m)^  (-\w,)? +(--[\w.-]+)`).FindAllStringSubmatch(output(t, command, "--help"), -1) {
			list = append(list, strings.TrimSpace(fmt.Sprintf("flag %s %s %s", strings.Replace(command, "--help", "ratetop", 1), m[2], strings.TrimSuffix(m[1], ","))))
		}
	}
	for line := range strings.Lines(output(t, "rules")) {
		list = append(list, "rule "+strings.Fields(line)[0])
	}
	for _, pkg := range []string{"model", "parse", "sources", "ui"} {
		paths, _ := filepath.Glob("../../" + pkg + "/*.go")
		for _, path := range slices.DeleteFunc(paths, func(p string) bool { return strings.HasSuffix(p, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
			check(t, err)
			for _, name := range exported(file) {
				list = append(list, "go "+pkg+"."+name)
			}
		}
	}
	slices.Sort(list)
	return list
}

func exported(file *ast.File) (names []string) {
	ast.FileExports(file)
	ast.Inspect(file, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			owner := ""
			if n.Recv != nil {
				owner = strings.TrimPrefix(types.ExprString(n.Recv.List[0].Type), "*") + "."
			}
			if ast.IsExported(owner + n.Name.Name) {
				names = append(names, owner+n.Name.Name+" "+typeOf(n.Type))
			}
			return false
		case *ast.GenDecl:
			names = append(names, values(n)...)
		case *ast.TypeSpec:
			s, ok := n.Type.(*ast.StructType)
			if !ok { // an interface is listed whole: one more method breaks those who implement it
				names = append(names, n.Name.Name+" "+typeOf(n.Type))
				break
			}
			names = append(names, n.Name.Name+" struct")
			for _, field := range s.Fields.List {
				if field.Names == nil {
					names = append(names, n.Name.Name+" embeds "+typeOf(field.Type))
				}
				for _, name := range field.Names {
					names = append(names, n.Name.Name+"."+name.Name+" "+typeOf(field.Type))
				}
			}
		}
		return true
	})
	return names
}

// values lists constants and variables with what they are set to, and for an iota with their place.
func values(decl *ast.GenDecl) (names []string) {
	value := ""
	for i, spec := range decl.Specs {
		if spec, ok := spec.(*ast.ValueSpec); ok {
			if len(spec.Values) > 0 && decl.Tok == token.CONST {
				value = " = " + types.ExprString(spec.Values[0])
			}
			for _, name := range spec.Names {
				names = append(names, name.Name+strings.ReplaceAll(value, "iota", fmt.Sprint(i)))
			}
		}
	}
	return names
}

// typeOf writes a type without the names of parameters, which callers do not see.
func typeOf(expr ast.Expr) string {
	ast.Inspect(expr, func(n ast.Node) bool {
		if f, ok := n.(*ast.FuncType); ok {
			f.Params, f.Results = unnamed(f.Params), unnamed(f.Results)
		}
		return true
	})
	return types.ExprString(expr)
}

func unnamed(fields *ast.FieldList) *ast.FieldList {
	if fields == nil {
		return nil
	}
	list := new(ast.FieldList)
	for _, f := range fields.List {
		list.List = append(list.List, slices.Repeat([]*ast.Field{{Type: f.Type}}, max(len(f.Names), 1))...)
	}
	return list
}

func TestNothingThatWasReleasedHasGone(t *testing.T) {
	now := face(t)
	if next := os.Getenv("RATETOP_FACE"); next != "" {
		check(t, os.WriteFile(next, []byte(strings.Join(now, "\n")+"\n"), 0o600))
	}
	paths, _ := filepath.Glob(releases + "*/face.txt")
	if len(paths) == 0 {
		t.Fatal("no release to compare with")
	}
	for _, path := range paths {
		promised, err := os.ReadFile(path)
		check(t, err)
		for line := range strings.Lines(string(promised)) {
			if !slices.Contains(now, strings.TrimSpace(line)) {
				t.Errorf("%s promised %s", path, line)
			}
		}
	}
}

func TestWhatUsersSavedOpensWhole(t *testing.T) {
	dirs, _ := filepath.Glob(releases + "*")
	for _, dir := range dirs {
		saved, err := os.ReadFile(dir + "/events.jsonl")
		check(t, err)
		again := strings.Split(output(t, "events", "--config", dir+"/ratetop.toml", dir+"/events.jsonl"), "\n")
		for i, line := range strings.Split(strings.TrimSpace(string(saved)), "\n") {
			var want, got map[string]json.RawMessage
			check(t, json.Unmarshal([]byte(line), &want))
			at := slices.IndexFunc(again, func(event string) bool { return strings.Contains(event, fmt.Sprintf(`"line":%d,`, i+1)) })
			if at < 0 {
				t.Fatalf("%s: line %d is lost", dir, i+1)
			}
			check(t, json.Unmarshal([]byte(again[at]), &got))
			for field, value := range want {
				if field != "source" && field != "line" && string(got[field]) != string(value) {
					t.Errorf("%s line %d: %s is %s, and was %s", dir, i+1, field, got[field], value)
				}
			}
		}
	}
}
