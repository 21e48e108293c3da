package image

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// IsPath reports whether a source is a layout or an archive. No reference begins with a dot or a slash.
func IsPath(source string) bool {
	return strings.HasPrefix(source, ".") || filepath.IsAbs(source) || strings.HasSuffix(source, ".tar")
}

func (s Store) open(ctx context.Context, source string) (v1.Image, error) {
	if !IsPath(source) {
		return pull(ctx, source)
	}
	info, err := os.Stat(source)
	if err != nil {
		return nil, errors.New("no such file or folder")
	}
	if info.IsDir() {
		return fromLayout(source)
	}
	if img, err := tarball.ImageFromPath(source, nil); err == nil {
		return img, nil
	}
	archive, err := os.Open(source)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	dir, err := os.MkdirTemp(s.Scratch, "layout-")
	if err == nil {
		err = extract(ctx, archive, dir)
	}
	if err != nil {
		return nil, fmt.Errorf("it is no plain tar archive of one image, such as `docker save` writes: %w", err)
	}
	return fromLayout(dir)
}

func pull(ctx context.Context, source string) (v1.Image, error) {
	ref, err := name.ParseReference(source)
	if err != nil {
		return nil, errors.New("it is no reference such as example.com/operator:1.2; begin a path with ./")
	}
	img, err := remote.Image(ref, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain), remote.WithPlatform(platform))
	if answer, is := errors.AsType[*transport.Error](err); is && (answer.StatusCode == http.StatusUnauthorized || answer.StatusCode == http.StatusForbidden) {
		return nil, fmt.Errorf("its registry refuses it; check its name, and log in as with `docker login %s`: %w", ref.Context().RegistryStr(), err)
	} else if err != nil {
		return nil, fmt.Errorf("it cannot be pulled; check its name and tag, or give the path of an archive from `docker save`: %w", err)
	}
	return img, nil
}

func fromLayout(dir string) (v1.Image, error) {
	index, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return nil, errors.New("it has no index.json; give an OCI layout, or an archive of one image")
	}
	images, err := imagesIn(index)
	if err != nil {
		return nil, err
	}
	if len(images) != 1 {
		return nil, fmt.Errorf("it has %d images for %s; save just one", len(images), platform)
	}
	return images[0], nil
}

// imagesIn has those for this machine, each once, whatever number of tags it has.
func imagesIn(index v1.ImageIndex) (images []v1.Image, _ error) {
	var seen []v1.Hash
	fits := func(d v1.Descriptor) bool {
		isNew := !slices.Contains(seen, d.Digest)
		seen = append(seen, d.Digest)
		return isNew && (d.Platform == nil || d.Platform.Satisfies(platform))
	}
	images, err := partial.FindImages(index, fits)
	if err != nil {
		return nil, err
	}
	seen = nil
	nested, err := partial.FindIndexes(index, fits)
	for _, inner := range nested {
		more, innerErr := imagesIn(inner)
		images, err = append(images, more...), errors.Join(err, innerErr)
	}
	return images, err
}
