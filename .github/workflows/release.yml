# Builds a tag's artifacts on each platform, and gathers them in a draft release. A person publishes the draft.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: scripts/release
      - run: scripts/check-release dist archive wheel action
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: parts
      - name: Gather the files
        run: |
          mkdir dist
          for part in parts/*; do cp "$part"/* dist; done
          test -f "dist/stackfleet_${GITHUB_REF_NAME#v}_linux_amd64.tar.gz" ||
            { echo "The tag is not the version in Cargo.toml" && exit 1; }
      - name: List the checksums, and sign the provider's
        env:
          SIGNING_KEY: ${{ secrets.PROVIDER_SIGNING_KEY }}
          SIGNING_KEY_ID: ${{ vars.PROVIDER_SIGNING_KEY_ID }}
        run: |
          if [ -n "$SIGNING_KEY" ]; then gpg --batch --import <<<"$SIGNING_KEY"; fi
          scripts/release --checksums --sign "$SIGNING_KEY_ID"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
