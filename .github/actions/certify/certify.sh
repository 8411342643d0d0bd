#!/usr/bin/env bash
# Runs or merges. Inputs arrive as variables, so that none is ever read as shell syntax.
set -euo pipefail

out=${INPUT_OUT:?}
if [[ -n ${INPUT_MERGE:-} ]]; then
    arguments=(report --gate "--out=$out" -- "$INPUT_MERGE")
else
    arguments=(run --isolation=namespaces "--out=$out" "--runner=${INPUT_RUNNER:?give the input runner, or merge}")
    for flag in bin suite baseline shard seed timeout-scale; do
        variable=INPUT_${flag^^}
        variable=${variable//-/_}
        if [[ -n ${!variable:-} ]]; then
            arguments+=("--$flag=${!variable}")
        fi
    done
fi

began=$(mktemp)
trap 'rm -f -- "$began"' EXIT
code=0
runcert "${arguments[@]}" || code=$?
# A run that is refused, or that the host fails at its start, leaves an earlier run's report in place.
if [[ $code != 2 && -f $out/report.json && ! $out/report.json -ot $began ]]; then
    cat -- "$out/summary.md" >>"$GITHUB_STEP_SUMMARY"
    echo "certified=$(jq --compact-output .certified <"$out/report.json")" >>"$GITHUB_OUTPUT"
    echo "profiles=$(jq --compact-output .profiles <"$out/report.json")" >>"$GITHUB_OUTPUT"
fi
exit "$code"
