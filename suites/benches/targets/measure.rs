//! Clocks, peak memory, and medians.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub struct Cost {
    pub ms: f64,
    /// Of the command and all below it.
    pub cpu_ms: f64,
    pub mib: f64,
}

pub fn milliseconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let began = Instant::now();
    work()?;
    Ok(began.elapsed().as_secs_f64() * 1e3)
}

/// Runs a command, which has to succeed.
pub fn cost(command: &mut Command) -> Result<Cost> {
    cost_of_ending_with(0, command)
}

pub fn cost_of_ending_with(code: i32, command: &mut Command) -> Result<Cost> {
    let began = Instant::now();
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn();
    let ended = spawned.with_context(|| format!("cannot run {command:?}"))?.wait4()?;
    let ms = began.elapsed().as_secs_f64() * 1e3;
    ensure!(ended.status.code() == Some(code), "{command:?} ended with {}", ended.status);
    let cpu_ms = (ended.rusage.utime + ended.rusage.stime).as_secs_f64() * 1e3;
    Ok(Cost { ms, cpu_ms, mib: ended.rusage.maxrss as f64 / f64::from(1 << 20) })
}

/// The median of each figure, after one round that warms the caches. A round takes runcert and
/// its baseline in turn, so that a change in the machine's speed meets both.
pub fn medians<const N: usize>(
    rounds: usize,
    mut round: impl FnMut(usize) -> Result<[f64; N]>,
) -> Result<[f64; N]> {
    round(0)?;
    let mut figures = (1..=rounds).map(round).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|column| {
        figures.sort_by(|a, b| a[column].total_cmp(&b[column]));
        figures[rounds / 2][column]
    }))
}
