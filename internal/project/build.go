package project

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/seatrial/seatrial/internal/janitor"
)

// Build gives each release its executable, and builds those that are Go packages.
func (p *Project) Build(ctx context.Context, sweeper *janitor.Janitor) (err error) {
	p.Current.Executable, err = executable(ctx, sweeper, p.Config.Operator, "current")
	if err != nil || p.Previous == nil {
		return err
	}
	if p.Previous.Executable = p.Current.Executable; p.Config.Previous.Operator != p.Config.Operator {
		p.Previous.Executable, err = executable(ctx, sweeper, p.Config.Previous.Operator, "previous")
	}
	return err
}

func executable(ctx context.Context, sweeper *janitor.Janitor, path, name string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", fmt.Errorf("the operator %s does not exist: give an executable, or the folder of a Go main package", shown(path))
	case strings.HasSuffix(path, ".go"):
		path = filepath.Dir(path)
	case info.IsDir():
	case info.Mode()&0o111 == 0:
		return "", fmt.Errorf("the operator %s is not executable: run chmod +x on it", shown(path))
	default:
		return path, nil
	}

	built := filepath.Join(sweeper.Dir, name)
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", "build", "-o", built, ".")
	cmd.Dir, cmd.Stdout, cmd.Stderr = path, &output, &output
	cmd.Env = append(cmd.Environ(), "GOTMPDIR="+sweeper.Dir)
	release, err := sweeper.Launch(cmd)
	if err != nil {
		return "", fmt.Errorf("building the operator %s needs Go: %w", shown(path), err)
	}
	defer release()
	if err := cmd.Wait(); err != nil {
		lines := strings.Split(strings.TrimSpace(output.String()), "\n")
		return "", fmt.Errorf("the operator %s does not build:\n    %s", shown(path), strings.Join(lines[max(0, len(lines)-20):], "\n    "))
	}
	if info, err := os.Stat(built); err != nil || info.Mode()&0o111 == 0 {
		return "", fmt.Errorf("the operator %s is not a main package: give the folder that has func main", shown(path))
	}
	return built, nil
}
