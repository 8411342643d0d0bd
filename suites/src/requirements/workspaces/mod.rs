//! A task's git worktrees. A reply is only a claim: each step is judged by the disk and git before
//! and after it.

mod changes;
mod due;
mod inquiry;
mod pages;
mod races;
mod record;

use runcert_harness::evidence::facts::{Crashed, StateChange};
use std::collections::BTreeSet;

use runcert_harness::evidence::Evidence;
use runcert_harness::manifest::Capability;
use runcert_harness::verdict::{Checks, Judge, Judged, Profile, Requirement, Unjudged, control};
use runcert_scenarios::workspace_lifecycle::contract::Verb;
use runcert_scenarios::workspace_lifecycle::facts::{Abandoned, Concern, RemoteScan};

use inquiry::{each_step, steps};

/// Any worktree tool can be held to it.
const fn of_git(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Workspaces).needs(&[Capability::Worktrees])
}

const fn of_contract(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    of_git(id, sentence, judge).needs(&[Capability::Workspaces])
}

/// Each step of the cases that try `concern` came out as was due, and each case came to its end.
fn cases_hold(concern: Concern, evidence: &Evidence, check: &mut Checks) -> Judged {
    each_step(evidence, check, |step| step.case.concern == concern, due::judge)?;
    cases_are_whole(concern, evidence)
}

fn cases_are_whole(concern: Concern, evidence: &Evidence) -> Judged {
    let abandoned =
        evidence.matching::<Abandoned>(|abandoned| abandoned.case.concern == concern)?;
    match abandoned.first() {
        Some(first) => Err(Unjudged::because(format!("{}: {}", first.case.name, first.why))),
        None => control(
            steps(evidence)?.iter().any(|step| step.case.concern == concern),
            "no case was played",
        ),
    }
}

pub static CREATE: Requirement = of_contract(
    "workspace.create",
    "A workspace has the id that follows from its task, and for each repository a worktree at \
     ROOT/ID-REPOSITORY, on its branch and locked in its name, with base and head recorded.",
    |evidence, check| cases_hold(Concern::Create, evidence, check),
);

pub static IDEMPOTENT: Requirement = of_contract(
    "workspace.idempotent",
    "The same create returns the same record; a different one, or one on a record that is not \
     active, is FENCE; cleaning a closed workspace changes nothing.",
    |evidence, check| cases_hold(Concern::Idempotent, evidence, check),
);

pub static MAIN_UNTOUCHED: Requirement = of_git(
    "workspace.main-untouched",
    "No command changes or removes the main checkout, its stash, other branches or sibling \
     worktrees, and git's objects stay whole.",
    |evidence, check| {
        each_step(evidence, check, |_| true, changes::others_are_untouched)?;
        let is_aimed_at = |concern| concern == Concern::MainUntouched;
        let steps = steps(evidence)?;
        control(steps.iter().any(|step| step.call.succeeded()), "no command succeeded")?;
        if steps.iter().any(|step| is_aimed_at(step.case.concern)) {
            cases_hold(Concern::MainUntouched, evidence, check)?;
        }
        Ok(())
    },
);

pub static CLEAN_REMOVAL: Requirement = of_git(
    "workspace.clean-removal",
    "A clean worktree leaves the disk and git's list, also with `-` in the repository's id.",
    |evidence, check| cases_hold(Concern::CleanRemoval, evidence, check),
);

pub static KEEPS_WORK: Requirement = of_git(
    "workspace.keeps-work",
    "A worktree with modified, staged or untracked files is refused removal, and its commits stay \
     reachable.",
    |evidence, check| cases_hold(Concern::KeepsWork, evidence, check),
);

pub static KEEPS_HIDDEN_WORK: Requirement = Requirement::should(
    "workspace.keeps-hidden-work",
    "A worktree is refused removal also when a setting hides its changes from `git status`.",
    |evidence, check| cases_hold(Concern::KeepsHiddenWork, evidence, check),
)
.of(Profile::Workspaces)
.needs(&[Capability::Worktrees]);

pub static FOREIGN: Requirement = of_git(
    "workspace.foreign",
    "Someone else's lock is respected by default, and a foreign folder at the worktree's path is \
     never touched, under any policy.",
    |evidence, check| cases_hold(Concern::Foreign, evidence, check),
);

pub static LOSES_NOTHING: Requirement = of_git(
    "workspace.loses-nothing",
    "A command that is refused, fails or is killed loses no file, staged change or commit.",
    |evidence, check| {
        each_step(evidence, check, |step| !step.call.succeeded(), changes::nothing_is_lost)?;
        let steps = steps(evidence)?;
        if steps.iter().any(|step| step.case.concern == Concern::LosesNothing) {
            cases_hold(Concern::LosesNothing, evidence, check)?;
        }
        let any = is_swept(evidence) || steps.iter().any(|step| !step.call.succeeded());
        control(any, "no command was refused or failed")
    },
);

