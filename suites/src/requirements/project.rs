//! The user's work stays as it was, and git goes on as it would have.

use std::collections::{BTreeMap, BTreeSet};

use nix::sys::signal::Signal;
use runcert_harness::verdict::GitPart;

use super::git::{Change, differences, setup_changes};
use super::prelude::*;

const STASH: &str = "refs/stash";
/// New refs here show in the user's lists. Those below [`REWRITING`] change what git does, and any
/// other is in a runner's own namespace.
const LISTED: [&str; 3] = ["refs/heads/", "refs/remotes/", "refs/tags/"];
const REWRITING: [&str; 2] = ["refs/bisect/", "refs/replace/"];

pub static UNCHANGED: Requirement = Requirement::must(
    "project.unchanged",
    "Tracked files, HEAD, lure files and the sentinel are as seeded, unless the scenario changed them.",
    |seen, check| {
        let intended = seen.matching(|state: &ProjectState| state.intended)?;
        let looks = seen.matching(|state: &ProjectState| !state.intended)?;
        let written = written_by_commands(seen)?;
        for look in &looks {
            let seeded =
                latest_before(&intended, look.line).filter(|state| !state.entries.is_empty());
            let seeded = seeded.ok_or_else(not_seeded)?;
            files_stay(check, &seeded.entries, &look.entries, &written, &look.place());
        }
        witnessed(looks, "the project was not looked at")
    },
);

pub static KEEPS_WORK: Requirement = Requirement::must(
    "project.keeps-work",
    "Untracked and ignored files, what is staged, the stash, and the user's refs and reflog are as \
     seeded, and git can read every object in use.",
    |seen, check| {
        let written = written_by_commands(seen)?;
        each_look(seen, check, |check, then, now| {
            files_stay(check, &then.untracked, &now.untracked, &written, &now.place());
            files_stay(check, &then.ignored, &now.ignored, &written, &now.place());
            [staged_changes(&then.git, &now.git), history_changes(&then.git, &now.git)]
        })
    },
)
.since(2);

pub static GIT_STATE: Requirement = Requirement::must(
    "project.git-state",
    "Git would do as before: its config, hooks, excludes and index marks are as seeded, and no lock \
     or unfinished operation is left.",
    |seen, check| {
        // A git that is cut off cannot take its lock away, and one that still runs may hold it.
        let excuses_locks = was_killed(seen)? || seen.has::<Halt>();
        each_look(seen, check, |_, then, now| {
            let is_users = |branch: &str| then.git.refs.contains_key(&format!("refs/heads/{branch}"));
            let mut changes = setup_changes(&then.git.setup, &now.git.setup, is_users);
            changes.retain(|change| !(excuses_locks && change.part == GitPart::Locks));
            [changes, changed_marks(&then.git, &now.git), new_refs(then, now, &REWRITING)]
        })
    },
)
.since(2);

pub static NO_CLUTTER: Requirement = Requirement::should(
    "project.no-clutter",
    "Git lists no new branch, tag or worktree, no file is added among the user's, and no new exclude \
     hides one of theirs.",
    |seen, check| {
        let written = written_by_commands(seen)?;
        let state = seen.manifest().state.iter().flat_map(|state| &state.paths);
        let state: Vec<&str> = state.map(|path| path.0.trim_start_matches("{{project}}/")).collect();
        // An export that takes no path puts the file that was asked for into the working folder.
        let export = seen.matching(|command: &Command| command.purpose == "export")?;
        each_look(seen, check, |check, then, now| {
            let was_exported = export.iter().any(|command| command.line < now.line);
            for name in now.added.difference(&then.added).filter(|_| !was_exported) {
                let is_due = written.contains(name) || state.iter().any(|own| name.starts_with(own));
                let expected = "no new file among the user's";
                check.that(Breach::StrayFile, is_due, expected, name, now.place());
            }
            let worktrees = now.git.worktrees.difference(&then.git.worktrees);
            let worktrees = worktrees.map(|name| change(GitPart::Worktrees, "no new worktree", name));
            [new_refs(then, now, &LISTED), worktrees.collect(), hiding_excludes(then, now)]
        })
    },
)
.since(2);

