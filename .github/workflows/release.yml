# Builds everything that a release ships, and attaches it to a draft release of the tag.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  binary:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, platform: linux-x86_64 }
          - { runner: ubuntu-24.04-arm, platform: linux-aarch64 }
          - { runner: macos-latest, platform: macos-aarch64 }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - run: scripts/release-binary
      - run: target/release/overseal build examples/shop/overlays/prod --key examples/demo-key.txt --strict >/dev/null
      - run: mkdir release && tar -czf release/overseal-${{ matrix.platform }}.tar.gz LICENSE NOTICE -C target/release overseal
      - if: matrix.platform == 'linux-x86_64'
        name: Build the images
        env:
          OVERSEAL_BINARY: target/release/overseal
        run: |
          functions/image/build "overseal:$GITHUB_REF_NAME"
          podman save "overseal:$GITHUB_REF_NAME" | gzip >release/overseal-function-image.tar.gz
          podman build --file functions/argocd/Containerfile --tag "overseal-argocd:$GITHUB_REF_NAME" .
          podman save "overseal-argocd:$GITHUB_REF_NAME" | gzip >release/overseal-argocd-image.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: release

  wasm:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
      - run: npm run build
      - run: |
          mkdir release
          npm pack --pack-destination release
          cp functions/dist/overseal.wasm release/overseal-kpt.wasm
          tar -czf release/overseal-playground.tar.gz -C www/dist .
      - uses: actions/upload-artifact@v4
        with:
          name: wasm
          path: release

  draft:
    needs: [binary, wasm]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: release
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        working-directory: release
        run: |
          sha256sum overseal* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes ./*
