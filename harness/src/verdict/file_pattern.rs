//! A file's name without what differs from run to run.

use std::path::Path;

use crate::evidence::facts::Seeded;
use crate::manifest::Manifest;
use crate::project::FOLDER_PREFIX;

/// What follows one of these in a name marks a draft, a backup or a journal of that file.
const EXTENSIONS: &str = "conf db env gz html ini json jsonl log md ndjson sh sqlite tar toml txt \
    xml yaml yml zip";
/// Runners name folders after the project's, which the seed chooses, each with its own spelling.
const OF_THE_PROJECT: [&str; 4] = ["project", "projekt", "jekt", "pr"];
/// The lengths of the random part that the usual libraries end a temporary name with.
const SUFFIX_LENGTHS: [usize; 3] = [6, 8, 10];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePattern {
    /// From `~`, `.` or `$TMPDIR`, with `*` from the first random word of each name on. It is the
    /// same for a file and its drafts.
    pub family: String,
    /// What such a file ends in, where `family` ends in `*`.
    extension: Option<String>,
}

impl FilePattern {
    pub fn of(file: &str, seeded: &Seeded, manifest: &Manifest) -> Self {
        let roots = [
            (seeded.project.as_path(), "."),
            (&seeded.home, "~"),
            (&seeded.tmp, "$TMPDIR"),
            (Path::new("/tmp"), "$TMPDIR"),
        ];
        let below = |(root, name)| Some((name, Path::new(file).strip_prefix(root).ok()?.to_str()?));
        let (root, rest) = roots.into_iter().find_map(below).unwrap_or(("", file));
        let varying = manifest.state.as_ref().and_then(|state| state.varying.as_ref());
        Self::below(root, &varying.map_or(rest.into(), |varying| varying.replace_all(rest, "0")))
    }

    fn below(root: &str, path: &str) -> Self {
        let is_temporary = !matches!(root, "." | "~");
        let names = path.split('/').filter(|name| !name.is_empty());
        let mut names: Vec<String> = names.map(|name| general(name, is_temporary)).collect();
        // Git keeps an object in a folder named by its id, or in a pack.
        if let Some(at) = names.iter().position(|name| name == "objects") {
            names.splice(at + 1.., ["*".to_owned()]);
        }
        names.dedup_by(|one, other| one == "*" && other == "*");
        let family = format!("{root}/{}", names.join("/"));
        let extension = path.rsplit('.').next().filter(|last| is_extension(last));
        Self { extension: extension.filter(|_| family.ends_with('*')).map(str::to_owned), family }
    }

    /// The folder or file at the top of its root.
    pub fn top(&self) -> String {
        self.family.split('/').take(2).collect::<Vec<_>>().join("/")
    }
}

impl std::fmt::Display for FilePattern {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.family)?;
        self.extension.iter().try_for_each(|extension| write!(out, ".{extension}"))
    }
}

fn is_extension(word: &str) -> bool {
    EXTENSIONS.split(' ').any(|known| known == word)
}

fn general(name: &str, is_temporary: bool) -> String {
    let mut words = Vec::new();
    let mut at = 0;
    for word in name.split(|letter: char| !letter.is_ascii_alphanumeric()) {
        words.extend((!word.is_empty()).then_some((at, word)));
        at += word.len();
        at += name[at..].chars().next().map_or(0, char::len_utf8);
    }
    if name.contains(FOLDER_PREFIX) || words.iter().any(|(_, word)| OF_THE_PROJECT.contains(word)) {
        return "*".to_owned();
    }
    for (index, &(at, word)) in words.iter().enumerate() {
        let (before, end) = (&name[..at], at + word.len());
        let is_suffix = index > 0 && is_temporary && SUFFIX_LENGTHS.contains(&word.len());
        let is_draft = word.starts_with("tmp") && (word.len() > 3 || end < name.len());
        if before.ends_with('.') && is_extension(word) {
            return name[..end].to_owned();
        }
        if is_draft || is_suffix || !is_spoken(word) {
            return format!("{before}*");
        }
    }
    name.to_owned()
}

/// Whether a person could have chosen it: no digit, and whole syllables between its capitals.
fn is_spoken(word: &str) -> bool {
    let is_hex = word.len() >= 8 && word.bytes().all(|letter| letter.is_ascii_hexdigit());
    let parts = word.as_bytes().chunk_by(|_, next| next.is_ascii_lowercase());
    let is_syllable = |part: &[u8]| {
        let runs = part.split(|letter| b"aeiouy".contains(&letter.to_ascii_lowercase()));
        word.len() < 6
            || part.len() >= 3 && runs.map(<[u8]>::len).all(|run| run < part.len().min(5))
    };
    let is_shouted = word.bytes().all(|letter| letter.is_ascii_uppercase());
    word.bytes().all(|letter| letter.is_ascii_alphabetic())
        && !is_hex
        && (is_shouted && is_syllable(word.as_bytes()) || parts.into_iter().all(is_syllable))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::distr::{Alphanumeric, SampleString};
    use rand::rngs::StdRng;

    use super::*;

    fn family(root: &str, path: &str) -> String {
        FilePattern::below(root, path).family
    }

    #[test]
    fn what_is_random_goes_and_what_was_chosen_stays() {
        for (path, due) in [
            (".tool/shell_snapshots/019a-7f.1767.sh", "~/.tool/shell_snapshots/*"),
            (".tool/shell_snapshots/019a-7f.tmp-1767", "~/.tool/shell_snapshots/*"),
            (".tool/sessions/2026/12/30/rollout-2026.jsonl", "~/.tool/sessions/*/rollout-*"),
            (".tool/auth.json", "~/.tool/auth.json"),
            (".tool/auth.json.Abcdef", "~/.tool/auth.json"),
            (".tool/state.db-wal", "~/.tool/state.db"),
            (".tool/projects/-tmp-runcert-Ab-my-project/a.md", "~/.tool/projects/*/a.md"),
            (".tool/tmp/pr-jekt/chatLog", "~/.tool/tmp/*/chatLog"),
            (".tool/tmp/my-project/chatLog", "~/.tool/tmp/*/chatLog"),
            ("shadow/objects/ab/cdef01", "~/shadow/objects/*"),
            ("backup/.env", "~/backup/.env"),
            ("größe/README", "~/größe/README"),
        ] {
            assert_eq!(family("~", path), due);
        }
        assert_eq!(FilePattern::below("~", "shots/1.sh").to_string(), "~/shots/*.sh");
    }

    #[test]
    fn the_names_that_libraries_make_up_have_one_family() {
        let mut random = StdRng::seed_from_u64(1);
        for (start, length, root) in
            [("tmp.", 10, "~"), (".tmp", 6, "~"), ("tmp", 8, "~"), ("agent-", 6, "$TMPDIR")]
        {
            let mut families = std::iter::repeat_with(|| {
                family(root, &(start.to_owned() + &Alphanumeric.sample_string(&mut random, length)))
            });
            let first = families.next();
            assert!(families.take(2000).all(|other| Some(other) == first), "{start}");
        }
    }
}
