package message_test

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A use is a string constant in the program's source.
type use struct {
	text  string
	kind  string // the name of its type: Template, Noun or string
	place string // path:line, from the top of the module
	args  int    // how many it is filled in with; -1 where that is done elsewhere
	to    string // the function that it is passed to, if any
}

// source is what the program says.
type source struct {
	uses  []use
	words map[string]string // the types that are passed to Word, and a place where each is
}

func program(t *testing.T) *source {
	t.Helper()
	s, err := readProgram()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// readProgram type-checks the packages that can hold a message, since a constant is one by its type.
var readProgram = sync.OnceValues(func() (*source, error) {
	const format = "{{.ImportPath}}\t{{.Export}}\t{{join .Deps \" \"}}\t{{join .GoFiles \" \"}}"
	out, err := exec.Command("go", "list", "-deps", "-export", "-f", format, "ratetop").Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	s, files, exports := &source{words: map[string]string{}}, token.NewFileSet(), map[string]string{}
	config := types.Config{Importer: importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(line, "\t")
		path := fields[0]
		exports[path] = fields[1]
		if !slices.Contains(append(strings.Fields(fields[2]), path), "ratetop/model/message") {
			continue
		}
		var parsed []*ast.File
		for name := range strings.FieldsSeq(fields[3]) {
			file, err := parser.ParseFile(files, filepath.Join(top, strings.TrimPrefix(path, "ratetop"), name), nil, 0)
			if err != nil {
				return nil, err
			}
			parsed = append(parsed, file)
		}
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
		if _, err := config.Check(path, files, parsed, info); err != nil {
			return nil, err
		}
		for _, file := range parsed {
			s.walk(file, files, info)
		}
	}
	return s, s.readPages()
})

const top = "../../"

func (s *source) walk(file *ast.File, files *token.FileSet, info *types.Info) {
	place := func(n ast.Node) string {
		at := files.Position(n.Pos())
		return fmt.Sprintf("%s:%d", strings.TrimPrefix(at.Filename, top), at.Line)
	}
	ast.PreorderStack(file, nil, func(n ast.Node, stack []ast.Node) bool {
		if call, ok := n.(*ast.CallExpr); ok && callee(call) == "Word" {
			s.words[shortName(info.TypeOf(call.Args[0]))] = place(n)
		}
		expr, _ := n.(ast.Expr)
		value := info.Types[expr].Value
		if value == nil || value.Kind() != constant.String {
			return true
		}
		u := use{text: constant.StringVal(value), kind: shortName(info.TypeOf(expr)), place: place(n), args: -1}
		if call, ok := stack[len(stack)-1].(*ast.CallExpr); ok {
			u.to = callee(call)
			if u.to == "New" || strings.EqualFold(u.to, "Say") {
				u.args = len(call.Args) - 1 - slices.Index(call.Args, expr)
			}
		}
		s.uses = append(s.uses, u)
		return false
	})
}

func callee(call *ast.CallExpr) string {
	name := types.ExprString(call.Fun)
	return name[strings.LastIndexByte(name, '.')+1:]
}

func shortName(t types.Type) string {
	return strings.TrimPrefix(types.TypeString(types.Unalias(t), func(*types.Package) string { return "" }), "untyped ")
}

var said = regexp.MustCompile(`\{\{say "([^"]*)"`)

func (s *source) readPages() error {
	pages, err := filepath.Glob(top + "ui/report/*.html")
	if err != nil {
		return err
	}
	for _, path := range pages {
		page, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		for _, match := range said.FindAllStringSubmatch(string(page), -1) {
			s.uses = append(s.uses, use{text: match[1], kind: "Template", place: strings.TrimPrefix(path, top), args: -1})
		}
	}
	return nil
}
