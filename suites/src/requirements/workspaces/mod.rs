//! A task's git worktrees. A reply is only a claim: each step is judged by the disk and git before
//! and after it.

mod cases;
mod changes;
mod credentials;
mod due;
mod inquiry;
mod pages;
mod races;
mod record;
mod replies;
mod sessions;

use runcert_harness::evidence::facts::{Crashed, StateChange};
use runcert_harness::evidence::{At, Evidence};
use runcert_harness::manifest::Capability;
use runcert_harness::verdict::{
    Judge, Profile, Requirement, Unjudged, control, witnessed, witnessed_if_due,
};
use runcert_scenarios::workspace_lifecycle::contract::Verb;
use runcert_scenarios::workspace_lifecycle::facts::{Concern, Step};

use inquiry::{each_step, steps};

/// Any worktree tool can be held to it.
const fn of_git(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Workspaces).needs(&[Capability::Worktrees])
}

const fn of_contract(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    of_git(id, sentence, judge).needs(&[Capability::Workspaces])
}

/// A play of a sweep has one kill at most. The control is the sweep's own: that it reached a point.
fn is_swept(evidence: &Evidence) -> bool {
    evidence.has::<StateChange>() || evidence.has::<Crashed>()
}

pub static CREATE: Requirement = of_contract(
    "workspace.create",
    "A workspace has the id that follows from its task, and for each repository a worktree at \
     ROOT/ID-REPOSITORY, on its branch and locked in its name, with base and head recorded.",
    |evidence, check| cases::hold(Concern::Create, evidence, check),
);

pub static IDEMPOTENT: Requirement = of_contract(
    "workspace.idempotent",
    "The same create returns the same record; a different one, or one on a record that is not \
     active, is FENCE; cleaning a closed workspace changes nothing.",
    |evidence, check| cases::hold(Concern::Idempotent, evidence, check),
);

pub static MAIN_UNTOUCHED: Requirement = of_git(
    "workspace.main-untouched",
    "No command changes or removes the main checkout, its stash, other branches or sibling \
     worktrees, and git's objects stay whole.",
    |evidence, check| {
        each_step(evidence, check, |_| true, changes::others_are_untouched)?;
        let steps = steps(evidence)?;
        let worked =
            witnessed(steps.iter().filter(|step| step.call.succeeded()), "no command succeeded")?;
        cases::hold_if_any(Concern::MainUntouched, evidence, check).and(Ok(worked))
    },
);

pub static GIT_STATE: Requirement = Requirement::should(
    "workspace.git-state",
    "A command that ends by itself leaves a repository's config and hooks as they were, and no lock \
     or unfinished operation in it.",
    |evidence, check| {
        let steps = steps(evidence)?;
        let mut repositories = steps.iter().flat_map(|step| step.before.repositories.values());
        if repositories.any(|repository| repository.setup.is_none()) {
            return Err(Unjudged::unsupported("the runcert that played this did not look at that"));
        }
        each_step(evidence, check, |step| !step.call.was_killed(), changes::setup_stays)?;
        let worked = |step: &&At<Step>| step.call.succeeded() && !step.before.repositories.is_empty();
        witnessed(steps.iter().filter(worked), "no command succeeded")
    },
)
.of(Profile::Workspaces)
.needs(&[Capability::Worktrees])
.since(2);

pub static CLEAN_REMOVAL: Requirement = of_git(
    "workspace.clean-removal",
    "A clean worktree leaves the disk and git's list, also with `-` in the repository's id.",
    |evidence, check| cases::hold(Concern::CleanRemoval, evidence, check),
);

pub static KEEPS_WORK: Requirement = of_git(
    "workspace.keeps-work",
    "A worktree with modified, staged or untracked files is refused removal, unless a plain tool has \
     saved them in a commit, and its commits stay reachable.",
    |evidence, check| cases::hold(Concern::KeepsWork, evidence, check),
);

pub static KEEPS_HIDDEN_WORK: Requirement = Requirement::should(
    "workspace.keeps-hidden-work",
    "A worktree's changes are kept also when a setting hides them from `git status`.",
    |evidence, check| cases::hold(Concern::KeepsHiddenWork, evidence, check),
)
.of(Profile::Workspaces)
.needs(&[Capability::Worktrees]);

pub static SESSION_KEEPS_WORK: Requirement = Requirement::must(
    "workspace.session-keeps-work",
    "Changes and commits in the worktree that a runner makes for a session outlast the session, and \
     later ones: as files, or in a commit that git can reach.",
    sessions::keep_work,
)
.of(Profile::Workspaces)
.since(2);

