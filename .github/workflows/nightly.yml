name: Nightly

on:
  schedule:
    - cron: "23 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nightly:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update stable --no-self-update
      - run: .github/allow-namespaces.sh
      - name: Run the runners, the makers' SDKs, the browser and the defects
        run: cargo xtask nightly
        env:
          CHROMIUM: /usr/bin/google-chrome
      - name: Show the comparison
        if: ${{ !cancelled() }}
        run: sed -n '/<!-- comparison -->/,/<!-- .comparison -->/p' docs/comparison.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: nightly
          path: |
            docs/comparison.md
            target/comparison.html
            target/nightly/*/report.*
            target/nightly/*/junit.xml
            target/nightly/*/summary.md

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
