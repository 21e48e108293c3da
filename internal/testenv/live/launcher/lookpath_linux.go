package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
)

// LookPath finds a command's program as a shell inside root would.
func LookPath(root string, c Command) (string, error) {
	name, dirs := c.Args[0], []string{""}
	for _, entry := range c.Env {
		if list, found := strings.CutPrefix(entry, "PATH="); found && !strings.Contains(name, "/") {
			dirs = filepath.SplitList(list)
		}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Dir, path)
		}
		outside, err := securejoin.SecureJoin(root, path)
		if info, statErr := os.Stat(outside); err == nil && statErr == nil && !info.IsDir() && info.Mode()&0o111 != 0 {
			return path, nil
		}
	}
	return "", fmt.Errorf("exec: %q: executable file not found in $PATH", name)
}
