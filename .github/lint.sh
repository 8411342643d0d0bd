#!/usr/bin/env bash
# Lints the workflows and the shell scripts. A missing linter comes from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."

PATH=$PATH:$PWD/target/linters/bin
if ! hash actionlint shellcheck 2>/dev/null; then
    micromamba create --yes --quiet --prefix "$PWD/target/linters" --channel conda-forge actionlint shellcheck
fi
actionlint
shellcheck .ci/run .github/*.sh .github/actions/*/*.sh
