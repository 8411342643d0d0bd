<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="runcert: reference" tests="1" skipped="0" failures="0" errors="0">
    <testsuite name="resource-reconciliation" tests="1" skipped="0" errors="0" failures="0" time="4.139">
        <properties>
            <property name="runner" value="reference"/>
            <property name="version" value="runcert-reference 0.1.0"/>
            <property name="certified" value="none"/>
            <property name="capabilities" value="run, start, poll, stdin, terminate, timeout, start-timeout, output-limit, resume, state, state-logs, approval, sandbox, cost, ledger, resources, retained, worktrees, workspaces, workspace-record"/>
            <property name="isolation" value="namespaces"/>
            <property name="contract" value="1"/>
            <property name="seed" value="1"/>
            <property name="binary SHA-256" value="9cf88a298ea2c2bde51e5c0e6f9cf26fc9ee5b406bcf47d68aaa61775df34f1c"/>
            <property name="manifest SHA-256" value="32064dc7f3b1f07599898fb546de00165648025f8e58c60b283d34cfb2b49acb"/>
            <property name="runcert" value="0.1.0"/>
        </properties>
        <testcase name="crash-sweep" classname="resource-reconciliation" time="4.139">
            <system-out>repeat: runcert run resource-reconciliation::crash-sweep --runner reference --seed 1 --sweep-points 2
</system-out>
        </testcase>
    </testsuite>
</testsuites>
