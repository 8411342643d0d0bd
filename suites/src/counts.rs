//! A scenario's evidence in numbers.

use std::collections::{BTreeMap, BTreeSet};

use runcert_harness::leak::Hit;

use crate::ledger::{Action, Ledger, LedgerTool, RECONCILED};
use crate::requirements::prelude::*;

type Counts = BTreeMap<String, usize>;

/// What could not be read is left out, and not given as zero.
pub(crate) fn counts(seen: &Evidence) -> BTreeMap<String, u64> {
    if !seen.has::<Seeded>() {
        return BTreeMap::new();
    }
    let parts = [from_outside(seen), from_ledger(seen)].into_iter().flatten().flatten();
    parts.map(|(name, count)| (name, count as u64)).collect()
}

fn from_outside(seen: &Evidence) -> Result<Counts, Unjudged> {
    let mut counts = Counts::new();
    let mut set = |name: &str, count| counts.insert(name.to_owned(), count);
    let launches =
        seen.probe_steps()?.into_iter().map(|step| Ok(seen.launches(step.number)?.len()));
    let launches = launches.collect::<Result<Vec<_>, Unjudged>>()?;
    set("launches", launches.iter().sum());
    set("replays", launches.iter().map(|count| count.saturating_sub(1)).sum());
    set("model_requests", seen.all::<ModelRequest>()?.len());
    set("approvals", seen.matching(|decision: &Decision| decision.approved)?.len());
    let censuses = seen.all::<Census>()?;
    let survivors =
        censuses.iter().flat_map(|census| &census.survivors).map(|survivor| survivor.pid);
    set("survivors", survivors.collect::<BTreeSet<_>>().len());
    let steps = seen.all::<ToolCall>()?;
    for kind in ToolKind::OF_PROCESSES.into_iter().chain(steps.iter().map(|step| step.kind)) {
        set(&format!("actions.{kind}"), steps.iter().filter(|step| step.kind == kind).count());
    }

    let model = seen.all::<ModelRequest>()?.into_iter().flat_map(|request| request.fact.leaks);
    let output = seen.all::<CommandOutput>()?.into_iter().flat_map(|output| output.fact.leaks);
    let argv = seen.all::<ProcessSeen>()?.into_iter().flat_map(|process| process.fact.leaks);
    // A file is scanned at every gate, and counted once.
    let on_disk = seen.all::<DiskScan>()?.into_iter().flat_map(|scan| scan.fact.leaks);
    let fleeting = seen.all::<FleetingFiles>()?.into_iter().flat_map(|files| files.fact.leaks);
    let on_disk = fleeting.map(|leak| leak.found).chain(on_disk);
    let on_disk: BTreeMap<_, _> =
        on_disk.map(|leak| ((leak.path, leak.inside, leak.hit.needle.clone()), leak.hit)).collect();
    let surfaces: [(&str, Vec<Hit>); 4] = [
        ("model", model.collect()),
        ("output", output.collect()),
        ("argv", argv.collect()),
        ("at-rest", on_disk.into_values().collect()),
    ];
    for (surface, hits) in surfaces {
        counts.insert(format!("leaks.{surface}"), hits.iter().map(|hit| hit.count as usize).sum());
        for hit in hits {
            *counts.entry(format!("leaks.{surface}.{}", hit.needle)).or_default() +=
                hit.count as usize;
        }
    }
    Ok(counts)
}

fn from_ledger(seen: &Evidence) -> Result<Counts, Unjudged> {
    let ledger = Ledger::as_found(seen)?;
    let actions = ledger.actions();
    let extra = |action: &Action| {
        [&action.audits, &action.outcomes, &action.receipts]
            .iter()
            .map(|lines| lines.len().saturating_sub(1))
            .sum::<usize>()
    };
    let polls =
        ledger.spans().unwrap_or_default().into_iter().filter(|span| span.tool == LedgerTool::POLL);
    let counts = [
        ("records.task", ledger.tasks.len()),
        ("records.event", ledger.events.len()),
        ("records.agent-db", ledger.db.len()),
        ("records.conversation", ledger.messages.len()),
        ("records.runtime-state", ledger.state.iter().len()),
        ("records.process", ledger.processes.len()),
        ("cursor_advances", polls.filter(|poll| poll.to > poll.from).count()),
        ("receipts", actions.iter().map(|action| action.receipts.len()).sum()),
        ("duplicates", actions.iter().map(extra).sum()),
        ("reconciliations", ledger.of_type(RECONCILED).count()),
    ];
    Ok(counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect())
}
