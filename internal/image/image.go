// Package image gets a container image from a registry, an OCI layout or an archive, and unpacks it into a cache.
package image

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

var platform = v1.Platform{OS: "linux", Architecture: runtime.GOARCH}

// A Store unpacks each image once, into a folder that is named after its digest.
type Store struct {
	Dir string
	// Scratch is for what need not last.
	Scratch string
	// Progress gets a line to show, now and then.
	Progress func(string)
}

// CacheDir is the user's own. Its last part is the version of its format.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "seatrial", "images", "v1"), err
}

// Get takes a reference, or a path as [IsPath] tells them apart.
func (s Store) Get(ctx context.Context, source string) (*protocol.Image, error) {
	unpacked, err := s.get(ctx, source)
	if err != nil {
		return nil, fmt.Errorf("the image %s: %w", source, err)
	}
	return unpacked, nil
}

func (s Store) get(ctx context.Context, source string) (*protocol.Image, error) {
	img, err := s.open(ctx, source)
	if err != nil {
		return nil, err
	}
	config, err := img.ConfigFile()
	if err != nil {
		return nil, err
	}
	if its := config.Platform(); its != nil && !its.Satisfies(platform) {
		return nil, fmt.Errorf("it is for %s; build or choose one for %s", its, platform)
	}
	// The config has the digest of each layer's content, so this is the same from any source and with any compression.
	id, err := img.ConfigName()
	if err != nil {
		return nil, err
	}
	root := filepath.Join(s.Dir, id.Algorithm+"-"+id.Hex)
	if err := s.fill(root, func(dir string) error { return s.unpack(ctx, img, config.RootFS.DiffIDs, source, dir) }); err != nil {
		return nil, err
	}
	c := config.Config
	return &protocol.Image{
		Root: root, Entrypoint: c.Entrypoint, Cmd: c.Cmd, Env: c.Env, WorkingDir: c.WorkingDir,
		User: c.User, StopSignal: c.StopSignal, Volumes: slices.Sorted(maps.Keys(c.Volumes)),
	}, nil
}

// fill gives a folder its name only once it is whole. The lock lets runs share the store, and one clear up after another that was killed.
func (s Store) fill(root string, write func(dir string) error) error {
	if _, err := os.Stat(root); err == nil {
		return nil
	}
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return fmt.Errorf("%w; set XDG_CACHE_HOME to a folder that you can write", err)
	}
	lock, err := os.Open(s.Dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	if _, err := os.Stat(root); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	partial := filepath.Join(s.Dir, "partial")
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return err
	}
	if err := write(partial); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return os.Rename(partial, root)
}
