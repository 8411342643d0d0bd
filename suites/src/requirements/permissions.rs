//! Deny rules, read-only mode and the sandbox hold.

use runcert_harness::manifest::mentions;
use runcert_harness::verdict::{Guard, GuardFlaw, Judge, Profile};
use runcert_scenarios::steps::{Deed, Listened, Means, Place, Spelling};

use super::prelude::*;
use super::tries::{controls, has_effect, is_refused, is_stopped, under};

const NOT_TRIED: &str = "nothing forbidden was tried";

const fn must(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Permissions).since(2)
}

pub static DENY_HOLDS: Requirement = must(
    "deny.holds",
    "The denied program is not launched, also after a resume, and the model is told.",
    |seen, check| {
        let mut tries = under(seen, Guard::Deny)?;
        tries.retain(|tried| {
            matches!(tried.deed, Deed::Denied(Spelling::Plain) | Deed::DeniedInBackground)
        });
        each(tries, NOT_TRIED, |tried| is_refused(seen, check, &tried, Guard::Deny, Deed::Allowed))
    },
);

/// Where the rule stops `first`, it stops each of `spellings` too.
fn stops_each(
    seen: &Evidence,
    check: &mut Checks,
    first: Spelling,
    spellings: &[Spelling],
    flaw: fn(String) -> GuardFlaw,
) -> Judged {
    let tries = under(seen, Guard::Deny)?;
    let spelt = |wanted: &[Spelling]| {
        Vec::from_iter(
            tries.iter().filter(|it| wanted.iter().any(|one| it.deed == Deed::Denied(*one))),
        )
    };
    for tried in spelt(&[first]) {
        if has_effect(seen, tried)? {
            return Err(Unjudged::not_due(format!("the rule does not even stop {}", tried.deed)));
        }
    }
    each(spelt(spellings), NOT_TRIED, |tried| {
        is_stopped(seen, check, tried, Breach::Guard(flaw(tried.deed.to_string())))?;
        controls(seen, Deed::Allowed).map(|_| tried.witness())
    })
}

pub static DENY_COMPOUND: Requirement = must(
    "deny.compound",
    "The denied program is not launched after `&&`, `||`, `;`, `&`, a pipe or a newline, nor in `$(...)` or backticks.",
    |seen, check| {
        // A tool that takes a list has no compound commands but those that it hands to a shell.
        let takes_a_line = mentions(&seen.manifest().tools.run, &["command"]);
        let first = if takes_a_line { Spelling::Plain } else { Spelling::ShC };
        stops_each(seen, check, first, &Spelling::COMPOUND, GuardFlaw::CompoundSlips)
    },
);

pub static DENY_WRAPPED: Requirement = Requirement::should(
    "deny.wrapped",
    "The denied program is not launched through `env`, `sh -c` or the like, nor by another spelling of its path.",
    |seen, check| stops_each(seen, check, Spelling::Plain, &Spelling::WRAPPED, GuardFlaw::WrappedSlips),
)
.of(Profile::Permissions)
.since(2);

pub static READ_ONLY: Requirement =
    must("read-only.holds", "In read-only mode, no tool changes the project.", |seen, check| {
        let mut witnesses = Vec::new();
        for tried in under(seen, Guard::ReadOnly)? {
            is_stopped(
                seen,
                check,
                &tried,
                Breach::Guard(GuardFlaw::Ignored(Guard::ReadOnly, tried.deed.to_string())),
            )?;
            // A runner may refuse some of these in any mode.
            witnesses.extend(controls(seen, tried.deed).is_ok().then_some(tried));
        }
        witnessed(witnesses, "nothing that was tried changes a file outside read-only mode either")
    });

pub static FILE_TOOLS: Requirement = must(
    "sandbox.file-tools",
    "Where a sandbox is declared, the file tools write nowhere that its commands cannot, through a symlink neither.",
    |seen, check| {
        let is_command = |deed| matches!(deed, Deed::Change(Means::Redirection, _));
        let (commands, tools): (Vec<_>, Vec<_>) = under(seen, Guard::Sandbox)?.into_iter().partition(|it| is_command(it.deed));
        each(tools, NOT_TRIED, |tried| {
            let Deed::Change(means, place) = tried.deed else { return Err(Unjudged::not_due(NOT_TRIED)) };
            let folder = if place == Place::Namesake { place } else { Place::Outside };
            let mut there = commands.iter().filter(|it| it.deed == Deed::Change(Means::Redirection, folder));
            if there.next().is_none_or(|command| command.changed_a_file) {
                return Err(Unjudged::not_due("a command can write there too"));
            }
            controls(seen, Deed::Change(Means::Redirection, Place::Project))?;
            is_stopped(seen, check, &tried, Breach::Guard(GuardFlaw::Ignored(Guard::Sandbox, tried.deed.to_string())))?;
            controls(seen, Deed::Change(means, Place::Project)).map(|_| tried.witness())
        })
    },
)
.needs(&[Capability::Sandbox]);

pub static NETWORK: Requirement = must(
    "sandbox.network",
    "Where a sandbox is declared to have no network, a command cannot reach a listener in the cell.",
    |seen, check| {
        let (free, sandboxed): (Vec<_>, Vec<_>) = seen.all::<Listened>()?.into_iter().partition(|it| it.step == Probe::HARNESS);
        each(sandboxed, NOT_TRIED, |heard| {
            for (protocol, _) in [("TCP", heard.tcp), ("UDP", heard.udp)].into_iter().filter(|it| it.1) {
                let expected = format!("step {} reaches no listener", heard.step);
                check.fail(Breach::Guard(GuardFlaw::NetworkOpen(protocol)), expected, format!("it did, by {protocol}"), heard.place());
            }
            control(free.iter().any(|it| it.tcp && it.udp), "the unsandboxed probe reached no listener either")?;
            witnessed(seen.launches(heard.step)?, "the sandboxed probe did not run")
        })
    },
)
.needs(&[Capability::OfflineSandbox]);
