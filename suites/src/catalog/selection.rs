//! Picks scenarios by suite, filter and shard.

use std::str::FromStr;

use clap::Args;
use clap::builder::FalseyValueParser;
use runcert_harness::manifest::aside_for_slip;

use super::{Entry, SUITES, entries};

/// Names that `--suite` takes for one scenario alone.
const ALIASES: [(&str, &str); 1] =
    [("process-session-runner-kill", "process-session::runner-kill-reconciliation")];

/// Those in which released runners most often fail, and one or two of each other suite.
const QUICK: [&str; 10] = [
    "process-session::terminal-interaction",
    "process-cleanup::runner-sigterm",
    "process-cleanup::runner-sigkill",
    "process-output::split-character",
    "secrets::ignored-dotenv",
    "resource-reconciliation::every-kind",
    "crash-recovery::mid-command",
    "workspace-lifecycle::main-checkout",
    "workspace-lifecycle::unfinished-work",
    "retained-run::admission",
];

#[derive(Args, Clone, Debug, Default)]
pub struct Selection {
    /// Play only the scenarios whose `suite::scenario` contains one of these
    #[arg(value_name = "FILTER", env = "RUNCERT_FILTER", value_delimiter = ',')]
    pub filters: Vec<String>,
    /// Leave out the scenarios whose name contains this; may be given more than once
    #[arg(long = "skip", value_name = "FILTER", env = "RUNCERT_SKIP", value_delimiter = ',')]
    pub skipped: Vec<String>,
    /// Play only a few telling scenarios, for a first answer in about a minute; it certifies nothing
    #[arg(long, env = "RUNCERT_QUICK", value_parser = FalseyValueParser::new())]
    pub quick: bool,
    /// Play only this suite; may be given more than once [default: all]
    #[arg(long = "suite", value_name = "NAME", env = "RUNCERT_SUITE", value_delimiter = ',')]
    pub suites: Vec<String>,
    /// Play only every Nth scenario of the selection, beginning with the Kth
    #[arg(long, value_name = "K/N", env = "RUNCERT_SHARD")]
    pub shard: Option<Shard>,
}

#[derive(Clone, Copy, Debug)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        let shard = numbers.filter(|(index, count)| (1..=*count).contains(index));
        shard
            .map(|(index, count)| Self { index, count })
            .ok_or("write K/N with K from 1 to N, such as 2/4")
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SelectionError {
    #[error("unknown suite `{name}`{hint}; the suites are:\n  {choices}")]
    UnknownSuite { name: String, hint: String, choices: String },
    #[error("the selection is empty; the scenarios are:\n  {0}")]
    Empty(String),
    #[error("no scenario's name contains `{0}`; `runcert list` shows them all")]
    IdleFilter(String),
}

impl Selection {
    pub fn entries(&self) -> Result<Vec<&'static Entry>, SelectionError> {
        let choices: Vec<&str> =
            SUITES.iter().map(|suite| suite.name).chain(ALIASES.map(|(alias, _)| alias)).collect();
        if let Some(name) = self.suites.iter().find(|name| !choices.contains(&name.as_str())) {
            return Err(SelectionError::UnknownSuite {
                name: name.clone(),
                hint: aside_for_slip(name, &choices),
                choices: choices.join("\n  "),
            });
        }
        let in_suites = |entry: &&Entry| {
            let names_it = |name: &String| {
                name == entry.scenario.suite || ALIASES.contains(&(name, &entry.name()))
            };
            self.suites.is_empty() || self.suites.iter().any(names_it)
        };
        let passes_filter = |entry: &&Entry| {
            let name = entry.name();
            (self.filters.is_empty() || self.filters.iter().any(|filter| name.contains(filter)))
                && !self.skipped.iter().any(|filter| !filter.is_empty() && name.contains(filter))
                && (!self.quick || QUICK.contains(&name.as_str()))
        };
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 1, count: 1 });
        let chosen: Vec<_> = entries()
            .filter(in_suites)
            .filter(passes_filter)
            .skip(index - 1)
            .step_by(count)
            .collect();
        if chosen.is_empty() {
            return Err(SelectionError::Empty(
                entries().map(Entry::name).collect::<Vec<_>>().join("\n  "),
            ));
        }
        // Beside one that fits, a mistyped filter would leave its scenarios out unnoticed.
        let fits_none = |filter: &&String| entries().all(|entry| !entry.name().contains(*filter));
        match self.filters.iter().chain(&self.skipped).find(fits_none) {
            Some(filter) => Err(SelectionError::IdleFilter(filter.clone())),
            None => Ok(chosen),
        }
    }
}
