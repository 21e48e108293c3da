package source

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Digest is the same for the same operator in any checkout. A Go package is known by the source
// of its module, since what it builds to depends on the folder and on stray files in the work tree.
func Digest(operator string) string {
	digest := sha256.New()
	if info, err := os.Stat(operator); err == nil && info.IsDir() {
		module := above(operator, "go.mod")
		name, _ := filepath.Rel(module, operator)
		fmt.Fprintln(digest, name)
		walk(module, []string{".go", "go.mod", "go.sum"}, func(path string, content []byte) {
			if !strings.HasSuffix(path, "_test.go") {
				name, _ := filepath.Rel(module, path)
				fmt.Fprintf(digest, "%s %x\n", name, sha256.Sum256(content))
			}
		})
	} else if file, err := os.Open(operator); err == nil {
		defer file.Close()
		_, _ = io.Copy(digest, file) // one that cannot be read does not start either
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:8])
}
