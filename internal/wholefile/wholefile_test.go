package wholefile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWriteKeepsTheModeAndReplacesAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "baseline.yaml")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Chmod(path, 0o660), os.Link(path, path+".open"), Write(path, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	now, _ := os.ReadFile(path)
	before, _ := os.ReadFile(path + ".open")
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o660 || string(now) != "new" || string(before) != "old" {
		t.Errorf("it has %q, the old file has %q, and its state is %v, %v", now, before, info, err)
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 2 {
		t.Errorf("it leaves %v", left)
	}
}
