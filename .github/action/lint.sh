#!/usr/bin/env bash
# Annotates the findings, writes SARIF if asked to, and exits with cudalint's status.
set -euo pipefail

cudalint=$RUNNER_TEMP/cudalint/bin/cudalint
arguments=()

# Adds the words of an input. xargs honours quotes but, unlike the shell, expands and runs nothing.
add_words() {
    local name=$1 text=$2 words word
    if ! words=$(printf '%s\n' "$text" | xargs printf '%s\n' 2> /dev/null); then
        echo "::error::the input '$name' has a quote that is not closed on its line"
        exit 2
    fi
    while IFS= read -r word; do
        [[ -z $word ]] || arguments+=("$word")
    done <<< "$words"
}

# The arguments that are given here come after the user's options, and so override them.
lint() {
    # The checkout may come from anyone, and so may a cache in it.
    arguments=(--format github "--cache-dir=$RUNNER_TEMP/cudalint-cache")
    add_words options "$INPUT_OPTIONS"
    arguments+=("$@" --)
    add_words paths "$INPUT_PATHS"
    "$cudalint" "${arguments[@]}"
}

# SARIF gets all findings, since code scanning takes one that is missing to be mended.
status=0
lint ${INPUT_SINCE:+"--since=$INPUT_SINCE"} || status=$?
if [[ -n $INPUT_SARIF_FILE && $status -le 1 ]]; then
    lint --format sarif "--output-file=$INPUT_SARIF_FILE" --fail-on never --quiet
fi
exit "$status"
