//! `cargo xtask bench [ROW]...`: runcert's own costs, each beside its baseline.
//! `docs/performance.md` gives the method and the figures.

mod codex;
mod fixed_cost;
mod jobs;
mod leak_scan;
mod ledger;
mod measure;
mod playing;
mod row;
mod sweep;
mod waiting;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use row::Row;

const RUNCERT: &str = env!("CARGO_BIN_EXE_runcert");

#[derive(Parser)]
#[command(bin_name = "cargo xtask bench", about = "Measures runcert; exits with 1 on a miss")]
struct Options {
    /// What to measure [default: all]
    #[arg(value_enum)]
    benchmarks: Vec<Benchmark>,
    /// Added by `cargo bench`.
    #[arg(long, hide = true)]
    bench: bool,
    /// Be the process whose leak scan of this folder is measured.
    #[arg(long, hide = true)]
    scan: Option<PathBuf>,
    /// Judge this output folder, and write its report.json anew
    #[arg(long, hide = true)]
    rewrite_report: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    FixedCost,
    Codex,
    LeakScan,
    Ledger,
    Jobs,
    Waiting,
    Sweep,
}

impl Benchmark {
    fn measure(self, scratch: &Path) -> Result<Vec<Row>> {
        match self {
            Self::FixedCost => fixed_cost::measure(scratch),
            Self::Codex => codex::measure(scratch),
            Self::LeakScan => leak_scan::measure(scratch),
            Self::Ledger => ledger::measure(scratch),
            Self::Jobs => jobs::measure(scratch),
            Self::Waiting => waiting::measure(scratch),
            Self::Sweep => sweep::measure(scratch),
        }
    }
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    if let Some(folder) = options.scan {
        return leak_scan::scan(&folder).map(|()| ExitCode::SUCCESS);
    }
    if let Some(folder) = options.rewrite_report {
        return ledger::rewrite_report(&folder).map(|()| ExitCode::SUCCESS);
    }
    let all = Benchmark::value_variants();
    let mut missed = false;
    println!("{}", Row::HEADING);
    for benchmark in if options.benchmarks.is_empty() { all } else { &options.benchmarks } {
        // Where cells on disk would be.
        let scratch = tempfile::tempdir_in(runcert_harness::cell::temp_base())?;
        for row in benchmark.measure(scratch.path())? {
            println!("{row}");
            missed |= !row.holds();
        }
    }
    Ok(ExitCode::from(u8::from(missed)))
}
