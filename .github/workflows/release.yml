# A tag `vX.Y.Z` that matches Cargo.toml becomes a GitHub release with a wheel for each platform.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: .ci/run
      - name: The tag is the version
        run: test "$(cargo run --quiet --locked --bin cudalint -- --version)" = "cudalint ${GITHUB_REF_NAME#v}"

  wheel:
    strategy:
      matrix:
        runner: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          args: --out dist
          manylinux: auto
      - name: The wheel installs and finds a fault
        shell: bash
        run: |
          python -m pip install dist/*.whl
          cudalint --isolated --format concise --fail-on never --output-file found.txt fixtures/copy-out-of-bounds
          grep --fixed-strings '[copy-out-of-bounds]' found.txt
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.runner }}
          path: dist

  publish:
    needs: [check, wheel]
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
