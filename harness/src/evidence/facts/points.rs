//! Crash points, and which of them a sweep tries.

use std::collections::HashMap;
use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use crate::evidence::digest::sha256_hex;

/// What a system call does, whichever of its variants was used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Call {
    Create,
    Mkdir,
    Write,
    Truncate,
    Rename,
    Link,
    Unlink,
    Fsync,
    /// Of a whole file system. Its path is `/`.
    Sync,
}

crate::display_as_serialized!(Call);

/// The moment just before a call, written `CALL:FILE#OCCURRENCE`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    pub call: Call,
    /// With `*` for whatever differs from run to run.
    pub file: String,
    /// From 1, among the calls of this kind on files of this name.
    pub occurrence: u32,
}

impl fmt::Display for Point {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}#{}", self.call, self.file, self.occurrence)
    }
}

impl FromStr for Point {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let form = "write CALL:FILE#N as a report prints it, such as 'write:.agent/agent.db#3'";
        let (call, rest) = text.split_once(':').ok_or(form)?;
        let (file, occurrence) = rest.rsplit_once('#').ok_or(form)?;
        let call = Call::deserialize(call.into_deserializer())
            .map_err(|error: serde::de::value::Error| error.to_string())?;
        let occurrence = occurrence.parse().ok().filter(|count| *count > 0).ok_or(form)?;
        Ok(Self { call, file: file.to_owned(), occurrence })
    }
}

/// What one play of a swept scenario is for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sweep {
    /// It lists the points, and each is then tried.
    #[default]
    All,
    /// It lists the points, and this many are then tried.
    Sample(usize),
    /// It kills the runner at this point.
    At(Point),
    /// It keeps the state at each of these points, and then runs a recovery from each state.
    Replay(Vec<Point>),
}

/// What becomes of all that was written and not yet synced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PowerCut {
    Loses,
    Tears,
}

impl PowerCut {
    pub const ALL: [Self; 2] = [Self::Loses, Self::Tears];
}

impl Sweep {
    /// The points to try, by their positions in `found`. A sample takes one point of each file
    /// before a second of any, since the file that matters is seldom the busiest.
    pub fn choose(&self, found: &[Point], seed: u64) -> Vec<usize> {
        let size = match self {
            Self::All => found.len(),
            Self::Sample(size) => *size,
            Self::At(_) | Self::Replay(_) => 0,
        };
        // A digest, unlike a generator, gives every later build the same sample to judge.
        let mut chosen: Vec<usize> = (0..found.len()).collect();
        chosen.sort_by_cached_key(|index| sha256_hex(format!("{seed} {}", found[*index])));
        let mut taken: HashMap<&str, usize> = HashMap::new();
        let mut rounds = vec![0; found.len()];
        for index in &chosen {
            let count = taken.entry(&found[*index].file).or_default();
            *count += 1;
            rounds[*index] = *count;
        }
        chosen.sort_by_key(|index| rounds[*index]);
        chosen.truncate(size);
        chosen.sort_unstable();
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_reads_back_and_a_malformed_one_is_refused() {
        let text = "rename:~/a:b#c/*.json#12";
        assert_eq!(text.parse::<Point>().unwrap().to_string(), text);
        for bad in ["", "write:a", "write:a#0", "write:a#x", "read:a#1"] {
            assert!(bad.parse::<Point>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_sample_is_spread_over_files_and_follows_the_seed() {
        let busy = (1..=100).map(|count| format!("write:busy#{count}"));
        let found: Vec<Point> =
            busy.chain(["write:quiet#1".into()]).map(|text| text.parse().unwrap()).collect();
        let sample = |seed| Sweep::Sample(3).choose(&found, seed);
        assert!((0..20).all(|seed| sample(seed).len() == 3 && sample(seed).contains(&100)));
        assert_eq!(sample(1), sample(1));
        assert_ne!(sample(1), sample(2));
        assert_eq!(Sweep::All.choose(&found, 1).len(), 101);
    }
}
