// Command image builds the application of the example kv, and saves its image as an archive. It needs no Docker.
//
//	go run ./examples/kv/image examples/kv/kv.tar
package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal("give the file to write, such as examples/kv/kv.tar")
	}
	if err := save(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func save(file string) error {
	dir, err := os.MkdirTemp("", "kv-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	build := exec.Command("go", "build", "-o", filepath.Join(dir, "kv"), "github.com/seatrial/seatrial/examples/kv/server")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux"), os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	if err := errors.Join(files.AddFS(os.DirFS(dir)), files.Close()); err != nil {
		return err
	}
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{Entrypoint: []string{"/kv", "run"}, User: "1000"},
	})
	if err == nil {
		img, err = mutate.AppendLayers(img, static.NewLayer(layer.Bytes(), types.DockerUncompressedLayer))
	}
	if err != nil {
		return err
	}
	return tarball.WriteToFile(file, name.MustParseReference("example.org/kv:1"), img)
}
