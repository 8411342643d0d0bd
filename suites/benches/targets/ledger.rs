//! `runcert check` of real evidence whose ledger is padded with empty polls. No model can ask for
//! so many, so the ledger is judged to its end and found to claim more than happened.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use runcert_harness::evidence::sha256_file;
use serde_json::Value;

use crate::measure::{cost, cost_of_ending_with, medians};
use crate::row::Row;

const SCENARIO: &str = "process-session::terminal-interaction";
const FOLDER: &str = "evidence/process-session/terminal-interaction";
/// A plan, an audit, an observation and a receipt.
const RECORDS_PER_POLL: usize = 4;

pub fn measure(scratch: &Path) -> Result<Vec<Row>> {
    let (large, small) = (scratch.join("large"), scratch.join("small"));
    padded_run(&large, 1_000_000)?;
    padded_run(&small, 100_000)?;
    let check = |out| cost_of_ending_with(1, Command::new(crate::RUNCERT).arg("check").arg(out));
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
    let (db, index) =
        (out.join(FOLDER).join("ledger/run-over/agent.db"), out.join(FOLDER).join("index.json"));
    let before = sha256_file(&db)?;
    pad_ledger(&db, records / RECORDS_PER_POLL)?;
    fs::write(&index, fs::read_to_string(&index)?.replace(&before, &sha256_file(&db)?))?;
    // In a process of its own, since a child's peak memory counts that of its parent.
    cost(Command::new(std::env::current_exe()?).arg("--rewrite-report").arg(out)).map(drop)
}

/// Otherwise `check` would take the reports for edited ones.
pub fn rewrite_report(out: &Path) -> Result<()> {
    let report = runcert::judge::judge_run(out, Default::default())?;
    fs::write(out.join("report.json"), serde_json::to_string_pretty(&report)? + "\n")?;
    Ok(["junit.xml", "summary.md", "report.html"]
        .iter()
        .try_for_each(|form| fs::remove_file(out.join(form)))?)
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
