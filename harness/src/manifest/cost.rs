//! Where a runner says what a run cost.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Extractor, Template};

/// For a runner that states a cost: on the stdout of `run`, or in a daemon's status.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cost {
    /// Finds the amount in dollars. Of several lines that state one, the last counts.
    pub usd: Extractor,
    /// Matches the same line or document when it says that the amount is not known.
    pub unknown: Option<Extractor>,
    /// Added to `run` to choose a model that the runner has no price for, if it does not already.
    #[serde(default)]
    pub unpriced_model: Vec<Template>,
}

/// The last thing that an output says about the cost.
#[derive(Debug, PartialEq)]
pub struct StatedCost {
    pub usd: Option<String>,
    pub marked_unknown: bool,
}

impl Cost {
    pub fn stated_in(&self, output: &str) -> Option<StatedCost> {
        output.lines().rev().chain([output]).find_map(|text| {
            let usd = self.usd.find(text);
            let marked_unknown = self.unknown.as_ref().is_some_and(|mark| mark.matches(text));
            (usd.is_some() || marked_unknown).then_some(StatedCost { usd, marked_unknown })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_statement_counts_with_its_own_mark() {
        let section = "usd.pointer = '/usd'\nunknown = { pointer = '/known', regex = 'false' }";
        let cost: Cost = toml::from_str(section).unwrap();
        let stated = |usd: Option<&str>, marked_unknown| {
            Some(StatedCost { usd: usd.map(str::to_owned), marked_unknown })
        };
        let progress = "{\"usd\":0,\"known\":false}\r\n{\"usd\":0.5}\r\nbye\r\n";
        assert_eq!(cost.stated_in(progress), stated(Some("0.5"), false));
        assert_eq!(cost.stated_in("{\n \"usd\": null,\n \"known\": false\n}"), stated(None, true));
        assert_eq!(cost.stated_in("{}"), None);
    }
}
