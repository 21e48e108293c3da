package report

import (
	"encoding/json"
	"errors"
	"path/filepath"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/wholefile"
)

const (
	jsonName     = finding.ReportName
	junitName    = "junit.xml"
	sarifName    = "report.sarif"
	markdownName = "summary.md"
	htmlName     = "report.html"
	traceName    = "trace.txt"
)

// Write saves every view in dir. One that fails does not keep back the others.
func Write(r *finding.Report, dir string) (err error) {
	v := view{r}
	for _, file := range []struct {
		name   string
		render func() ([]byte, error)
	}{
		{jsonName, func() ([]byte, error) { return indented(r) }},
		{junitName, v.junit},
		{sarifName, v.sarif},
		{markdownName, func() ([]byte, error) { return v.markdown(), nil }},
		{htmlName, func() ([]byte, error) { return v.html(dir) }},
	} {
		content, failed := file.render()
		if failed == nil {
			failed = writeOwn(filepath.Join(dir, file.name), content)
		}
		err = errors.Join(err, failed)
	}
	return err
}

// WriteFindingFiles saves them under the output folder. One that fails does not keep back the others.
func WriteFindingFiles(out string, files ...finding.File) (err error) {
	for _, file := range files {
		content, failed := file.Encode(out)
		if failed == nil {
			failed = writeOwn(finding.FilePath(out, file.ID), content)
		}
		err = errors.Join(err, failed)
	}
	return err
}

func indented[T any](document T) ([]byte, error) {
	encoded, err := json.MarshalIndent(document, "", "  ")
	return append(encoded, '\n'), err
}

// writeOwn is for the output folder, where a file of the user's may have the same name.
func writeOwn(path string, content []byte) error {
	if err := mayReplace(path); err != nil {
		return err
	}
	return wholefile.Write(path, content)
}
