# Copy this to .github/workflows/seatrial.yaml in an operator's repository, and
# set the repository variable SEATRIAL_ARCHIVES to the URL of a folder that has
# seatrial's release archives. Commit a baseline first, which this writes:
#   seatrial run --baseline seatrial-baseline.yaml --update-baseline
name: seatrial

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  ARCHIVES: ${{ vars.SEATRIAL_ARCHIVES }}

defaults:
  run:
    shell: bash

jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # previous.ref needs the tags
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Install seatrial
        run: curl -fsSL "$ARCHIVES/seatrial_linux_amd64.tar.gz" | sudo tar -xz -C /usr/local/bin seatrial
      - name: Allow user namespaces, which give the operator a file system and a network of its own
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Run one shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # The merge is the gate. A shard has done its job once it has a report.
        run: seatrial run --shard "$SHARD" --out seatrial-out || test -f seatrial-out/report.json
      - uses: actions/upload-artifact@v4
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
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - name: Install seatrial
        run: curl -fsSL "$ARCHIVES/seatrial_linux_amd64.tar.gz" | sudo tar -xz -C /usr/local/bin seatrial
      - uses: actions/download-artifact@v4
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
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: seatrial-out/report.sarif
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: seatrial-report
          path: seatrial-out
          overwrite: true

  # Nothing can confine the operator on macOS. This shows that the operator can be tested as a plain process too.
  macos-smoke:
    runs-on: macos-15
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Install seatrial
        run: curl -fsSL "$ARCHIVES/seatrial_darwin_arm64.tar.gz" | sudo tar -xz -C /usr/local/bin seatrial
      - run: seatrial run --allow-unisolated --checks update --budget 5m --fail-on never
