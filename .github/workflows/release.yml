# Builds the packages for a version tag, and attaches them to a draft release. It publishes to no registry.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # A Linux binary needs the glibc that it was built on, so these are the oldest images.
          - { target: linux-x64, runner: ubuntu-22.04 }
          - { target: linux-arm64, runner: ubuntu-22.04-arm }
          - { target: darwin-x64, runner: macos-15-intel }
          - { target: darwin-arm64, runner: macos-15 }
          - { target: win32-x64, runner: windows-2025 }
    steps:
      - name: Keep line endings as they are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(node -p "require('./npm/package.json').version")"
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --no-self-update && rustup default stable
      - run: cargo fetch --locked
      - run: cargo xtask package
      - name: Install the npm tarballs and the wheel, and run each
        run: |
          mkdir "$RUNNER_TEMP/trial"
          cp target/package/*.tgz target/package/*.whl "$RUNNER_TEMP/trial"
          cd "$RUNNER_TEMP/trial"
          npm install ./*.tgz
          npm exec --no -- oriel --version
          python -m pip install --no-index ./*.whl
          oriel --version
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: target/package
          if-no-files-found: error

  draft:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: built
      - name: Gather the files
        # What is the same on every platform is taken from Linux.
        run: |
          mkdir release
          cp built/*/oriel-devtools-*.tgz built/*/*.whl built/*/*.mcpb release
          main="oriel-${GITHUB_REF_NAME#v}"
          for target in built/*; do
            cp "$target/$main.tgz" "release/$main-${target#built/}.tgz"
          done
          for folder in completions skills; do
            tar -czf "release/oriel-$folder.tar.gz" -C built/linux-x64 "$folder"
          done
          (cd release && sha256sum -- *) > SHA256SUMS
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/* SHA256SUMS
