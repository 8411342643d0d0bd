name: Nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    outputs:
      runners: ${{ steps.list.outputs.runners }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable --no-self-update
      - id: list
        shell: bash
        run: |
          pinned=$(cargo xtask runners list | jq --raw-input . | jq --slurp --compact-output '["reference", "reference-foreground"] + .')
          echo "runners=$pinned" >>"$GITHUB_OUTPUT"

  # Every suite against the baseline, the other drivers, and a short exploration.
  runner:
    needs: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        runner: ${{ fromJSON(needs.plan.outputs.runners) }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update stable --no-self-update
      - run: .github/allow-namespaces.sh
      - run: cargo xtask nightly --runner "$NAME"
        env:
          NAME: ${{ matrix.runner }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: runner-${{ matrix.runner }}
          path: |
            target/nightly/*/report.*
            target/nightly/*/junit.xml
            target/nightly/*/summary.md
            target/nightly/*/stories
            target/nightly/*.passed

  part:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        part: [sdks, browser, controls, defects, history]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update stable --no-self-update
      - run: .github/allow-namespaces.sh
      - run: cargo xtask nightly "--$PART"
        env:
          PART: ${{ matrix.part }}
          CHROMIUM: /usr/bin/google-chrome

  comparison:
    needs: runner
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable --no-self-update
      - run: .github/allow-namespaces.sh
      - uses: actions/download-artifact@v8
        with:
          pattern: runner-*
          path: target/nightly
          merge-multiple: true
      - run: cargo xtask nightly --comparison
      - name: Show the comparison
        run: sed -n '/<!-- comparison -->/,/<!-- .comparison -->/p' docs/comparison.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        with:
          name: comparison
          path: |
            docs/comparison.md
            target/comparison.html

  # The vendors' action, used as docs/ci.md tells them to.
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/certify
        with:
          runner: reference
          shard: ${{ matrix.shard }}/2
          artifact: shard-${{ matrix.shard }}

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - uses: ./.github/actions/certify
        id: runcert
        with:
          merge: shards
      - name: Require a certificate
        if: ${{ !contains(fromJSON(steps.runcert.outputs.certified), 'core') }}
        run: exit 1
