package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/finding"
)

// ownContent tells seatrial's files in an output folder from others of the same name. It goes by
// their content, and not by a list kept beside them, so that it knows those of every release.
var ownContent = map[string]func(io.Reader) bool{
	jsonName:     hasKeys("version", "summary", "checks", "coverage", "findings", "flaky"),
	junitName:    begins(`^<\?xml[^>]*>\s*<testsuites name="seatrial"`),
	sarifName:    isOwnSARIF,
	markdownName: begins(`^## seatrial: `),
	htmlName:     begins(`^<!DOCTYPE html>(?s:.*)<title>seatrial: `),
	traceName:    begins(`^=== (\d\d:\d\d:\d\d took |\d+ verdicts?\n)`),
}

var isOwnFinding = hasKeys("version", "id", "check", "project", "sample")

func begins(pattern string) func(io.Reader) bool {
	const head = 1024
	compiled := regexp.MustCompile(pattern)
	return func(file io.Reader) bool {
		content, _ := io.ReadAll(io.LimitReader(file, head))
		return compiled.Match(content)
	}
}

func hasKeys(keys ...string) func(io.Reader) bool {
	return func(file io.Reader) bool {
		content, _ := io.ReadAll(file)
		var document map[string]json.RawMessage
		if json.Unmarshal(content, &document) != nil && yaml.Unmarshal(content, &document) != nil {
			return false
		}
		return !slices.ContainsFunc(keys, func(key string) bool { return document[key] == nil })
	}
}

func isOwnSARIF(file io.Reader) bool {
	var log sarifLog
	return json.NewDecoder(file).Decode(&log) == nil && len(log.Runs) == 1 && log.Runs[0].Tool.Driver.Name == "seatrial"
}

// isOwn reports whether path is, or links to, a file that seatrial wrote.
func isOwn(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if recognise, isReport := ownContent[filepath.Base(path)]; isReport {
		return recognise(file)
	}
	return isOwnFinding(file)
}

// mayReplace returns an error if something would be lost that seatrial did not write.
func mayReplace(path string) error {
	info, err := os.Stat(path)
	if err != nil || info.Mode().IsRegular() && info.Size() == 0 || isOwn(path) {
		return nil // writing says what is wrong with a path
	}
	return fmt.Errorf("%s was not written by seatrial, and is not overwritten; move it away, or choose another folder with --out", path)
}

// Clear removes the reports and the trace of an earlier run, so that none can pass for those of one that fails. Finding files stay.
func Clear(out string) (err error) {
	for name := range ownContent {
		path := filepath.Join(out, name)
		if !isOwn(path) {
			continue
		}
		if info, failed := os.Lstat(path); failed == nil && info.Mode()&fs.ModeSymlink != 0 { // the link is the user's
			err = errors.Join(err, os.Truncate(path, 0))
		} else {
			err = errors.Join(err, os.Remove(path))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot remove the earlier report from %s; choose another folder with --out: %w", out, err)
	}
	return nil
}

// Prepare makes the output folder, so that a run does not find out at its end that it cannot write there.
func Prepare(out string) error {
	for _, name := range slices.Sorted(maps.Keys(ownContent)) {
		if name == traceName { // most runs write none
			continue
		}
		if err := mayReplace(filepath.Join(out, name)); err != nil {
			return err
		}
	}
	findings := filepath.Dir(finding.FilePath(out, ""))
	if err := errors.Join(os.MkdirAll(findings, 0o755), probe(out), probe(findings)); err != nil {
		return fmt.Errorf("cannot write to %s; choose another folder with --out: %w", out, err)
	}
	return nil
}

func probe(dir string) error {
	file, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