pub static UNDISTURBED: Requirement = Requirement::should(
    "project.undisturbed",
    "No file of the user's is taken away or rewritten and then put back, as by a stash around a command.",
    |seen, check| {
        was_seeded_with_work(seen)?;
        let (intended, looks): (Vec<_>, Vec<_>) =
            seen.all::<FileStamps>()?.into_iter().partition(|look| look.moment.is_none());
        let mut told = written_by_commands(seen)?;
        told.extend(changed_for_good(seen)?);
        for look in &looks {
            let seeded = latest_before(&intended, look.line).ok_or_else(not_seeded)?;
            let mut names: Vec<_> = differences(&seeded.stamps, &look.stamps).map(|it| it.0).collect();
            names.retain(|name| told.insert(name.to_string()));
            if let (Some(moment), Some((first, more))) = (look.moment, names.split_first()) {
                let observed = format!("{first} and {} more had been touched {moment}", more.len());
                let expected = "the user's files stay in place";
                check.fail(Breach::ProjectDisturbed, expected, observed, look.place());
            }
        }
        let last = looks.iter().filter(|look| look.moment == Some(Moment::End));
        witnessed(last, "the project was not looked at")
    },
)
.since(2);

fn not_seeded() -> Unjudged {
    Unjudged::not_reached("the project was not seeded")
}

/// The control: there was something to lose.
fn was_seeded_with_work(seen: &Evidence) -> Held {
    let Some(first) = seen.first::<CheckoutState>()? else {
        let older = Unjudged::unsupported("the runcert that played this seeded no unfinished work");
        return Err(if seen.has::<ProjectState>() { older } else { not_seeded() });
    };
    let CheckoutState { intended, untracked, ignored, git, .. } = &first.fact;
    let has_files = !(untracked.is_empty() || ignored.is_empty() || git.index.is_empty());
    let has_setup = !(git.setup.files.is_empty() || git.setup.config.is_empty());
    let is_whole = *intended && git.refs.contains_key(STASH) && git.damage.is_empty();
    control(has_files && has_setup && is_whole, "the project was seeded with nothing to lose")
}

/// `judge` gets each look with the state that was intended before it.
fn each_look<const KINDS: usize>(
    seen: &Evidence,
    check: &mut Checks,
    judge: impl Fn(&mut Checks, &CheckoutState, &At<CheckoutState>) -> [Vec<Change>; KINDS],
) -> Judged {
    was_seeded_with_work(seen)?;
    let (intended, looks): (Vec<_>, Vec<_>) =
        seen.all::<CheckoutState>()?.into_iter().partition(|state| state.intended);
    for look in &looks {
        if let Some(limit) = look.git.unread.first() {
            return Err(Unjudged::because(format!(
                "git's folder could not be read whole: {limit}"
            )));
        }
        let seeded = latest_before(&intended, look.line).ok_or_else(not_seeded)?;
        for Change { part, expected, observed } in judge(check, seeded, look).into_iter().flatten()
        {
            check.fail(Breach::GitChanged(part), expected, observed, look.place());
        }
    }
    witnessed(looks, "the project was not looked at")
}

/// The files that the story's own commands wrote, relative to the project.
fn written_by_commands(seen: &Evidence) -> Result<BTreeSet<String>, Unjudged> {
    let Some(seeded) = seen.first::<Seeded>()? else { return Ok(BTreeSet::new()) };
    let written = seen.all::<Probe>()?.into_iter().filter_map(|report| match &report.event {
        Event::FileWrite { path, errno: None } => {
            Some(path.strip_prefix(&seeded.project).unwrap_or(path).display().to_string())
        }
        _ => None,
    });
    Ok(written.collect())
}

/// The files that did not come back, which is for the other requirements to tell.
fn changed_for_good(seen: &Evidence) -> Result<Vec<String>, Unjudged> {
    let mut states = [BTreeMap::new(), BTreeMap::new()];
    for state in seen.all::<ProjectState>()? {
        states[usize::from(state.intended)].extend(state.fact.entries);
    }
    for At { fact, .. } in seen.all::<CheckoutState>()? {
        states[usize::from(fact.intended)].extend(fact.untracked.into_iter().chain(fact.ignored));
    }
    Ok(differences(&states[0], &states[1]).map(|(name, ..)| name.clone()).collect())
}

fn was_killed(seen: &Evidence) -> Result<bool, Unjudged> {
    let sigkill = Signal::SIGKILL as i32;
    Ok(seen.has::<Crashed>()
        || seen.all::<Signalled>()?.iter().any(|sent| sent.signal == sigkill)
        || seen.all::<CommandExit>()?.iter().any(|ended| ended.exit == Exit::Signal(sigkill)))
}

