package project

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/yamlfile"
)

// ConfigName is the file that describes a project.
const ConfigName = "seatrial.yaml"

// ConfigVersion is the version of the config that is written and read.
const ConfigVersion = 1

// Stdin is the path that stands for standard input.
const Stdin = "-"

// ConfigSchema is the JSON Schema of [Config]. A test keeps the two alike.
//
//go:embed seatrial.schema.json
var ConfigSchema string

// Config is the content of seatrial.yaml. Finding files hold one too.
type Config struct {
	Version int `json:"version"`
	ReleaseConfig
	Samples []string `json:"samples,omitempty"`
	// CRDs, if given, are those whose resources are tested. All other samples are prerequisites.
	CRDs  []string `json:"crds,omitempty"`
	Focus []string `json:"focus,omitempty"`
	// KubernetesVersion, if set, is an older release for the API server to emulate.
	KubernetesVersion string         `json:"kubernetesVersion,omitempty"`
	Previous          *ReleaseConfig `json:"previous,omitempty"`
	// AllowUnisolated lets the operator run as a plain process where nothing can confine it.
	AllowUnisolated bool `json:"allowUnisolated,omitempty"`
	Own
	Policy
	// File is where it was read, if anywhere.
	File string `json:"-"`
}

// ReleaseConfig says how to install and run one version of the operator.
type ReleaseConfig struct {
	// Ref, if set, is the git commit from which the release's paths are read.
	Ref        string        `json:"ref,omitempty"`
	Install    []string      `json:"install,omitempty"`
	Helm       render.Values `json:"helm,omitzero"`
	Operator   string        `json:"operator,omitempty"`
	BuildFlags []string      `json:"buildFlags,omitzero"`
	// OperatorImage, a reference or a path, takes the place of Operator.
	OperatorImage string `json:"operatorImage,omitempty"`
	// Command, if set, is run in the folder Operator, and nothing is built.
	Command []string `json:"command,omitempty"`
	// Files are further paths that an isolated operator may read.
	Files []string `json:"files,omitempty"`
	// Deployment and Container are needed only if the manifests have several candidates.
	Deployment string            `json:"deployment,omitempty"`
	Container  string            `json:"container,omitempty"`
	Args       []string          `json:"args,omitzero"`
	Env        map[string]string `json:"env,omitzero"`
}

// ReadConfig reads the seatrial.yaml in dir, or the file dir, and makes its
// paths absolute. If there is none, the config is empty.
func ReadConfig(dir string) (Config, error) {
	file := filepath.Join(dir, ConfigName)
	if info, err := os.Stat(dir); err != nil {
		return Config{}, fmt.Errorf("%s: no such directory", dir)
	} else if !info.IsDir() {
		file = dir
	}
	text, err := yamlfile.Read(file)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{Version: ConfigVersion}, nil
	}
	if err != nil {
		return Config{}, err
	}
	var config Config
	// A newer file will have unknown keys, so report its version instead.
	if err := DecodeStrictly(text, &config); err != nil && config.Version <= ConfigVersion {
		return Config{}, fmt.Errorf("%s: %w", file, err)
	}
	if config.Version == 0 {
		return Config{}, fmt.Errorf("%s: add the line \"version: %d\"", file, ConfigVersion)
	}
	if config.Version != ConfigVersion {
		return Config{}, fmt.Errorf("%s: it has version %d, and this seatrial reads version %d; install a newer one", file, config.Version, ConfigVersion)
	}
	if err := cmp.Or(config.Policy.validate(text), config.Own.validate(text)); err != nil {
		return Config{}, fmt.Errorf("%s: %w", file, err)
	}
	if len(config.Command) > 0 {
		config.Operator = cmp.Or(config.Operator, ".")
	}
	// With a ref, a command runs where the current one does.
	if old := config.Previous; old != nil && len(old.Command) > 0 && (old.Ref == "" || len(config.Command) == 0) {
		old.Operator = cmp.Or(old.Operator, ".")
	}
	config.File, _ = filepath.Abs(file)
	return config.Resolved(filepath.Dir(file)), nil
}