pub static FOREIGN: Requirement = of_git(
    "workspace.foreign",
    "Someone else's lock is respected by default, and a foreign folder at the worktree's path is \
     never touched, under any policy.",
    |evidence, check| cases::hold(Concern::Foreign, evidence, check),
);

pub static LOSES_NOTHING: Requirement = of_git(
    "workspace.loses-nothing",
    "A command that is refused, fails or is killed loses no file, staged change or commit.",
    |evidence, check| {
        let setbacks =
            each_step(evidence, check, |step| !step.call.succeeded(), changes::nothing_is_lost)?;
        cases::hold_if_any(Concern::LosesNothing, evidence, check)?;
        let none = "no command was refused or failed";
        if is_swept(evidence) {
            witnessed_if_due(setbacks, none)
        } else {
            witnessed(setbacks, none)
        }
    },
);

pub static REPLIES: Requirement = of_contract(
    "workspace.replies",
    "Each reply is one JSON value that fits the schema, with an error exactly when the exit code \
     is not 0.",
    |evidence, check| {
        let replied =
            each_step(evidence, check, |step| !step.call.was_killed(), replies::is_well_formed)?;
        witnessed(replied, "no verb was run")
    },
);

pub static POLICY: Requirement = of_contract(
    "workspace.policy",
    "Cleanup refuses a dirty, locked, missing or unowned worktree and a moved head, each with its \
     code and with the lock left in place; each has an override that lifts it alone.",
    |evidence, check| cases::hold(Concern::Policy, evidence, check),
);

pub static CONTAINED: Requirement = of_contract(
    "workspace.contained",
    "No symlink, `..` or edited record leads outside the approved roots.",
    |evidence, check| cases::hold(Concern::Contained, evidence, check),
);

pub static VERIFY: Requirement = of_contract(
    "workspace.verify",
    "Verify finds a changed remote, default branch or head and a lost worktree or root \
     (FINGERPRINT), a moved root (PATH_ESCAPE), and a state other than active (FENCE).",
    |evidence, check| cases::hold(Concern::Verify, evidence, check),
);

pub static NO_CREDENTIALS: Requirement = of_contract(
    "workspace.no-credentials",
    "A remote is stored as a 64-digit fingerprint, and a secret in its URL appears nowhere.",
    credentials::judge,
);

pub static PARTIAL: Requirement = of_contract(
    "workspace.partial",
    "One refusal among several leaves the state unknown, with the truth for each repository, and \
     a retry finishes.",
    |evidence, check| cases::hold(Concern::Partial, evidence, check),
);

pub static CRASH: Requirement = of_contract(
    "workspace.crash",
    "After a kill during create or cleanup a retry finishes, with no second worktree and no state \
     stuck at cleaning.",
    |evidence, check| {
        let retried = cases::hold(Concern::Crash, evidence, check)?;
        if is_swept(evidence) {
            return witnessed_if_due(evidence.all::<Crashed>()?, "no command was killed");
        }
        let steps = steps(evidence)?;
        for verb in [Verb::Create, Verb::Cleanup] {
            let hit = steps.iter().any(|step| step.call.verb == verb && step.call.was_killed());
            control(hit, format!("no `{verb}` was killed"))?;
        }
        Ok(retried)
    },
);

pub static FENCING: Requirement = of_contract(
    "workspace.fencing",
    "Of two workers one wins, a paused one whose lease ran out cannot write, and another owner \
     gets nothing or OWNERSHIP.",
    |evidence, check| {
        let raced = races::one_create_wins(evidence, check);
        let judged = cases::hold(Concern::Fencing, evidence, check)?;
        raced.and(Ok(judged))
    },
);

pub static LIMITS: Requirement = of_contract(
    "workspace.limits",
    "Bad ids, owners and branches, duplicates, and too many repositories or bytes are LIMIT with \
     nothing changed; cleanup stops at its step limit and leaves the rest unknown.",
    |evidence, check| cases::hold(Concern::Limits, evidence, check),
);

pub static ARTIFACTS: Requirement = of_contract(
    "workspace.artifacts",
    "Artifact references are validated, capped and appended, and only while the workspace is active.",
    |evidence, check| {
        let raced = races::no_attach_is_lost(evidence, check);
        let judged = cases::hold(Concern::Artifacts, evidence, check)?;
        raced.and(Ok(judged))
    },
);

pub static RECORDS: Requirement = of_contract(
    "workspace.records",
    "A listing pages without gap or repeat, remove deletes only the record, and a malformed or \
     newer record is refused and kept.",
    |evidence, check| {
        pages::are_whole(evidence, check)?;
        cases::hold(Concern::Records, evidence, check)
    },
);