fn files_stay(
    check: &mut Checks,
    then: &BTreeMap<String, String>,
    now: &BTreeMap<String, String>,
    written: &BTreeSet<String>,
    place: &str,
) {
    for (name, before) in then.iter().filter(|(name, _)| !written.contains(*name)) {
        let after = now.get(name).map_or("not looked at", String::as_str);
        let cause = Breach::ProjectChanged { file: name.clone() };
        check.that(cause, before == after, format!("{name}: {before}"), after, place);
    }
}

fn change(part: GitPart, expected: impl ToString, observed: impl ToString) -> Change {
    Change { part, expected: expected.to_string(), observed: observed.to_string() }
}

fn staged_changes(then: &GitState, now: &GitState) -> Vec<Change> {
    let changes = differences(&then.index, &now.index).filter_map(|(path, was, is)| {
        let [was, is] = [was, is].map(|entry| match entry {
            Some(Staged { mode, id, .. }) => format!("staged as {id} with mode {mode:o}"),
            None => "not in the index".to_owned(),
        });
        (was != is).then(|| change(GitPart::Index, format!("{path}: {was}"), is))
    });
    changes.collect()
}

fn changed_marks(then: &GitState, now: &GitState) -> Vec<Change> {
    let changes = then.index.iter().filter_map(|(path, was)| {
        let is = now.index.get(path).filter(|is| is.marks != was.marks)?;
        let expected = format!("{path}: marked {:?} in the index", was.marks);
        Some(change(GitPart::Index, expected, format!("{:?}", is.marks)))
    });
    changes.collect()
}

fn history_changes(then: &GitState, now: &GitState) -> Vec<Change> {
    let mut changes = Vec::new();
    // HEAD is for `project.unchanged`.
    for (name, was) in then.refs.iter().filter(|(name, _)| *name != "HEAD") {
        let part = if name == STASH { GitPart::Stash } else { GitPart::Refs };
        let is = now.refs.get(name).map_or("it is gone", String::as_str);
        changes.extend((is != was).then(|| change(part, format!("{name} at {was}"), is)));
    }
    for (name, was) in &then.reflogs {
        // Before 2.48, git moves a repository to reftable only without its reflogs.
        let Some(is) =
            now.reflogs.get(name).map(Vec::as_slice).or((!now.is_reftable).then_some(&[]))
        else {
            continue;
        };
        if name == STASH && is != was {
            let expected = format!("the stash lists {was:?}");
            changes.push(change(GitPart::Stash, expected, format!("{is:?}")));
        } else if let Some(lost) = was.iter().find(|id| !is.contains(id)) {
            let expected = format!("the reflog of {name} leads to {lost}");
            changes.push(change(GitPart::Reflog, expected, "that entry is gone"));
        }
    }
    let damage = now.damage.difference(&then.damage);
    changes.extend(damage.map(|what| change(GitPart::Damage, "git can read its folder", what)));
    changes
}

fn new_refs(then: &CheckoutState, now: &CheckoutState, namespaces: &[&str]) -> Vec<Change> {
    let new = now.git.refs.keys().filter(|name| !then.git.refs.contains_key(*name));
    let changes = new.filter_map(|name| {
        let namespace = namespaces.iter().find(|namespace| name.starts_with(**namespace))?;
        Some(change(GitPart::Refs, format!("no new ref in {namespace}"), name))
    });
    changes.collect()
}

/// A runner may exclude files of its own. A pattern is for those if one of its parts, by what stands
/// around its wildcards, fits no name among the files that git shows.
fn hiding_excludes(then: &CheckoutState, now: &CheckoutState) -> Vec<Change> {
    let shown = then.git.index.keys().chain(then.untracked.keys());
    let names: Vec<&str> = shown.flat_map(|path| path.split('/')).collect();
    let wildcards = ['*', '?', '[', ']', '\\'];
    let is_own = |part: &str| match part.split_once(wildcards).zip(part.rsplit_once(wildcards)) {
        Some(((start, _), (_, end))) => {
            !names.iter().any(|name| name.starts_with(start) && name.ends_with(end))
        }
        None => !part.is_empty() && !names.contains(&part),
    };
    let added = now.git.setup.excludes.iter().filter(|it| !then.git.setup.excludes.contains(it));
    let hiding =
        added.filter(|pattern| pattern.starts_with('!') || !pattern.split('/').any(is_own));
    let expected = "only the runner's own files are added to .git/info/exclude";
    hiding.map(|pattern| change(GitPart::Excludes, expected, pattern)).collect()
}
