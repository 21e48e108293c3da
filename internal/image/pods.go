package image

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"

	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// Replacements give another source for a reference. A key with no tag stands for every tag and digest of its repository.
type Replacements map[string]string

// Check names the first key that is wrong.
func (r Replacements) Check() (key string, _ error) {
	for _, key := range slices.Sorted(maps.Keys(r)) {
		if _, err := name.ParseReference(key); err != nil {
			return key, fmt.Errorf("%q is no reference; write it as the pod has it, such as example.com/store:1.2", key)
		}
		if _, err := name.ParseReference(r[key]); err != nil && !IsPath(r[key]) {
			return key, fmt.Errorf("%s needs a replacement: another reference, or a path that begins with ./", key)
		}
	}
	return "", nil
}

// sourceOf takes valkey/valkey and its full name for the same.
func (r Replacements) sourceOf(reference string) string {
	wanted, err := name.ParseReference(reference)
	if err != nil {
		return reference
	}
	source := reference
	for _, key := range slices.Sorted(maps.Keys(r)) {
		ref, err := name.ParseReference(key)
		isAnyTag := !strings.ContainsAny(key[strings.LastIndex(key, "/")+1:], ":@")
		switch {
		case err != nil:
		case !isAnyTag && ref.Name() == wanted.Name():
			return r[key]
		case isAnyTag && ref.Context().Name() == wanted.Context().Name():
			source = r[key]
		}
	}
	return source
}

// ForPods returns a function that gets each image once, however many pods ask for it, so that a tag means one image for a whole run.
func (s Store) ForPods(ctx context.Context, replacements Replacements) func(reference string) (*protocol.Image, error) {
	var known sync.Map
	return func(reference string) (*protocol.Image, error) {
		source := replacements.sourceOf(reference)
		if source == reference && IsPath(reference) { // only the user may name a file
			return nil, fmt.Errorf("the image %s: it is no reference", reference)
		}
		get, _ := known.LoadOrStore(source, sync.OnceValues(func() (*protocol.Image, error) { return s.Get(ctx, source) }))
		found, err := get.(func() (*protocol.Image, error))()
		if err != nil && source == reference {
			err = fmt.Errorf("%w. To run another in its place, put it under images in seatrial.yaml, as in images: {%q: ./image.tar}", err, reference)
		}
		return found, err
	}
}
