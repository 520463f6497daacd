# A tag such as v0.2.0 builds and tests the packages, and drafts a release that holds them and their
# checksums. A person publishes the draft. Nothing is uploaded to a package index.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions: {}

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: grep --fixed-strings "GPUBENCH_VERSION \"${GITHUB_REF_NAME#v}\"" include/gpubench/base.h
      - uses: mamba-org/setup-micromamba@v2
      - name: Build and test the packages
        env:
          DEBFULLNAME: ${{ github.repository_owner }}
          DEBEMAIL: ${{ github.repository_owner }}@users.noreply.github.com
        run: make dist-test WERROR=1
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: build/dist/
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check --strict SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes -- *
