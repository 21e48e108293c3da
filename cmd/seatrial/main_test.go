package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// The test binary is seatrial too, which saves linking Kubernetes a second time.
const beSeatrial = "SEATRIAL_TEST_MAIN"

// full is set by .ci/full: every check then meets every planted bug, on every field.
var full = os.Getenv("SEATRIAL_FULL") != ""

var (
	examples, _ = filepath.Abs("../../examples")
	binDir      string
)

func TestMain(m *testing.M) {
	if os.Getenv(beSeatrial) != "" || os.Getenv(protocol.WorkerEnv) != "" {
		main()
	}
	var err error
	if binDir, err = os.MkdirTemp("", "operators-"); err != nil {
		panic(err)
	}
	status := m.Run()
	_ = os.RemoveAll(binDir)
	os.Exit(status)
}

var builds sync.Map

// built returns the executable of a main package, which is built once for all tests.
func built(t testing.TB, dir string) string {
	t.Helper()
	build, _ := builds.LoadOrStore(dir, sync.OnceValues(func() (string, error) {
		executable := filepath.Join(binDir, filepath.Base(dir))
		cmd := exec.Command("go", "build", "-o", executable, ".")
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, output)
		}
		return executable, nil
	}))
	executable, err := build.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return executable
}

// flawedConfig describes the example operator, started with args.
func flawedConfig(t testing.TB, args ...string) project.Config {
	dir := filepath.Join(examples, "flawed")
	operator := built(t, dir)
	return project.Config{
		Version:       1,
		ReleaseConfig: project.ReleaseConfig{Install: []string{filepath.Join(dir, "deploy")}, Operator: operator, Args: args},
		Samples:       []string{filepath.Join(dir, "sample.yaml")},
		Previous:      &project.ReleaseConfig{Operator: operator, Args: append(without(args, "--bug="), "--previous")},
	}
}

func without(args []string, prefix string) (rest []string) {
	for _, arg := range args {
		if !strings.HasPrefix(arg, prefix) {
			rest = append(rest, arg)
		}
	}
	return rest
}

// projectDir returns a new folder with config as its seatrial.yaml.
func projectDir(t testing.TB, config project.Config) string {
	t.Helper()
	dir := t.TempDir()
	writeConfig(t, dir, config)
	return dir
}

func writeConfig(t testing.TB, dir string, config project.Config) {
	t.Helper()
	encoded, err := yaml.Marshal(config)
	if err != nil {
		t.Fatal(err)
	}
	writeFile(t, filepath.Join(dir, project.ConfigName), string(encoded))
}

func writeFile(t testing.TB, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

// A command is one run of seatrial, with a temporary directory of its own.
type command struct {
	*exec.Cmd
	t      testing.TB
	temp   string
	output lockedBuffer
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func seatrial(t testing.TB, dir string, args ...string) *command {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	c := &command{Cmd: exec.CommandContext(t.Context(), self, args...), t: t, temp: t.TempDir()}
	c.Dir, c.Env = dir, append(os.Environ(), beSeatrial+"=1", "TMPDIR="+c.temp)
	c.Stdout, c.Stderr = &c.output, &c.output
	return c
}

func (c *command) start() *command {
	c.t.Helper()
	if err := c.Start(); err != nil {
		c.t.Fatal(err)
	}
	return c
}

// finish runs the command to its end, which must leave no file behind.
func (c *command) finish() (status int) {
	c.t.Helper()
	if c.Process == nil {
		c.start()
	}
	var exit *exec.ExitError
	if err := c.Wait(); err != nil && !errors.As(err, &exit) {
		c.t.Fatal(err)
	}
	if left, _ := os.ReadDir(c.temp); len(left) > 0 {
		c.t.Errorf("it left %s in its temporary directory", left[0].Name())
	}
	return c.ProcessState.ExitCode()
}

// expect runs the command, and checks its exit status and that its output has each text, however wrapped.
func (c *command) expect(status int, texts ...string) *command {
	c.t.Helper()
	if got := c.finish(); got != status {
		c.t.Fatalf("exit status %d, want %d:\n%s", got, status, c.output.String())
	}
	unwrapped := strings.Join(strings.Fields(c.output.String()), " ")
	for _, text := range texts {
		if !strings.Contains(unwrapped, text) {
			c.t.Errorf("the output lacks %q:\n%s", text, c.output.String())
		}
	}
	return c
}

func (c *command) report() (r finding.Report) {
	c.t.Helper()
	encoded, err := os.ReadFile(filepath.Join(c.Dir, "seatrial-out", "report.json"))
	if err == nil {
		err = json.Unmarshal(encoded, &r)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return r
}

func coverageOf(r finding.Report, field string) finding.Coverage {
	for _, c := range r.Coverage {
		if c.Field == field {
			return c
		}
	}
	return finding.Coverage{}
}
