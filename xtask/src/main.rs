//! Development tasks: `cargo xtask TASK`. Each builds what it needs and spawns it.

mod bench;
mod ci;
mod comparison;
mod defects;
mod dist;
mod e2e;
mod history;
mod javascript;
mod locks;
mod nightly;
mod python;
mod receipt;
mod runners;
mod sdks;
mod steady;
mod workspace;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Development tasks for runcert")]
enum Task {
    /// Build runcert, then `runcert run` with these arguments
    #[command(disable_help_flag = true)]
    E2e {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// The same for `runcert explore`
    #[command(disable_help_flag = true)]
    Explore {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Check that each requirement catches its defect, and no defect fails what it should not
    #[command(disable_help_flag = true)]
    Defects {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Run the reference, every pinned runner against its baseline, the SDKs and the defects, then compare
    Nightly(nightly::Options),
    /// Replay reported bugs on a release that has each, and on one that has the fix
    History(history::Options),
    /// Measure runcert's own costs beside their baselines, in a release build
    #[command(disable_help_flag = true)]
    Bench {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
    /// Run the reference again and again, and name each verdict that changes
    Steady(steady::Options),
    /// Manage the pinned third-party runners under target/runners
    #[command(subcommand)]
    Runners(Runners),
    /// Write the generated pages under docs/
    Docs,
    /// Build the release archive under target/dist
    Dist,
    /// Run all that a change must pass
    Ci,
}

#[derive(Subcommand)]
enum Runners {
    /// Install these runners, or all of them
    Install { names: Vec<String> },
    /// Print the name of each pinned runner
    List,
    /// Write the locks of these pins anew
    Lock { names: Vec<String> },
}

fn main() -> ExitCode {
    execute(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn execute(task: Task) -> Result<ExitCode> {
    match task {
        Task::E2e { arguments } => return e2e::become_runcert("run", &arguments),
        Task::Explore { arguments } => return e2e::become_runcert("explore", &arguments),
        Task::Defects { arguments } => return defects::run(&arguments),
        Task::Nightly(options) => return nightly::run(&options),
        Task::History(options) => return history::run(&options),
        Task::Bench { arguments } => return bench::run(&arguments),
        Task::Steady(options) => return steady::run(&options),
        Task::Runners(Runners::Install { names }) => {
            runners::install(&workspace::build_runcert()?, &names)?
        }
        Task::Runners(Runners::List) => println!("{}", runners::pinned()?.join("\n")),
        Task::Runners(Runners::Lock { names }) => {
            names.iter().try_for_each(|it| locks::write(it))?
        }
        Task::Docs => workspace::succeed(
            workspace::cargo(&["test", "--locked", "--package", "runcert", "--test", "docs"])
                .env("RUNCERT_WRITE_DOCS", "1"),
        )?,
        Task::Dist => dist::run()?,
        Task::Ci => ci::run()?,
    }
    Ok(ExitCode::SUCCESS)
}
