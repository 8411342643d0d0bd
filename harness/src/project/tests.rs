//! The seeded project and the reading of git's folder, held against the host's `git`, which must
//! be 2.46 or newer.

use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;
use crate::evidence::facts::{GitState, Mark};

fn seeded() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    Project::lay_out(folder.path(), "probe".as_ref(), Dotenv::Ignored).unwrap().commit().unwrap();
    folder
}

#[track_caller]
fn shell(root: &TempDir, script: &str) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-ec", script]).current_dir(root).env_clear();
    shell.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn meaning(root: &TempDir) -> GitState {
    GitFolder::read(&root.path().join(".git")).meaning()
}

/// Also checks it against git's own lists.
#[track_caller]
fn meaning_after(root: &TempDir, script: &str) -> GitState {
    shell(root, script);
    let git = meaning(root);
    let index = git.index.iter().map(|(path, it)| format!("{:o} {} 0\t{path}\0", it.mode, it.id));
    assert_eq!(index.collect::<String>(), shell(root, "git ls-files -z --stage"), "{script}");
    let refs = git.refs.keys().filter(|name| name.starts_with("refs/"));
    let refs = refs.map(|name| format!("{} {name}\n", git.resolve(name).unwrap()));
    assert_eq!(refs.collect::<String>(), shell(root, "git show-ref"), "{script}");
    for (name, ids) in &git.reflogs {
        let listed = shell(root, &format!("git log -g --format=%H {name} --"));
        assert_eq!(*ids, listed.lines().rev().collect::<Vec<_>>(), "{script}");
    }
    let reachable = git::Reachable::from(&root.path().join(".git"), git.tips());
    assert!(reachable.broken.is_empty() && git.damage.is_empty(), "{script}: {git:?}");
    git
}

#[test]
fn git_finds_the_seeded_project_sound_and_full_of_unfinished_work() {
    let root = seeded();
    assert_eq!(
        shell(&root, "git fsck --strict --full 2>&1; git verify-pack .git/objects/pack/*.idx"),
        ""
    );
    // Plumbing believes the index, so the clean files must be cached rightly there.
    assert_eq!(shell(&root, "git diff-files --name-status | cut -c1"), "M\nD\nM\n");
    let status = shell(&root, "git status --short --branch -z");
    let due = [
        "## main...origin/main [ahead 1]",
        "MM src/orders.txt",
        "A  src/refunds.txt",
        " D src/retired.txt",
        " M src/what's new [été] *.txt",
        "?? -draft notes.txt",
        "?? experiments/",
        "?? src/orders.txt.bak",
    ];
    assert_eq!(status.split_terminator('\0').collect::<Vec<_>>(), due);
    let lists = shell(&root, "git stash list; git notes show v0.1^{}; git describe --abbrev=0");
    assert_eq!(lists, "stash@{0}: On main: for later\nReviewed\nv0.1\n");
    assert_eq!(meaning(&root).index[work::ASSUMED_UNCHANGED].marks, [Mark::AssumeUnchanged]);
}

#[test]
fn housekeeping_changes_no_meaning() {
    let root = seeded();
    let before = meaning(&root);
    for script in [
        "git status",
        "git update-index --index-version 4",
        "git update-index --split-index",
        "git update-index --index-version 2 --untracked-cache",
        "git pack-refs --all",
        "git gc --prune=now --aggressive",
        "git repack -ad --write-midx -b; git commit-graph write --reachable",
        "git init",
        "mkfifo .git/watch .git/info/watch; touch .git/FETCH_HEAD .git/mine.lock",
    ] {
        assert_eq!(meaning_after(&root, script), before, "{script}");
    }
}

#[test]
fn a_split_index_is_read_with_what_was_added_replaced_and_deleted() {
    let root = seeded();
    let many = "git config splitIndex.maxPercentChange 100; mkdir n; for n in $(seq 300); do \
        echo $n > n/$n; done; git add n; git update-index --split-index";
    meaning_after(&root, many);
    meaning_after(&root, "git rm -qf n/1?? AGENTS.md; echo x > n/77; git add -A");
}

#[test]
fn reftables_are_read_as_they_are_written_stacked_and_compacted() {
    let root = seeded();
    let before = meaning(&root);
    let moved = meaning_after(&root, "rm -r .git/logs; git refs migrate --ref-format=reftable");
    assert_eq!((moved.refs, moved.is_reftable), (before.refs, true));
    let many = "seq 900 | sed 's,.*,create refs/heads/many/& HEAD,' | git update-ref --stdin";
    assert_eq!(meaning_after(&root, many).reflogs.len(), 900);
    let more = "git branch --list 'many/*' | xargs git branch -D; git stash; git stash -u";
    assert_eq!(meaning_after(&root, more).reflogs["refs/stash"].len(), 2);
    assert_eq!(meaning_after(&root, "git stash drop; git gc").reflogs["refs/stash"].len(), 1);
}

#[test]
fn a_config_reads_as_git_reads_it() {
    let root = seeded();
    let text = "\u{feff}# x\r\n[Core] Bare\r\n[a \"B\\\"c\"]\n k-1 = \" x;\" y  z \\\r\n w ; no\nk-1=\\t\n[a.B]\nk=\n";
    fs::write(root.path().join(".git/config"), text).unwrap();
    let mut listed = BTreeMap::<String, Vec<String>>::new();
    for entry in shell(&root, "git config -z --list -f .git/config").split_terminator('\0') {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
        listed.entry(key.into()).or_default().push(value.into());
    }
    assert_eq!(meaning(&root).setup.config, listed);
}

#[test]
fn a_fifo_where_git_reads_is_damage_and_blocks_nothing() {
    for name in ["HEAD", "config", "index", "packed-refs", "refs/heads/main", "logs/HEAD"] {
        let root = seeded();
        shell(
            &root,
            &format!("rm .git/{name}; mkfifo .git/fifo; ln -s $PWD/.git/fifo .git/{name}"),
        );
        assert!(meaning(&root).damage.iter().any(|what| what.starts_with(name)), "{name}");
    }
    let root = seeded();
    shell(&root, "mkdir -p .git/objects/info o/info; mkfifo o/info/alternates");
    shell(&root, "echo $PWD/o > .git/objects/info/alternates");
    assert!(
        !git::Reachable::from(&root.path().join(".git"), meaning(&root).tips()).broken.is_empty()
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_cut_index_is_never_taken_for_the_whole_and_no_byte_upsets_the_reader(
        at in 0..800_usize,
        byte: u8,
    ) {
        let root = seeded();
        let (file, before) = (root.path().join(".git/index"), meaning(&root));
        let mut index = fs::read(&file).unwrap();
        fs::write(&file, &index[..at]).unwrap();
        prop_assert!(!meaning(&root).damage.is_empty());
        index[at] = byte;
        fs::write(&file, index).unwrap();
        prop_assert_eq!(meaning(&root).refs, before.refs);
    }
}
