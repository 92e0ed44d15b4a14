#!/usr/bin/env bash
# Builds the revision of cudalint that the workflow named.
set -euo pipefail

if ! command -v cargo > /dev/null; then
    echo "::error::cudalint is built from source: install Rust and a C compiler in an earlier step"
    exit 2
fi
# Away from the workspace, whose rust-toolchain.toml and .cargo/ are meant for another project.
cd "$GITHUB_ACTION_PATH"
cargo install --locked --force --path . --root "$RUNNER_TEMP/cudalint" --target-dir "$RUNNER_TEMP/cudalint-build"
