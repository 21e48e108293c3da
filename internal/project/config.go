package project

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	sigsjson "sigs.k8s.io/json"
)

// ConfigName is the file that describes a project.
const ConfigName = "seatrial.yaml"

const configVersion = 1

// Config is the content of seatrial.yaml. Finding files hold one too.
type Config struct {
	Version int `json:"version"`
	ReleaseConfig
	Samples  []string       `json:"samples,omitempty"`
	Previous *ReleaseConfig `json:"previous,omitempty"`
	Policy
}

// ReleaseConfig says how to install and run one version of the operator.
type ReleaseConfig struct {
	Install  []string `json:"install,omitempty"`
	Operator string   `json:"operator,omitempty"`
	// Deployment and Container are needed only where the manifests leave a doubt.
	Deployment string            `json:"deployment,omitempty"`
	Container  string            `json:"container,omitempty"`
	Args       []string          `json:"args,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
}

// ReadConfig reads the seatrial.yaml in dir, or the file dir, and makes its
// paths absolute. If it is optional and missing, the config is empty.
func ReadConfig(dir string, optional bool) (Config, error) {
	file := filepath.Join(dir, ConfigName)
	if info, err := os.Stat(dir); err != nil {
		return Config{}, fmt.Errorf("%s: no such directory", dir)
	} else if !info.IsDir() {
		file = dir
	}
	text, err := readText(file)
	if errors.Is(err, fs.ErrNotExist) {
		if optional {
			return Config{Version: configVersion}, nil
		}
		return Config{}, fmt.Errorf("%s does not exist: write one, or pass --install, --operator and --sample", file)
	}
	if err != nil {
		return Config{}, err
	}
	var config Config
	// A newer file is bound to have unknown keys, and its version says why.
	if err := DecodeStrictly(text, &config); err != nil && config.Version <= configVersion {
		return Config{}, fmt.Errorf("%s: %w", file, err)
	}
	if config.Version == 0 {
		return Config{}, fmt.Errorf("%s: add the line \"version: %d\"", file, configVersion)
	}
	if config.Version != configVersion {
		return Config{}, fmt.Errorf("%s: it has version %d, and this seatrial reads version %d; install a newer one", file, config.Version, configVersion)
	}
	if err := config.validate(text); err != nil {
		return Config{}, fmt.Errorf("%s: %w", file, err)
	}
	return config.Resolved(filepath.Dir(file)), nil
}

// DecodeStrictly reads YAML into a struct. A key that is unknown, doubled or in the wrong case is an error.
func DecodeStrictly(text []byte, into any) error {
	documents, err := splitDocuments(text)
	if err != nil {
		return err
	}
	if len(documents) != 1 {
		return fmt.Errorf("it has %d YAML documents, and must have one", len(documents))
	}
	strict, err := sigsjson.UnmarshalStrict(documents[0].json, into)
	if mistyped, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		key := mistyped.Field[strings.LastIndex(mistyped.Field, ".")+1:]
		return fmt.Errorf("%s%s has a YAML %s where it needs %s", lineOf(text, key), cmp.Or(key, "the file"), mistyped.Value, shapeOf(mistyped.Type))
	}
	if len(strict) == 0 {
		return err
	}
	var key string
	if unknown, is := errors.AsType[sigsjson.FieldError](strict[0]); is {
		key = unknown.FieldPath()[strings.LastIndex(unknown.FieldPath(), ".")+1:]
	}
	return fmt.Errorf("%s%w; the keys at the top are %s", lineOf(text, key), errors.Join(strict...), strings.Join(keysOf(reflect.TypeOf(into).Elem()), ", "))
}

// lineOf is "line N: " for a key that stands only once in text. The parser keeps no positions.
func lineOf(text []byte, key string) string {
	found := regexp.MustCompile(`(?m)^[ -]*`+regexp.QuoteMeta(key)+`:`).FindAllIndex(text, 2)
	if len(found) != 1 {
		return ""
	}
	return fmt.Sprintf("line %d: ", 1+bytes.Count(text[:found[0][0]], []byte("\n")))
}

func shapeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string: put the value in quotes"
	case reflect.Slice:
		return "a list: write [a, b]"
	case reflect.Map, reflect.Struct:
		return "keys with values: write {key: value}"
	default:
		return "a plain " + t.Kind().String() + ", without quotes"
	}
}

func keysOf(structure reflect.Type) (keys []string) {
	for _, member := range reflect.VisibleFields(structure) {
		if name, _, _ := strings.Cut(member.Tag.Get("json"), ","); name != "" {
			keys = append(keys, name)
		}
	}
	return keys
}

// Resolved returns the config with paths that were relative to dir made absolute.
func (c Config) Resolved(dir string) Config {
	return c.mapPaths(func(path string) string {
		if !filepath.IsAbs(path) {
			path, _ = filepath.Abs(filepath.Join(dir, path))
		}
		return path
	})
}

// RelativeTo undoes Resolved for paths under the working directory, so that a
// file in dir still finds them in another checkout.
func (c Config) RelativeTo(dir string) Config {
	dir, _ = filepath.Abs(dir)
	here, _ := os.Getwd()
	within := func(path string) bool {
		relative, err := filepath.Rel(here, path)
		return err == nil && filepath.IsLocal(relative)
	}
	return c.mapPaths(func(path string) string {
		if relative, err := filepath.Rel(dir, path); err == nil && within(dir) && within(path) {
			return relative
		}
		return path
	})
}

func (c Config) mapPaths(convert func(string) string) Config {
	each := func(paths []string) (converted []string) {
		for _, path := range paths {
			converted = append(converted, convert(path))
		}
		return converted
	}
	release := func(r ReleaseConfig) *ReleaseConfig {
		if r.Install = each(r.Install); r.Operator != "" {
			r.Operator = convert(r.Operator)
		}
		r.Args, r.Env = slices.Clone(r.Args), maps.Clone(r.Env)
		return &r
	}
	c.ReleaseConfig, c.Samples = *release(c.ReleaseConfig), each(c.Samples)
	if c.Previous != nil {
		c.Previous = release(*c.Previous)
	}
	return c
}

// Overridden returns the config with every path that flags give in place of its own.
func (c Config) Overridden(flags Config) Config {
	override := func(r, with ReleaseConfig) *ReleaseConfig {
		if len(with.Install) > 0 {
			r.Install = with.Install
		}
		if with.Operator != "" {
			r.Operator = with.Operator
		}
		return &r
	}
	c.ReleaseConfig = *override(c.ReleaseConfig, flags.ReleaseConfig)
	if len(flags.Samples) > 0 {
		c.Samples = flags.Samples
	}
	if with := flags.Previous; with != nil && (with.Operator != "" || len(with.Install) > 0) {
		if c.Previous == nil {
			c.Previous = &ReleaseConfig{}
		}
		c.Previous = override(*c.Previous, *with)
	}
	return c
}
