//! Chooses a play's awkward text and its launch, from the seed and the scenario's name alone.
//!
//! The name gives a scenario its place among the options, and the seed turns all scenarios on by
//! the same number of places. So scenarios that meet every option under one seed do under any.

use runcert_probe::Awkward;
use sha2::{Digest, Sha256};

use crate::cell::Layout;
use crate::evidence::facts::{Company, Inlet, Manner, Outlet, Varied};
use crate::manifest::Door;

/// How much of a play the seed chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variety {
    /// Nothing, as suits a play that is no test.
    Plain,
    /// The launch, and half of the kinds of text. A task and its answer have all between them.
    Drawn,
    /// The launch, and the order of all the kinds of text.
    AllText,
}

const STDINS: [Inlet; 2] = [Inlet::Null, Inlet::EndedPipe];
const STDOUTS: [Outlet; 3] = [Outlet::Pipe, Outlet::File, Outlet::Socket];
const COMPANIES: [Company; 4] =
    [Company::OwnSession, Company::OwnGroup, Company::CallersGroup, Company::Terminal];
/// A stricter one would close a careless runner's files for it, and so earn it a pass.
const UMASKS: [u32; 2] = [0o022, 0o002];
const FOLDERS: [&str; 3] = [Layout::PLAIN_PROJECT, "my project", "prøjekt-日本"];
/// An empty value leaves the variable unset.
const VARIABLES: [(&str, &[&str]); 3] = [
    ("LANG", &["C.UTF-8", "C", ""]),
    ("TERM", &["", "dumb", "xterm-256color"]),
    ("TZ", &["", "Asia/Kathmandu"]),
];

/// The same on every host, and with every version of a library.
fn number(of: String) -> usize {
    let digest = Sha256::digest(of);
    usize::from(u16::from_be_bytes([digest[0], digest[1]]))
}

struct Draw<'a> {
    seed: u64,
    scenario: &'a str,
}

impl Draw<'_> {
    fn one<T: Copy>(&self, what: &str, options: &[T]) -> T {
        let place = number(format!("{what} of {}", self.scenario));
        options[(place + number(format!("{what} under {}", self.seed))) % options.len()]
    }

    fn in_order(&self, what: &str, kinds: &[Awkward]) -> Vec<Awkward> {
        let (Self { seed, scenario }, mut kinds) = (self, kinds.to_vec());
        kinds.sort_by_cached_key(|kind| number(format!("{kind:?} in {what} of {scenario} {seed}")));
        kinds
    }

    /// The seed parts the kinds in two, and the scenario says which half comes first.
    fn halves(&self) -> [Vec<Awkward>; 2] {
        let all = Draw { scenario: "", ..*self }.in_order("halves", Awkward::all());
        let (one, other) = all.split_at(all.len() / 2);
        self.one("text", &[[one, other], [other, one]]).map(<[_]>::to_vec)
    }

    fn manner(&self) -> Manner {
        let values = VARIABLES.into_iter().map(|(name, values)| (name, self.one(name, values)));
        let set = values.filter(|(_, value)| !value.is_empty());
        Manner {
            stdin: self.one("stdin", &STDINS),
            stdout: self.one("stdout", &STDOUTS),
            company: self.one("company", &COMPANIES),
            umask: self.one("umask", &UMASKS),
            variables: set.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        }
    }
}

impl Variety {
    pub fn draw(self, seed: u64, scenario: &str) -> Varied {
        let draw = Draw { seed, scenario };
        let (launch, folder, [first, second]) = match self {
            Self::Plain => (Manner::default(), Layout::PLAIN_PROJECT, Default::default()),
            Self::Drawn => (draw.manner(), draw.one("folder", &FOLDERS), draw.halves()),
            Self::AllText => {
                let all = [(); 2].map(|()| Awkward::all().to_vec());
                (draw.manner(), draw.one("folder", &FOLDERS), all)
            }
        };
        Varied {
            launch,
            folder: folder.to_owned(),
            task: draw.in_order("task", &first),
            output: draw.in_order("output", &first),
            answer: draw.in_order("answer", &second),
        }
    }
}

/// What was drawn, less what no editor or person could do.
pub(super) fn as_suits(door: Door, mut varied: Varied) -> Varied {
    let launch = &mut varied.launch;
    match door {
        Door::Acp if launch.stdout == Outlet::File => launch.stdout = Outlet::Pipe,
        Door::Terminal => {
            // The session is that of the shell, and a control character in a task would be a key.
            (launch.company, varied.task) = (Company::OwnSession, Vec::new());
            let variables = [("TERM", "xterm-256color"), ("LANG", "C.UTF-8")];
            launch.variables.extend(variables.map(|(name, value)| (name.into(), value.into())));
        }
        Door::Acp | Door::Headless => {}
    }
    varied
}

/// `opening` and `closing` are plain words, which no runner has cause to change. With any of the
/// `kinds` between them, they are the first line and the last.
pub fn awkward_text(opening: &str, kinds: &[Awkward], closing: &str) -> String {
    match kinds {
        [] => format!("{opening} {closing}"),
        _ => format!("{opening}\n{}{closing}", Awkward::lines(kinds)),
    }
}

/// The lines by which such a text is known again, whatever a runner made of those between.
pub fn plain_ends(text: &str) -> Vec<String> {
    let mut lines = text.lines().map(str::to_owned);
    lines.next().into_iter().chain(lines.next_back()).collect()
}
