# Builds, tests and packages on Linux, Windows and macOS; see docs/install.md.
name: build
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  # Debian's GCC is too old for the source, so `make` installs Clang 22.
  linux:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y make git bzip2 ca-certificates
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: make test
      - run: make wheel npm
      - run: make check-macos lint-workflow
      - uses: actions/upload-artifact@v7
        with:
          name: linux
          path: build/dist

  wine:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y make git zstd ca-certificates
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: actions/cache@v5
        with:
          path: |
            build/cache/sources
            build/cache/windows
          key: windows-${{ hashFiles('ports/windows/libraries.mk') }}
      - run: make test-windows
      - uses: actions/upload-artifact@v7
        with:
          name: windows
          path: |
            build/windows
            !build/windows/obj

  # The files that ran under Wine, on Windows itself.
  windows:
    needs: wine
    runs-on: windows-2025
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: actions/setup-python@v6
        with:
          python-version: 3.x
      - uses: actions/download-artifact@v8
        with:
          name: windows
          path: build/windows
      - run: xargs build/windows/testfixture.exe tests/run.tcl <build/windows/suites.txt
        env:
          DIFFUSION_EXTENSION: build/windows/diffusion.dll
          TCL_LIBRARY: ${{ github.workspace }}/build/windows/library
      - run: ports/try-packages build/windows/dist

  macos:
    runs-on: macos-26
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: brew install llvm@22 sqlite suite-sparse scotch xxhash libcsv tcl-tk@8 coreutils python
      - name: Put Homebrew's tools first
        run: |
          echo "CC=$(brew --prefix llvm@22)/bin/clang" >>"$GITHUB_ENV"
          "$(brew --prefix)/bin/python3" -m venv "$RUNNER_TEMP/python"
          "$RUNNER_TEMP/python/bin/pip" install setuptools wheel
          printf '%s\n' "$(brew --prefix sqlite)/bin" "$(brew --prefix tcl-tk@8)/bin" \
            "$RUNNER_TEMP/python/bin" >>"$GITHUB_PATH"
      - run: make test-macos
      - run: make wheel npm
      - run: ports/try-packages build/dist
      - uses: actions/upload-artifact@v7
        with:
          name: macos
          path: build/dist
