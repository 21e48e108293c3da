package project

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// validateLive names the line of an entry in text, which may be empty.
func (o Own) validateLive(text []byte) error {
	if key, err := o.Images.Check(); err != nil {
		return fmt.Errorf("%sunder images: %w", LineOf(text, "images", key), err)
	}
	for i, observer := range o.Observers {
		place := LineOf(text, "observers", i)
		switch _, err := labels.Parse(string(observer.Pods)); {
		case err != nil:
			return fmt.Errorf("%sthe observer %s has no valid selector under pods: %w", place, observer.Name, err)
		case observer.Pods == "" && observer.Container != "":
			return fmt.Errorf("%sthe observer %s names a container, and so needs a selector under pods", place, observer.Name)
		case observer.Pods != "" && observer.Dir != "":
			return fmt.Errorf("%sthe observer %s runs in its container's own folder; take out dir", place, observer.Name)
		}
	}
	if o.Data == nil {
		return nil
	}
	switch _, err := labels.Parse(string(o.Data.Pods)); {
	case len(o.Data.Write) == 0 || len(o.Data.Read) == 0:
		return fmt.Errorf("%sdata needs two commands: write stores $(VALUE) under $(KEY), and read prints it", LineOf(text, "data"))
	case slices.ContainsFunc(o.Data.Read, func(word string) bool { return strings.Contains(word, "$(VALUE)") }):
		return fmt.Errorf("%sread is given only $(KEY), and must get the value from the application", LineOf(text, "data", "read"))
	case err != nil:
		return fmt.Errorf("%sdata has no valid selector under pods: %w", LineOf(text, "data", "pods"), err)
	}
	return nil
}

func mapImagePath(source string, convert func(string) string) string {
	if image.IsPath(source) {
		if source = convert(source); !image.IsPath(source) {
			return "./" + source
		}
	}
	return source
}

func mapImagePaths(images image.Replacements, convert func(string) string) image.Replacements {
	images = maps.Clone(images)
	for reference, source := range images {
		images[reference] = mapImagePath(source, convert)
	}
	return images
}

// World splits what the user gives into what runs beside the cluster, and what runs in live pods.
func (o Own) World() (outside protocol.Outside, live protocol.Live) {
	outside.Services, live.Data = o.Services, o.Data
	for _, observer := range o.Observers {
		if observer.Pods == "" {
			outside.Observers = append(outside.Observers, observer)
		} else {
			live.Observers = append(live.Observers, observer)
		}
	}
	return outside, live
}

// PodImages returns the function that gets the images of live pods.
func (o Own) PodImages(ctx context.Context, cleanup *janitor.Janitor, progress func(string)) (func(reference string) (*protocol.Image, error), error) {
	dir, err := image.CacheDir()
	return image.Store{Dir: dir, Scratch: cleanup.Dir, Progress: progress}.ForPods(ctx, o.Images), err
}
