//! Picks scenarios by suite, filter and shard.

use std::str::FromStr;

use clap::Args;
use runcert_harness::manifest::aside_for_slip;

use super::{Entry, SUITES, entries};

/// Names that `--suite` takes for one scenario alone.
const ALIASES: [(&str, &str); 1] =
    [("process-session-runner-kill", "process-session::runner-kill-reconciliation")];

#[derive(Args, Clone, Debug, Default)]
pub struct Selection {
    /// Play only the scenarios whose `suite::scenario` contains this
    #[arg(env = "RUNCERT_FILTER")]
    pub filter: Option<String>,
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
            self.filter.as_ref().is_none_or(|filter| entry.name().contains(filter))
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
        Ok(chosen)
    }
}
