//! Names a change so that it has the same name in the next run, in whatever order threads ran.

use std::collections::HashMap;
use std::path::Path;

use regex::Regex;

use super::{Call, Point};
use crate::manifest::Extractor;

/// runcert's own ids, the cell's path made into a name, drafts, and words that are hexadecimal or hold a digit.
const VARYING: &str = r"(?x) (agent|run)-[[:alnum:]]{12} | [\w-]*runcert-[[:alnum:]]{10}
    | tmp[-_.]?[[:alnum:]]{6,} | [[:alnum:]]*[0-9][[:alnum:]]* | \b[a-f]{4,}\b";

pub struct Namer {
    varying: Regex,
    adjacent: Regex,
    /// What else varies, by the manifest's word.
    declared: Option<Extractor>,
    counts: HashMap<(Call, String), u32>,
}

impl Namer {
    pub fn new(declared: Option<Extractor>) -> Self {
        let [varying, adjacent] =
            [VARYING, r"\*([-_.:]*\*)+"].map(|text| Regex::new(text).expect("it is well formed"));
        Self { varying, adjacent, declared, counts: HashMap::new() }
    }

    /// The name with `*` for whatever differs from run to run.
    pub fn generalise(&self, file: &Path) -> String {
        let file = file.to_string_lossy();
        let file = self.declared.as_ref().map_or(file.clone(), |own| own.replace_all(&file, "*"));
        let file = self.varying.replace_all(&file, "*");
        self.adjacent.replace_all(&file, "*").into_owned()
    }

    /// Counts one more `call` on `file`.
    pub fn next(&mut self, call: Call, file: &Path) -> Point {
        let file = self.generalise(file);
        let count = self.counts.entry((call, file.clone())).or_default();
        *count += 1;
        Point { call, file, occurrence: *count }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_and_times_are_left_out_and_calls_are_counted_for_each_file() {
        let mut namer = Namer::new(toml::from_str("regex = 'slug-[a-z]+'").ok());
        let mut name = |call, file| namer.next(call, Path::new(file)).to_string();
        let log = "~/s/2026/log-2026-01-02T03-04-0199aa11-abcd-7000.jsonl";
        assert_eq!(name(Call::Write, log), "write:~/s/*/log-*.jsonl#1");
        assert_eq!(name(Call::Fsync, log), "fsync:~/s/*/log-*.jsonl#1");
        assert_eq!(name(Call::Write, "~/s/2027/log-1.jsonl"), "write:~/s/*/log-*.jsonl#2");
        assert_eq!(name(Call::Create, "agent-QwErTyUiOpAs/.tmp-XyZxYz"), "create:*/.*#1");
        assert_eq!(name(Call::Mkdir, "-var-tmp-runcert-QwErTyUiOp-project"), "mkdir:*-project#1");
        assert_eq!(name(Call::Create, "slug-otter/agent.db"), "create:*/agent.db#1");
    }
}
