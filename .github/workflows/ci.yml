name: CI

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v3
      - run: rustup update stable --no-self-update
      - run: .github/allow-namespaces.sh
      - run: .ci/run
        env:
          RUNCERT_ISOLATION: namespaces
