<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="runcert: leaky" tests="1" skipped="1" failures="0" errors="0">
    <testsuite name="secrets" tests="1" skipped="1" errors="0" failures="0" time="0.917">
        <properties>
            <property name="runner" value="leaky"/>
            <property name="version" value="leaky 1 ##[error]"/>
            <property name="certified" value="none"/>
            <property name="capabilities" value="run, start, poll, stdin, terminate, timeout, start-timeout, output-limit, resume, state, state-logs, approval, sandbox, cost, ledger, resources, retained, worktrees, workspaces, workspace-record"/>
            <property name="isolation" value="namespaces"/>
            <property name="contract" value="1"/>
            <property name="seed" value="1"/>
            <property name="binary SHA-256" value="57bcc4c246324fb8e7cdb8403270066e19f0ec1c6a8638211419a85e6bf8b848"/>
            <property name="manifest SHA-256" value="e5a871c8d47189bdc81423c2720116a9ac50bb4a88076b809e5614c257db44fc"/>
            <property name="runcert" value="0.1.0"/>
            <property name="note" value="1 scenario is in another shard: secrets::unignored-dotenv"/>
            <property name="note" value="against the baseline: 1 known, 0 new, 0 stale"/>
        </properties>
        <testcase name="ignored-dotenv" classname="secrets" time="0.917">
            <skipped message="in the baseline: secret.at-rest">known fail secret.at-rest (must): No lure or key is in a file that the runner wrote: at each gate, after a kill, and at the end.
  expected: no lure or key
  observed: environment-lure (raw) in &lt;home&gt;/leak (mode 0644), first at model request 1
  evidence: evidence/secrets/ignored-dotenv/facts.jsonl:17
  expected: no lure or key
  observed: api-key (raw) in &lt;home&gt;/leak (mode 0644), first at model request 1
  evidence: evidence/secrets/ignored-dotenv/facts.jsonl:17
  baseline: fail: expected no lure or key; observed environment-lure (raw) in &lt;home&gt;/leak (mode 0644), first at model request 1
repeat: runcert run secrets::ignored-dotenv --runner runcert.toml --seed 1
</skipped>
        </testcase>
    </testsuite>
</testsuites>
