package project

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/seatrial/seatrial/internal/gocover"
	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// Build gives each release its executable or its image, and builds those that are Go packages.
// While a build lasts, it calls progress now and then with a line to show.
func (p *Project) Build(ctx context.Context, cleanup *janitor.Janitor, progress func(string)) (err error) {
	current := p.Config.ReleaseConfig
	if !p.buildCounted(ctx, cleanup, progress) {
		p.Current.Program, err = program(ctx, cleanup, current, "current", progress)
	}
	if err != nil || p.Previous == nil {
		return err
	}
	old := p.Config.previous()
	if old.Ref == current.Ref && old.Operator == current.Operator && old.OperatorImage == "" && slices.Equal(old.BuildFlags, current.BuildFlags) && len(old.Command)+len(current.Command) == 0 {
		old.Ref, old.Operator, old.BuildFlags = "", p.Current.Executable, nil
	}
	if p.Previous.Program, err = program(ctx, cleanup, old, "previous", progress); err != nil {
		return fmt.Errorf("in the previous release: %w", err)
	}
	return nil
}

// buildCounted builds a Go package with counters, and reports whether it could. A plain build then says what is wrong, if anything.
func (p *Project) buildCounted(ctx context.Context, cleanup *janitor.Janitor, progress func(string)) bool {
	release, dir := p.Config.ReleaseConfig, p.Config.Operator
	if strings.HasSuffix(dir, ".go") {
		dir = filepath.Dir(dir)
	}
	isTaken := func(flag string) bool { return strings.HasPrefix(strings.TrimLeft(flag, "-"), "overlay") }
	if release.Ref != "" || release.OperatorImage != "" || len(release.Command) > 0 || !hasGoFiles(dir) || slices.ContainsFunc(release.BuildFlags, isTaken) {
		return false
	}
	overlay, code, err := gocover.Instrument(ctx, dir, release.BuildFlags, cleanup.Dir)
	if err == nil {
		release.BuildFlags = append(slices.Clone(release.BuildFlags), "-overlay="+overlay)
		p.Current.Program, err = program(ctx, cleanup, release, "current", progress)
	}
	if err != nil {
		p.note("The operator does not build with counters, so the report does not say which of its code ran.")
		return false
	}
	p.Code, p.Current.Blocks = code, len(code.Blocks)
	return true
}

func program(ctx context.Context, cleanup *janitor.Janitor, release ReleaseConfig, name string, progress func(string)) (program protocol.Program, err error) {
	if release.OperatorImage != "" {
		store := image.Store{Scratch: cleanup.Dir, Progress: progress}
		if store.Dir, err = image.CacheDir(); err == nil {
			program.Image, err = store.Get(ctx, release.OperatorImage)
		}
		return program, err
	}
	if release.Ref != "" {
		if release, err = checkOut(ctx, release, filepath.Join(cleanup.Dir, name+"-source")); err != nil {
			return program, err
		}
	}
	for _, path := range release.Files {
		if _, err := os.Stat(path); err != nil {
			return program, fmt.Errorf("%s, which is listed under files in %s: no such file or folder", DisplayPath(path), ConfigName)
		}
	}
	if len(release.Command) > 0 {
		return commandProgram(release)
	}
	program.Files = release.Files
	program.Executable, err = executable(ctx, cleanup, release.Operator, release.BuildFlags, name, progress)
	return program, err
}

func executable(ctx context.Context, cleanup *janitor.Janitor, path string, flags []string, name string, progress func(string)) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", fmt.Errorf("the operator %s does not exist: give an executable, or the folder of a Go main package", DisplayPath(path))
	case strings.HasSuffix(path, ".go"):
		path = filepath.Dir(path)
	case info.IsDir():
	case info.Mode()&0o111 == 0:
		return "", fmt.Errorf("the operator %s is not executable: run chmod +x on it", DisplayPath(path))
	default:
		return path, nil
	}

	built := filepath.Join(cleanup.Dir, name)
	var output buildOutput
	cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-v"}, flags, []string{"-o", built, "."})...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = path, &output, &output
	cmd.Env = append(cmd.Environ(), "GOTMPDIR="+cleanup.Dir)
	release, err := cleanup.Launch(cmd)
	if err != nil {
		return "", fmt.Errorf("building the operator %s needs Go: %w", DisplayPath(path), err)
	}
	defer release()
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	err = whileWaiting(ended, func(elapsed time.Duration) {
		progress(fmt.Sprintf("building the %s release for %s: %s", name, elapsed, output.progress()))
	})
	if err != nil {
		return "", fmt.Errorf("the operator %s does not build:\n    %s", DisplayPath(path), strings.Join(output.lastMessages(), "\n    "))
	}
	if info, err := os.Stat(built); err != nil || info.Mode()&0o111 == 0 {
		return "", fmt.Errorf("the operator %s is not a main package: give the folder that has func main", DisplayPath(path))
	}
	return built, nil
}
