//! `runcert check` of real evidence, padded with empty polls in such a way that it still passes.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use runcert_harness::evidence::sha256_file;
use serde_json::Value;

use crate::measure::{cost, medians};
use crate::row::Row;

const SCENARIO: &str = "process-session::terminal-interaction";
const FOLDER: &str = "evidence/process-session/terminal-interaction";
/// A plan, an audit, an observation and a receipt.
const RECORDS_PER_POLL: usize = 4;

pub fn measure(scratch: &Path) -> Result<Vec<Row>> {
    let (large, small) = (scratch.join("large"), scratch.join("small"));
    padded_run(&large, 1_000_000)?;
    padded_run(&small, 100_000)?;
    let check = |out| cost(Command::new(crate::RUNCERT).arg("check").arg(out));
    let [large_ms, small_ms, large_mib, small_mib] = medians(3, |_| {
        let (large, small) = (check(&large)?, check(&small)?);
        Ok([large.ms, small.ms, large.mib, small.mib])
    })?;
    let row = |what, unit, own, baseline| Row { what, unit, own, baseline, target: 12.0 };
    Ok(vec![
        row("`check` of 1,000,000 ledger records", "s", large_ms / 1e3, small_ms / 1e3),
        row("Its peak memory", "MiB", large_mib, small_mib),
    ])
}

fn padded_run(out: &Path, records: usize) -> Result<()> {
    cost(Command::new(crate::RUNCERT).args(["run", SCENARIO, "--out"]).arg(out))?;
    let (folder, polls) = (out.join(FOLDER), records / RECORDS_PER_POLL);
    let (db, facts) = (folder.join("ledger/run-over/agent.db"), folder.join("facts.jsonl"));
    let files = [db.clone(), facts.clone(), folder.join("index.json")];
    let before = files.each_ref().map(|file| sha256_file(file));
    pad_ledger(&db, polls)?;
    pad_facts(&facts, polls)?;
    // The index comes last, as it holds the digests of the other two.
    for (file, before) in files.iter().zip(before) {
        let (before, after) = (before?, sha256_file(file)?);
        for listing in [&files[2], &out.join("report.json")] {
            fs::write(listing, fs::read_to_string(listing)?.replace(&before, &after))?;
        }
    }
    Ok(())
}

fn pad_ledger(db: &Path, polls: usize) -> Result<()> {
    let lines = read_lines(db)?;
    let is_poll = |line: &&Value| line["recordType"] == "agent.runtime.command.poll";
    let audit = lines.iter().find(is_poll).context("the ledger holds no poll")?;
    let text = |field| audit[field].as_str().with_context(|| format!("a poll has no {field}"));
    let action = text("actionId")?;
    let own = lines.iter().map(|line| format!("{line}\n")).filter(|line| line.contains(action));
    let empty_poll = own.collect::<String>().replace(text("nextCursor")?, text("cursor")?);
    let first = lines.iter().position(|line| line.to_string().contains(action)).unwrap_or(0);
    let padding = (0..polls).map(|poll| empty_poll.replace(action, &format!("action-{poll:032x}")));
    write_with(db, &lines, first, padding)
}

/// The ledger is held against the steps that the model asked for, so each poll needs one.
fn pad_facts(facts: &Path, polls: usize) -> Result<()> {
    let lines = read_lines(facts)?;
    let is_poll = |line: &Value| line["kind"] == "step" && line["fact"]["kind"] == "poll";
    let first = lines.iter().position(is_poll).context("the model never polled")?;
    let result = lines[first..].iter().find(|line| line["kind"] == "step-result");
    let (mut step, mut result) = (lines[first].clone(), result.context("no result came")?.clone());
    result["fact"]["text"]["text"] = r#"{"output":"","status":"running"}"#.into();
    let padding = (1000..).take(polls).map(|number| {
        (step["fact"]["number"], result["fact"]["step"]) = (number.into(), number.into());
        format!("{step}\n{result}\n")
    });
    write_with(facts, &lines, first, padding)
}

fn read_lines(file: &Path) -> Result<Vec<Value>> {
    fs::read_to_string(file)?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

fn write_with(
    file: &Path,
    lines: &[Value],
    at: usize,
    padding: impl Iterator<Item = String>,
) -> Result<()> {
    let mut out = BufWriter::new(File::create(file)?);
    let (before, after) = lines.split_at(at);
    let text = |line| format!("{line}\n");
    for piece in before.iter().map(text).chain(padding).chain(after.iter().map(text)) {
        out.write_all(piece.as_bytes())?;
    }
    Ok(out.flush()?)
}
