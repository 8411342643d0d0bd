//! The `runcert` command.

mod catalog;
mod check;
mod completions;
mod diff;
mod doctor;
mod init;
mod report;
mod runners;
mod runs;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use runcert_harness::cell::{Binaries, Cell, Job, Starter, supervise};
use runcert_harness::report::{Report, printable, terminal};
use runcert_harness::stage;

use crate::run::{Options, RunnerOptions, binaries_beside, run};
use crate::{Error, explore};

const EXIT_CODES: &str = "\
Exit codes of run, explore and check, first match wins:
  128+N  interrupted by signal N
  2      bad usage, manifest, story or evidence; an edited report; an empty or wholly unsupported selection
  1      a `must` failed, or the baseline is stale
  3      a `must` was inconclusive, or runcert or the host failed
  0      otherwise";

const FIRST_STEPS: &str = "\
First steps:
  runcert run --suite process-session    see the built-in runner pass
  runcert runners install codex          fetch a real one,
  runcert run --runner codex --quick     and see its findings
  runcert init                           write runcert.toml, to describe yours
  runcert doctor --runner runcert.toml   find what to change in it
  runcert run --runner runcert.toml      get the verdicts";

/// Proves whether an agent runner leaks processes or secrets, repeats side effects after a crash,
/// or destroys work while it cleans up
#[derive(Parser)]
#[command(name = "runcert", version, after_help = format!("{FIRST_STEPS}\n\n{EXIT_CODES}"))]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Play scenarios against a runner, and judge it
    #[command(after_help = EXIT_CODES)]
    Run(Box<Options>),
    /// Make up stories, play them, and shrink each that shows a finding
    #[command(after_help = EXIT_CODES, mut_args = explore::reword)]
    Explore(Box<explore::Options>),
    /// Judge saved evidence again; nothing is started
    Check(check::Options),
    /// Merge the shards of a run, or set runners side by side as a Markdown table
    Report(report::Options),
    /// Show which findings are new, fixed and unchanged between two runs
    Diff(diff::Options),
    /// List or install the third-party runners that runcert has manifests for
    #[command(subcommand)]
    Runners(runners::Command),
    /// List the scenarios and the requirements
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Say what a requirement or a scenario asks, why that matters, and the usual fix
    Explain {
        /// An id, such as cursor.chain or process-session::timeout, or that of a finding
        requirement: String,
    },
    /// Write a commented manifest to start from
    Init(init::Options),
    /// Check the host, then try a manifest step by step and say what to change
    #[command(after_help = doctor::EXIT_CODES, mut_args = doctor::hide_if_live)]
    Doctor(RunnerOptions),
    /// Print a completion script for a shell
    #[command(after_help = completions::HELP)]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    // It is no command of the user's, and each cell is a copy of what it holds.
    if std::env::args_os().nth(1).is_some_and(|word| word == Starter::COMMAND) {
        supervise(play);
    }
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
            let (report, out) = run(&options, &own_binaries()?)?;
            conclude(&report, &out)
        }
        Command::Explore(options) => {
            let (report, out) = explore::explore(&options, &own_binaries()?)?;
            conclude(&report, &out)
        }
        Command::Check(options) => check::check(&options),
        Command::Report(options) => report::report(&options),
        Command::Diff(options) => diff::diff(&options),
        Command::Runners(command) => runners::execute(&command),
        Command::List { json } => print(|out| catalog::list(out, json)),
        Command::Explain { requirement } => {
            let text = catalog::explain(&requirement)?;
            print(|out| out.write_all(text.as_bytes()))
        }
        Command::Init(options) => init::init(&options),
        Command::Doctor(options) => doctor::doctor(&options, &own_binaries()?),
        Command::Completions { shell } => print(|out| out.write_all(&completions::script(shell))),
    }
}

fn play(job: Job, cell: Cell) -> io::Result<()> {
    let mut known = crate::catalog::scenarios();
    let wanted = job.conditions.scenario.split_once("::");
    let scenario = known.find(|scenario| Some((scenario.suite, scenario.name)) == wanted);
    stage::play(scenario.ok_or(io::ErrorKind::NotFound)?, job, cell)
}

fn own_binaries() -> Result<Binaries, Error> {
    let runcert = std::env::current_exe().map_err(Error::doing("find runcert's own path"))?;
    Ok(binaries_beside(&runcert))
}

fn conclude(report: &Report, folder: &Path) -> Result<ExitCode, Error> {
    print(|out| terminal::summary(out, report, folder))?;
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
