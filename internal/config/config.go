// Package config reads the optional TOML file.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"ratetop/parse/metric"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is the configuration. Saved files must open in every later release, so keys may be added but never changed.
type File struct {
	Path string `toml:"-"`

	Sources        []string `toml:"sources"`
	Prometheus     []string `toml:"prometheus"`
	VictoriaLogs   string   `toml:"victorialogs"`
	Query          string   `toml:"query"`
	OTLP           string   `toml:"otlp"`
	HTTPConfigFile string   `toml:"http_config_file"`
	Interval       Duration `toml:"interval"`

	Lang      string            `toml:"lang"`
	TZ        string            `toml:"tz"`
	Encoding  string            `toml:"encoding"`
	Format    string            `toml:"format"`
	DateOrder string            `toml:"date_order"`
	Profile   string            `toml:"profile"`
	NginxConf string            `toml:"nginx_conf"`
	KeyBy     string            `toml:"key_by"`
	Endpoints []string          `toml:"endpoints"`
	Patterns  []string          `toml:"patterns"`
	Fields    map[string]string `toml:"fields"`
	KeyNames  map[string]string `toml:"key_names"`

	NearLimit   float64             `toml:"near_limit"`
	NoLearn     bool                `toml:"no_learn"`
	Role        string              `toml:"role"`
	JobTimeout  Duration            `toml:"job_timeout"`
	JobTimeouts map[string]Duration `toml:"job_timeouts"`
	Mute        []string            `toml:"mute"`

	Theme string `toml:"theme"`
	ASCII bool   `toml:"ascii"`
	Mouse bool   `toml:"mouse"`
	Bell  bool   `toml:"bell"`

	BySource  []Source         `toml:"source"`
	Limits    []KeyLimit       `toml:"limit"`
	Providers []Provider       `toml:"provider"`
	Metrics   []metric.Mapping `toml:"metric"`
}

// Load reads the file at path. With no path it tries ratetop.toml and then the user's configuration directory, and
// gives an empty File if there is neither.
func Load(path string) (*File, error) {
	paths := []string{path}
	if path == "" {
		paths = []string{"ratetop.toml"}
		if dir, err := os.UserConfigDir(); err == nil {
			paths = append(paths, filepath.Join(dir, "ratetop", "ratetop.toml"), filepath.Join(dir, "ratetop", "config.toml"))
		}
	}
	for _, candidate := range paths {
		raw, err := os.ReadFile(candidate)
		if path == "" && errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the configuration: %w", err)
		}
		return Parse(candidate, raw)
	}
	return new(File), nil
}

// Parse reads a configuration. An error names the line, but does not quote it: it could hold a credential.
func Parse(path string, raw []byte) (*File, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f := &File{Path: path}
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(f)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, fmt.Errorf("%s:%d: unknown key %q", path, line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if wrong, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := wrong.Position()
		return nil, fmt.Errorf("%s:%d: %s", path, line, plainly(wrong.Error()))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if at, err := f.check(); err != nil {
		return nil, fmt.Errorf("%s:%d: %w", path, lineOf(text, at), err)
	}
	return f, nil
}

// plainly rewrites a decoder's error so that it names no Go type.
func plainly(message string) string {
	message = strings.TrimPrefix(message, "toml: ")
	if got, _, ok := strings.Cut(message, " into "); ok {
		return "wrong type of value: " + cmp.Or(strings.TrimPrefix(got, "cannot decode TOML "), got) + " does not fit here"
	}
	return message
}
