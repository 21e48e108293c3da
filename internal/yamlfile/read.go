// Package yamlfile reads YAML and JSON files with one parser, go.yaml.in/yaml/v3. It gives
// the values that kubectl would, and refuses what is too large or too deep.
package yamlfile

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Read returns a file as UTF-8, whichever byte-order mark it has.
func Read(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Size() > maxSize {
		return nil, tooLarge(file)
	}
	return ReadAll(f, file)
}

// ReadAll is [Read] for a stream, which errors call name.
func ReadAll(from io.Reader, name string) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(from, maxSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > maxSize {
		return nil, tooLarge(name)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; save it as UTF-8", name, err)
	}
	return text, nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: it is larger than %d MB; split it", name, maxSize>>20)
}