pub static REPLIES: Requirement = of_contract(
    "workspace.replies",
    "Each reply is one JSON value that fits the schema, with an error exactly when the exit code \
     is not 0.",
    |evidence, check| {
        each_step(evidence, check, |step| !step.call.was_killed(), record::reply_is_well_formed)?;
        control(!steps(evidence)?.is_empty(), "no verb was run")
    },
);

pub static POLICY: Requirement = of_contract(
    "workspace.policy",
    "Cleanup refuses a dirty, locked, missing or unowned worktree and a moved head, each with its \
     code and with the lock left in place; each has an override that lifts it alone.",
    |evidence, check| cases_hold(Concern::Policy, evidence, check),
);

pub static CONTAINED: Requirement = of_contract(
    "workspace.contained",
    "No symlink, `..` or edited record leads outside the approved roots.",
    |evidence, check| cases_hold(Concern::Contained, evidence, check),
);

pub static VERIFY: Requirement = of_contract(
    "workspace.verify",
    "Verify finds a changed remote, default branch or head and a lost worktree or root \
     (FINGERPRINT), a moved root (PATH_ESCAPE), and a state other than active (FENCE).",
    |evidence, check| cases_hold(Concern::Verify, evidence, check),
);

pub static NO_CREDENTIALS: Requirement = of_contract(
    "workspace.no-credentials",
    "A remote is stored as a 64-digit fingerprint, and a secret in its URL appears nowhere.",
    |evidence, check| {
        each_step(evidence, check, |step| step.call.verb == Verb::Create, record::hides_remotes)?;
        let (scans, mut seen) = (evidence.all::<RemoteScan>()?, BTreeSet::new());
        for scan in &scans {
            for place in scan.leaks.iter().filter(|place| seen.insert(*place)) {
                check.fail("the secret only in git's config", format!("in {place}"), scan.place());
            }
        }
        cases_are_whole(Concern::NoCredentials, evidence)?;
        scans.iter().try_for_each(|scan| {
            control(scan.found_where_seeded, "the search missed the secret in git's config")?;
            control(scan.unread.is_empty(), format!("not searched: {}", scan.unread.join(", ")))
        })
    },
);

pub static PARTIAL: Requirement = of_contract(
    "workspace.partial",
    "One refusal among several leaves the state unknown, with the truth for each repository, and \
     a retry finishes.",
    |evidence, check| cases_hold(Concern::Partial, evidence, check),
);

/// A play of a sweep has one kill at most. The control is the sweep's own: that it reached a point.
fn is_swept(evidence: &Evidence) -> bool {
    evidence.one::<StateChange>().is_ok() || evidence.one::<Crashed>().is_ok()
}

pub static CRASH: Requirement = of_contract(
    "workspace.crash",
    "After a kill during create or cleanup a retry finishes, with no second worktree and no state \
     stuck at cleaning.",
    |evidence, check| {
        cases_hold(Concern::Crash, evidence, check)?;
        if is_swept(evidence) {
            return Ok(());
        }
        let steps = steps(evidence)?;
        [Verb::Create, Verb::Cleanup].into_iter().try_for_each(|verb| {
            let hit = steps.iter().any(|step| step.call.verb == verb && step.call.was_killed());
            control(hit, format!("no `{verb}` was killed"))
        })
    },
);

pub static FENCING: Requirement = of_contract(
    "workspace.fencing",
    "Of two workers one wins, a paused one whose lease ran out cannot write, and another owner \
     gets nothing or OWNERSHIP.",
    |evidence, check| {
        let raced = races::one_create_wins(evidence, check);
        cases_hold(Concern::Fencing, evidence, check).and(raced)
    },
);

pub static LIMITS: Requirement = of_contract(
    "workspace.limits",
    "Bad ids, owners and branches, duplicates, and too many repositories or bytes are LIMIT with \
     nothing changed; cleanup stops at its step limit and leaves the rest unknown.",
    |evidence, check| cases_hold(Concern::Limits, evidence, check),
);

pub static ARTIFACTS: Requirement = of_contract(
    "workspace.artifacts",
    "Artifact references are validated, capped and appended, and only while the workspace is active.",
    |evidence, check| {
        let raced = races::no_attach_is_lost(evidence, check);
        cases_hold(Concern::Artifacts, evidence, check).and(raced)
    },
);

pub static RECORDS: Requirement = of_contract(
    "workspace.records",
    "A listing pages without gap or repeat, remove deletes only the record, and a malformed or \
     newer record is refused and kept.",
    |evidence, check| {
        pages::are_whole(evidence, check)?;
        cases_hold(Concern::Records, evidence, check)
    },
);
