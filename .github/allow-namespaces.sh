#!/usr/bin/env bash
# Lets an ordinary user make namespaces, which AppArmor forbids from Ubuntu 23.10 on, and fails if
# they are still denied.
set -euo pipefail

rule=kernel.apparmor_restrict_unprivileged_userns
works() { unshare --user --map-root-user --pid --fork --mount-proc --net true; }

if ! works 2>/dev/null && [[ $(sysctl --values "$rule" 2>/dev/null) == 1 ]]; then
    if [[ ${RUNNER_ENVIRONMENT:-} != github-hosted ]]; then
        echo "::error::This machine outlives the job, so its settings are left alone. Run: sudo sysctl -w $rule=0"
        exit 3
    fi
    sudo sysctl --write "$rule=0"
fi
if ! works; then
    echo "::error::runcert needs user, PID, mount and network namespaces; see docs/isolation.md"
    exit 3
fi
