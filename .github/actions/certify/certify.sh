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

code=0
runcert "${arguments[@]}" || code=$?
# After a usage error, what lies in the folder is not this run's.
if [[ $code != 2 && -f $out/report.json ]]; then
    cat -- "$out/summary.md" >>"$GITHUB_STEP_SUMMARY"
    echo "certified=$(jq --compact-output .certified <"$out/report.json")" >>"$GITHUB_OUTPUT"
fi
exit "$code"