// Resolved returns the config with paths that were relative to dir made absolute.
func (c Config) Resolved(dir string) Config {
	return c.WithPaths(func(path string) string {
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
	return c.WithPaths(func(path string) string {
		if relative, err := filepath.Rel(dir, path); err == nil && within(dir) && within(path) {
			return relative
		}
		return path
	})
}

// WithPaths returns the config with every path converted.
func (c Config) WithPaths(convert func(string) string) Config {
	c.ReleaseConfig, c.Samples, c.Own = c.ReleaseConfig.mapPaths(convert), mapEach(c.Samples, convert), c.Own.mapPaths(convert)
	if c.File != "" {
		c.File = convert(c.File)
	}
	if c.Previous != nil {
		c.Previous = new(c.Previous.mapPaths(convert))
	}
	return c
}

func (r ReleaseConfig) mapPaths(convert func(string) string) ReleaseConfig {
	if r.Operator != "" {
		r.Operator = convert(r.Operator)
	}
	r.OperatorImage = mapImagePath(r.OperatorImage, convert)
	r.Install, r.Files, r.Helm.Files = mapEach(r.Install, convert), mapEach(r.Files, convert), mapEach(r.Helm.Files, convert)
	r.Args, r.Env = slices.Clone(r.Args), maps.Clone(r.Env)
	return r
}

func mapEach(paths []string, convert func(string) string) (converted []string) {
	for _, path := range paths {
		if path != Stdin {
			path = convert(path)
		}
		converted = append(converted, path)
	}
	return converted
}

// Overridden returns the config with everything that flags give in place of its own.
func (c Config) Overridden(flags Config) Config {
	c.ReleaseConfig = c.overridden(flags.ReleaseConfig)
	c.KubernetesVersion = cmp.Or(flags.KubernetesVersion, c.KubernetesVersion)
	if len(flags.Samples) > 0 {
		c.Samples = flags.Samples
	}
	if with := flags.Previous; with != nil && (with.Ref != "" || with.HasOperator() || len(with.Install) > 0) {
		previous := *cmp.Or(c.Previous, &ReleaseConfig{})
		switch {
		case with.Ref != "" && previous.Ref == "": // its paths lead to a release that is kept in the work tree
			previous.Install, previous.Operator, previous.OperatorImage = nil, "", ""
		case with.Ref == "" && with.HasOperator():
			previous.Ref = ""
		}
		c.Previous = new(previous.overridden(*with))
	}
	return c
}

// HasOperator reports whether it says what to run.
func (r ReleaseConfig) HasOperator() bool { return r.Operator != "" || r.OperatorImage != "" }

func (r ReleaseConfig) hasTwoOperators() bool { return r.Operator != "" && r.OperatorImage != "" }

func (r ReleaseConfig) overridden(with ReleaseConfig) ReleaseConfig {
	if r.Ref = cmp.Or(with.Ref, r.Ref); with.HasOperator() {
		r.Operator, r.OperatorImage = with.Operator, with.OperatorImage
	}
	if with.OperatorImage != "" {
		r.Command, r.Files, r.BuildFlags = nil, nil, nil
	}
	if len(with.Install) > 0 {
		r.Install = with.Install
	}
	// As with Helm itself, values are layered.
	r.Helm.Files, r.Helm.Set = slices.Concat(r.Helm.Files, with.Helm.Files), slices.Concat(r.Helm.Set, with.Helm.Set)
	return r
}

// previous fills in what the previous release leaves to the current one.
func (c Config) previous() ReleaseConfig {
	old, current := *c.Previous, c.ReleaseConfig
	if len(old.Install) == 0 { // the same manifests need the same choices
		old.Install = current.Install
		old.Deployment, old.Container = cmp.Or(old.Deployment, current.Deployment), cmp.Or(old.Container, current.Container)
		old.Helm.Files, old.Helm.Set = orInherited(old.Helm.Files, current.Helm.Files), orInherited(old.Helm.Set, current.Helm.Set)
	}
	if old.Ref != "" {
		if old.OperatorImage == "" {
			old.Operator, old.Command = cmp.Or(old.Operator, current.Operator), orInherited(old.Command, current.Command)
		}
		old.BuildFlags, old.Args, old.Files = orInherited(old.BuildFlags, current.BuildFlags), orInherited(old.Args, current.Args), orInherited(old.Files, current.Files)
		if old.Env == nil {
			old.Env = current.Env
		}
	} else if old.Command == nil && len(current.Command) > 0 && isDir(old.Operator) && !hasGoFiles(old.Operator) {
		old.Command, old.Files = current.Command, orInherited(old.Files, current.Files)
	}
	return old
}

func hasGoFiles(dir string) bool {
	found, _ := fs.Glob(os.DirFS(dir), "*.go")
	return len(found) > 0
}

// orInherited inherits only if own is missing. An empty list overrides.
func orInherited(own, inherited []string) []string {
	if own == nil {
		return inherited
	}
	return own
}
