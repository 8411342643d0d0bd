//! The `runcert` command.

mod catalog;
mod check;
mod report;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use runcert_harness::cell::{Supervisor, supervise};
use runcert_harness::report::{Report, printable, terminal};
use runcert_harness::stage;

use crate::Error;
use crate::run::{Options, binaries_beside, run};

const EXIT_CODES: &str = "\
Exit codes of run and check, first match wins:
  128+N  interrupted by signal N
  2      bad usage, manifest or evidence; an empty or wholly unsupported selection
  1      a `must` failed, or the baseline is stale
  3      a `must` was inconclusive, or runcert or the host failed
  0      otherwise";

/// Proves whether an agent runner leaks processes or secrets, repeats side effects after a crash,
/// or destroys work while it cleans up
#[derive(Parser)]
#[command(name = "runcert", version, after_help = EXIT_CODES)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Play scenarios against a runner, and judge it
    #[command(after_help = EXIT_CODES)]
    Run(Options),
    /// Judge saved evidence again; nothing is started
    Check(check::Options),
    /// Merge the shards of a run, or set runners side by side as a Markdown table
    Report(report::Options),
    /// List the scenarios and the requirements
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Show a requirement's sentence, what it needs and where it is judged
    Explain {
        /// An id, such as cursor.chain
        requirement: String,
    },
    #[command(name = Supervisor::COMMAND, hide = true)]
    Supervise,
}

pub fn main() -> ExitCode {
    match execute(Cli::parse().command) {
        Ok(code) => code,
        Err(error) => {
            let lines: Vec<String> = error.to_string().lines().map(printable).collect();
            eprintln!("error: {}", lines.join("\n"));
            ExitCode::from(error.exit_code())
        }
    }
}

fn execute(command: Command) -> Result<ExitCode, Error> {
    match command {
        Command::Run(options) => {
            let runcert =
                std::env::current_exe().map_err(Error::doing("find runcert's own path"))?;
            let (report, out) = run(&options, &binaries_beside(&runcert))?;
            conclude(&report, &out)
        }
        Command::Check(options) => check::check(&options),
        Command::Report(options) => report::report(&options),
        Command::List { json } => print(|out| catalog::list(out, json)),
        Command::Explain { requirement } => {
            let text = catalog::explain(&requirement)?;
            print(|out| out.write_all(text.as_bytes()))
        }
        Command::Supervise => Ok(supervise(|job, layout, recorder| {
            let listed = crate::catalog::entries().map(|entry| entry.scenario);
            let mut known = listed.chain([&runcert_scenarios::version::SCENARIO]);
            let scenario = known.find(|scenario| scenario.full_name() == job.cast.scenario);
            stage::play(scenario.ok_or(io::ErrorKind::NotFound)?, job, layout, recorder)
        })),
    }
}

fn conclude(report: &Report, folder: &Path) -> Result<ExitCode, Error> {
    print(|out| {
        terminal::summary(out, report, folder)?;
        writeln!(out, "reports and evidence: {}", folder.display())
    })?;
    Ok(ExitCode::from(report.exit_code()))
}

/// A reader that has left, as `head` does, is no failure.
fn print(write: impl FnOnce(&mut anstream::Stdout) -> io::Result<()>) -> Result<ExitCode, Error> {
    match write(&mut anstream::stdout()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::doing("print")(error))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
