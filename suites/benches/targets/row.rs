//! One line of the table that is printed.

use std::fmt;

pub struct Row {
    pub what: &'static str,
    pub unit: &'static str,
    pub own: f64,
    pub baseline: f64,
    /// The most that `own` may be, as a multiple of `baseline`.
    pub target: f64,
}

impl Row {
    pub const HEADING: &str =
        "| what | runcert | baseline | ratio | target | |\n|---|---|---|---|---|---|";

    pub fn holds(&self) -> bool {
        self.own <= self.baseline * self.target
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { what, unit, own, baseline, target } = self;
        let (ratio, outcome) = (own / baseline, if self.holds() { "met" } else { "**missed**" });
        write!(out, "| {what} | {own:.1} {unit} | {baseline:.1} {unit} ")?;
        write!(out, "| {ratio:.3} | {target} | {outcome} |")
    }
}
