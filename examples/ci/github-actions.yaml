# Copy this to .github/workflows/seatrial.yaml in an operator's repository. It
# needs no secret and no variable, since a pull request from a fork gets neither.
# Commit a baseline first, which this writes:
#   seatrial run --baseline seatrial-baseline.yaml --update-baseline
name: seatrial

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  SEATRIAL_MODULE: github.com/seatrial/seatrial
  # A tag, a commit or a branch. Pin it, or a new check may fail a pull request that did not cause it.
  SEATRIAL_VERSION: main

defaults:
  run:
    shell: bash

jobs:
  # seatrial links Kubernetes, so a build takes minutes. It is cached, and pull requests can read the cache of main.
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    outputs:
      version: ${{ steps.resolve.outputs.version }}
    steps:
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - name: Resolve the version
        id: resolve
        run: go list -m -f 'version={{.Version}}' "$SEATRIAL_MODULE@$SEATRIAL_VERSION" >> "$GITHUB_OUTPUT"
      - uses: actions/cache@v5
        id: cache
        with:
          path: ~/seatrial-bin
          key: seatrial-${{ runner.os }}-${{ runner.arch }}-${{ steps.resolve.outputs.version }}
      - name: Build seatrial
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          VERSION: ${{ steps.resolve.outputs.version }}
        run: CGO_ENABLED=0 GOBIN="$HOME/seatrial-bin" go install -ldflags='-s -w' "$SEATRIAL_MODULE/cmd/seatrial@$VERSION"
      # A cache may be evicted at any time, so the other jobs get an artifact.
      - uses: actions/upload-artifact@v7
        with:
          name: seatrial
          path: ~/seatrial-bin/seatrial
          retention-days: 1
          overwrite: true

  shard:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # previous.ref needs the tags
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v8
        with:
          name: seatrial
          path: ${{ runner.temp }}
      - name: Install seatrial
        run: sudo install "$RUNNER_TEMP/seatrial" /usr/local/bin
      - name: Allow user namespaces, which give the operator a file system and a network of its own
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run one shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # The merge is the gate. A shard has done its job once it has a report.
        run: seatrial run --shard "$SHARD" --out seatrial-out || test -f seatrial-out/report.json
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: seatrial-out
          overwrite: true

  merge:
    needs: shard
    # A job that is skipped counts as passed, so this one also runs, and fails, when a shard is missing.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      actions: read # upload-sarif needs it in a private repository
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          name: seatrial
          path: ${{ runner.temp }}
      - name: Install seatrial
        run: sudo install "$RUNNER_TEMP/seatrial" /usr/local/bin
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - name: Merge
        run: seatrial merge shards/* --out seatrial-out --baseline seatrial-baseline.yaml --min-coverage 50
      - name: Show the summary
        if: ${{ !cancelled() && hashFiles('seatrial-out/summary.md') != '' }}
        run: cat seatrial-out/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Mark the fields in the source
        if: ${{ !cancelled() && hashFiles('seatrial-out/report.sarif') != '' }}
        # A private repository has code scanning only with GitHub Code Security. Merge is the gate either way.
        continue-on-error: true
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: seatrial-out/report.sarif
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: seatrial-report
          path: seatrial-out
          overwrite: true

  # Nothing can confine the operator on macOS. This shows that the operator can be tested as a plain process too.
  macos-smoke:
    needs: build
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/cache@v5
        id: cache
        with:
          path: ~/seatrial-bin
          key: seatrial-${{ runner.os }}-${{ runner.arch }}-${{ needs.build.outputs.version }}
      - name: Build seatrial
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          VERSION: ${{ needs.build.outputs.version }}
          GOTOOLCHAIN: auto # seatrial may need a newer Go than the operator
        run: CGO_ENABLED=0 GOBIN="$HOME/seatrial-bin" go install -ldflags='-s -w' "$SEATRIAL_MODULE/cmd/seatrial@$VERSION"
      - run: ~/seatrial-bin/seatrial run --allow-unisolated --checks update --budget 5m --fail-on never
