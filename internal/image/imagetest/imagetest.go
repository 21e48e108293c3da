// Package imagetest assembles images, and serves them from a registry that needs a password.
package imagetest

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// A Layer has entries such as "dir/", "file = content", "symlink -> target" and "hardlink => original".
type Layer []string

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (l Layer) archive(t testing.TB) []byte {
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	for _, entry := range l {
		words := append(strings.SplitN(entry, " ", 3), "", "")
		header, content := &tar.Header{Name: words[0], Mode: 0o555}, ""
		header.Typeflag = map[string]byte{"": tar.TypeDir, "=": tar.TypeReg, "->": tar.TypeSymlink, "=>": tar.TypeLink}[words[1]]
		if header.Typeflag == tar.TypeReg {
			header.Size, content = int64(len(words[2])), words[2]
		} else {
			header.Linkname = words[2]
		}
		must(t, archive.WriteHeader(header))
		_, err := io.WriteString(archive, content)
		must(t, err)
	}
	must(t, archive.Close())
	return buffer.Bytes()
}

// New returns an image for this machine.
func New(t testing.TB, config v1.Config, layers ...Layer) v1.Image {
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	must(t, err)
	for _, layer := range layers {
		img, err = mutate.AppendLayers(img, static.NewLayer(layer.archive(t), types.DockerUncompressedLayer))
		must(t, err)
	}
	return img
}

// Push returns the image's reference in a new registry, and a folder for DOCKER_CONFIG that has the password.
func Push(t testing.TB, img v1.Image) (reference, dockerConfig string) {
	login, store := &authn.Basic{Username: "reader", Password: "sesame"}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user == login.Username && password == login.Password {
			store.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	ref, err := name.ParseReference(host + "/operator:1")
	must(t, err)
	must(t, remote.Write(ref, img, remote.WithAuth(login)))
	dockerConfig = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dockerConfig, "config.json"),
		fmt.Appendf(nil, `{"auths": {%q: {"username": %q, "password": %q}}}`, host, login.Username, login.Password), 0o600))
	return ref.String(), dockerConfig
}
