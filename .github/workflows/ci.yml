name: CI

on:
  push:
    branches: [main]
  pull_request:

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
      - uses: Swatinem/rust-cache@v2
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./
        with:
          paths: fixtures/copy-out-of-bounds
          options: --isolated --fail-on never --format concise
          sarif-file: cudalint.sarif
      - name: The faulty programs were reported
        run: jq --exit-status 'any(.runs[0].results[]; .ruleId == "copy-out-of-bounds")' cudalint.sarif
