package image

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	securejoin "github.com/cyphar/filepath-securejoin"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

func (s Store) unpack(ctx context.Context, img v1.Image, digests []v1.Hash, source, root string) error {
	layers, err := img.Layers()
	if err != nil {
		return err
	}
	if len(layers) != len(digests) {
		return errors.New("it is damaged: its config names other layers than it has")
	}
	for i, layer := range layers {
		s.Progress(fmt.Sprintf("unpacking layer %d of %d of %s", i+1, len(layers), source))
		if err := unpackLayer(ctx, layer, digests[i], root); err != nil {
			return fmt.Errorf("layer %d: %w", i+1, err)
		}
	}
	return nil
}

// unpackLayer checks the content against the config, whose digest names it in the store.
func unpackLayer(ctx context.Context, layer v1.Layer, want v1.Hash, root string) error {
	content, err := layer.Uncompressed()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	digest, err := v1.Hasher(want.Algorithm)
	if err != nil {
		return err
	}
	hashed := io.TeeReader(content, digest)
	if err := extract(ctx, hashed, root); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, hashed); err != nil {
		return err
	}
	if fmt.Sprintf("%x", digest.Sum(nil)) != want.Hex {
		return errors.New("it is damaged: its digest is not the one in the image's config")
	}
	return nil
}

// A whiteout deletes what lower layers have: one name, or all that is in its folder.
const whiteout, opaqueWhiteout = ".wh.", ".wh..wh..opq"

// extract applies one layer. Links are followed as if root were "/", so nothing is written outside it.
func extract(ctx context.Context, layer io.Reader, root string) error {
	e := extraction{root: root, own: map[string]bool{}}
	for entries := tar.NewReader(layer); ctx.Err() == nil; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := e.apply(header, entries); err != nil {
			return fmt.Errorf("%q: %w", header.Name, err)
		}
	}
	return ctx.Err()
}

type extraction struct {
	root string
	// own has what this layer has written, with the folders above it.
	own map[string]bool
}

// place follows the links in a name, all but the last.
func (e extraction) place(name string) (string, error) {
	dir, base := path.Split(path.Clean("/" + name))
	parent, err := securejoin.SecureJoin(e.root, dir)
	return filepath.Join(parent, base), err
}

func (e extraction) apply(header *tar.Header, content io.Reader) error {
	target, err := e.place(header.Name)
	if err != nil || target == e.root {
		return err
	}
	dir, base := filepath.Dir(target), filepath.Base(target)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if base == opaqueWhiteout {
		return e.removeLower(dir)
	}
	if name, isWhiteout := strings.CutPrefix(base, whiteout); isWhiteout {
		if name == "" || name == "." || name == ".." {
			return errors.New("it is a whiteout of no file")
		}
		return os.RemoveAll(filepath.Join(dir, name))
	}
	for above := target; above != e.root; above = filepath.Dir(above) {
		e.own[above] = true
	}
	if old, err := os.Lstat(target); err == nil && (!old.IsDir() || header.Typeflag != tar.TypeDir) {
		if err := os.RemoveAll(target); err != nil {
			return err
		}
	}
	// The user owns every file, and must be able to read and delete it. None is setuid.
	mode := header.FileInfo().Mode().Perm() | 0o600
	switch header.Typeflag {
	case tar.TypeDir:
		return errors.Join(os.MkdirAll(target, 0o700), os.Chmod(target, mode|0o700))
	case tar.TypeSymlink:
		return os.Symlink(header.Linkname, target)
	case tar.TypeLink:
		original, err := e.place(header.Linkname)
		if err != nil {
			return err
		}
		return os.Link(original, target)
	case tar.TypeReg:
		file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Chmod(mode), file.Close(), os.Chtimes(target, header.ModTime, header.ModTime)) // Python's bytecode goes by that time
	}
	return nil // a device, which only root could make
}

func (e extraction) removeLower(dir string) error {
	return filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == dir || e.own[name] {
			return err
		}
		if err := os.RemoveAll(name); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}
