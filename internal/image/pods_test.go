package image

import (
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/seatrial/seatrial/internal/image/imagetest"
)

func TestAReferenceIsReplacedByItsTagOrElseItsRepository(t *testing.T) {
	replacements := Replacements{"store": "./any", "store:2": "./two", "localhost:5000/db": "./db"}
	for reference, want := range map[string]string{
		"store": "./any", "library/store:1": "./any", "store:2": "./two", "library/store:2": "./two", "store@sha256:" + strings.Repeat("0", 64): "./any",
		"localhost:5000/db:3": "./db", "example.com/store:2": "example.com/store:2",
	} {
		if got := replacements.sourceOf(reference); got != want {
			t.Errorf("%s becomes %s, want %s", reference, got, want)
		}
	}
}

func TestOnlyTheUserMayNameAFile(t *testing.T) {
	path := asLayout(t, imagetest.New(t, v1.Config{User: "7"}, layer{"a = 1"}))
	get := newStore(t).ForPods(t.Context(), Replacements{"store": path})
	if found, err := get("store:1"); err != nil || found.User != "7" {
		t.Errorf("the replacement gives %+v and %v", found, err)
	}
	if _, err := get(path); err == nil {
		t.Error("a pod ran a file of the user's")
	}
}
