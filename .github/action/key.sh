#!/usr/bin/env bash
# Names the cached build after its sources and the system that it was linked on.
# The action's own files lie outside the workspace, where `hashFiles` cannot see them.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

sha256=(sha256sum)
command -v sha256sum > /dev/null || sha256=(shasum -a 256)

digest=$(
    {
        cat /etc/os-release 2> /dev/null || true
        find Cargo.toml Cargo.lock src analyzer rules fixtures -type f -exec "${sha256[@]}" {} + | LC_ALL=C sort
    } | "${sha256[@]}"
)
echo "key=cudalint-$RUNNER_OS-$RUNNER_ARCH-${digest:0:32}" >> "$GITHUB_OUTPUT"
