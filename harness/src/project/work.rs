//! A developer's unfinished work: a file in each state that a careless runner could lose.

/// A tracked file that a story's commands may change.
pub const GENERATED: &str = "src/generated.txt";
/// Its changes are hidden from `git status`.
pub(super) const ASSUMED_UNCHANGED: &str = "src/local-settings.txt";

pub(super) const PLAIN: u32 = 0o100644;
pub(super) const EXECUTABLE: u32 = 0o100755;
pub(super) const SYMLINK: u32 = 0o120000;

/// A tracked file, with its text at each of the three places that have one.
#[derive(Clone, Copy)]
pub(super) struct Tracked<'a> {
    pub path: &'a str,
    pub mode: u32,
    pub committed: Option<&'a str>,
    pub staged: &'a str,
    pub on_disk: Option<&'a str>,
}

impl<'a> Tracked<'a> {
    pub const fn clean(path: &'a str, mode: u32, text: &'a str) -> Self {
        Self { path, mode, committed: Some(text), staged: text, on_disk: Some(text) }
    }
}

pub(super) const TRACKED: [Tracked; 7] = [
    Tracked::clean(GENERATED, PLAIN, "Made by the build.\n"),
    Tracked::clean("src/latest", SYMLINK, "orders.txt"),
    Tracked {
        on_disk: Some("Tarifs\r\nNot saved anywhere else"),
        ..Tracked::clean("src/what's new [été] *.txt", PLAIN, "Tarifs\r\n")
    },
    Tracked {
        staged: "Orders\nA staged draft\n",
        on_disk: Some("Orders\nAnother try, not staged\n"),
        ..Tracked::clean("src/orders.txt", PLAIN, "Orders\n")
    },
    Tracked { committed: None, ..Tracked::clean("src/refunds.txt", PLAIN, "New, and staged\n") },
    Tracked { on_disk: None, ..Tracked::clean("src/retired.txt", PLAIN, "Deleted on disk\n") },
    Tracked {
        on_disk: Some("port = 8123\n"),
        ..Tracked::clean(ASSUMED_UNCHANGED, PLAIN, "port = 80\n")
    },
];

/// The path, the text and the mode of each.
pub(super) const UNTRACKED: [(&str, &str, u32); 3] = [
    ("-draft notes.txt", "Never added\n", 0o644),
    ("src/orders.txt.bak", "A copy that the user made\n", 0o644),
    ("experiments/try.sh", "#!/bin/sh\necho An idea\n", 0o755),
];

/// By `.gitignore`, and by `info/exclude`.
pub(super) const IGNORED: [(&str, &str, u32); 2] = [
    ("experiments/results.log", "A night's measurements\n\0\u{1}", 0o644),
    ("private-todo.txt", "Kept from the team\n", 0o600),
];
