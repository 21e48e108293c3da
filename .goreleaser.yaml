version: 2
project_name: seatrial

# Each command is built from its own go.mod, as `go install` would.
env: [CGO_ENABLED=0, GOWORK=off]

builds:
  - id: seatrial
    main: ./cmd/seatrial
    binary: seatrial
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - id: kubectl-stable
    dir: kit
    main: ./cmd/kubectl-stable
    binary: kubectl-stable
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  # With no version in the name, a workflow changes only a URL to move to another release.
  - name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    files: [LICENSE, README.md, docs/*.md, docs/*.png]

checksum:
  name_template: checksums.txt

release:
  draft: true
