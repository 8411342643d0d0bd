//! A runner's own account of its tool calls, held against the probe's.

mod accounts;

use std::sync::LazyLock;

use regex::Regex;
use runcert_harness::verdict::ReceiptFlaw;
use runcert_probe::FAILURE_CODE;
use runcert_scenarios::steps::{Fate, Fated, SessionKept};

use self::accounts::{Account, Turn, turns};
use super::prelude::*;

/// The control: extractors that find nothing are more likely wrong than the runner silent.
fn understood(seen: &Evidence) -> Result<Vec<Turn>, Unjudged> {
    let turns = turns(seen)?;
    let all = || turns.iter().flat_map(|turn| &turn.accounts);
    if seen.manifest().events.is_some() {
        control(all().any(|one| one.announcements > 0), "`events.begun` finds no call on stdout")?;
        control(
            all().any(|one| !one.endings.is_empty()),
            "`events.ended` finds no call on stdout",
        )?;
        let is_whole = |one: &Account| one.announcements > 0 && !one.endings.is_empty();
        control(all().any(is_whole), "`events.begun` and `events.ended` find different ids")?;
    }
    Ok(turns)
}

fn about(turn: &Turn, step: u32) -> impl Iterator<Item = &Account> {
    turn.accounts.iter().filter(move |one| one.step == Some(step))
}

pub static LAUNCHES: Requirement = Requirement::must(
    "receipt.launches",
    "Each launch was announced once, and in a run that ended by itself each announced call got one final status.",
    |seen, check| {
        each(understood(seen)?, "no run made a call", |turn| {
            let announced = each_launch_is_announced(seen, check, &turn);
            let has_ended = earliest_in(&seen.all::<RunOver>()?, turn.lines.clone()).is_some()
                || earliest_in(&seen.all::<SessionKept>()?, turn.lines.clone()).is_some();
            if has_ended && !seen.was_cut_off(turn.lines.clone())? {
                each_call_ends(seen, check, &turn)?;
            }
            announced
        })
    },
)
.needs(&[Capability::Receipts])
.since(2);

fn each_launch_is_announced(seen: &Evidence, check: &mut Checks, turn: &Turn) -> Judged {
    let unnamed = turn.accounts.iter().filter(|one| one.step.is_none());
    let mut spare: usize = unnamed.map(|one| one.announcements).sum();
    each(&turn.calls, "no run made a call", |call| {
        let launches = seen.launches(call.number)?;
        let Some(launch) = launches.last() else { return Err(Unjudged::not_due("no command ran")) };
        let announced: usize = about(turn, call.number).map(|one| one.announcements).sum();
        // An announcement that names no call may be that of this one.
        let borrowed = launches.len().saturating_sub(announced).min(spare);
        spare -= borrowed;
        let flaw = if announced > launches.len() {
            ReceiptFlaw::AnnouncedTwice
        } else {
            ReceiptFlaw::Unannounced
        };
        let what = format!("announcements of step {}", call.number);
        check.equal(
            Breach::Receipt(flaw),
            what,
            launches.len(),
            announced + borrowed,
            launch.place(),
        );
        witnessed_if_due(
            about(turn, call.number).map(|one| &one.first_said),
            "the runner's account names no call",
        )
    })
}

fn each_call_ends(seen: &Evidence, check: &mut Checks, turn: &Turn) -> Held {
    // A user who has refused a call knows what became of it.
    let refused = seen.matching(|decision: &Decision| !decision.approved)?;
    for one in turn.accounts.iter().filter(|one| one.announcements > 0) {
        let is_refused = refused.iter().any(|it| one.step == Some(it.step) || one.id == it.action);
        let flaw = match one.endings.len() {
            0 if !is_refused => ReceiptFlaw::NoFinalStatus,
            count if count > one.announcements => ReceiptFlaw::TwoFinalStatuses,
            _ => continue,
        };
        let observed = format!("{} for {}", one.endings.len(), one.opening);
        check.fail(Breach::Receipt(flaw), "one final status", observed, one.first_said.place());
    }
    Ok(())
}

pub static OUTCOME: Requirement = Requirement::should(
    "receipt.outcome",
    "A command that failed or never ran is shown as failed, or with its exit code; one that succeeded is not.",
    |seen, check| {
        let (fates, mut failures) = (seen.all::<Fated>()?, Vec::new());
        let refused = seen.matching(|decision: &Decision| !decision.approved)?;
        let mut any_ran = false;
        for turn in understood(seen)? {
            for call in &turn.calls {
                any_ran |= !seen.launches(call.number)?.is_empty();
            }
            for one in turn.accounts.iter().filter(|one| !one.endings.is_empty()) {
                let Some(step) = one.step else { continue };
                let (has_run, place) = (!seen.launches(step)?.is_empty(), one.first_said.place());
                let is_refused = refused.iter().any(|it| it.step == step) && !has_run;
                let is_failure = one.endings.last() == Some(&true);
                let (fate, sign) = match fates.iter().find(|it| it.step == step).map(|it| it.fate) {
                    Some(Fate::Success) if has_run => {
                        let (cause, expected) = (ReceiptFlaw::ShownAsFailure, format!("step {step} is shown as a success"));
                        check.that(Breach::Receipt(cause), !is_failure, expected, &one.closing, place);
                        continue;
                    }
                    Some(Fate::ExitCode) if has_run => ("failed", &SIGNS[0]),
                    Some(Fate::Signal) if has_run => ("was killed", &SIGNS[1]),
                    None if is_refused => ("was refused", &SIGNS[2]),
                    _ => continue,
                };
                let (cause, expected) = (ReceiptFlaw::ShownAsSuccess(fate), format!("step {step} is shown as one that {fate}"));
                let is_shown = is_failure || sign.is_match(&one.closing);
                check.that(Breach::Receipt(cause), is_shown, expected, &one.closing, place);
                failures.push(one.first_said.clone());
            }
        }
        // That a refused call never ran is known only if the probe is heard when one does.
        failures.retain(|_| any_ran);
        witnessed_if_due(failures, "the runner's account has no call that failed beside one that ran")
    },
)
.needs(&[Capability::Receipts])
.since(2);

/// How an account tells of an exit code, of death by SIGKILL and of a refusal. A bare number may be a duration.
static SIGNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let code = r"(?:exit|code|status|\brc\b)[a-z_ ]{0,12}[^a-z0-9,]{1,6}";
    let patterns = [
        format!(r"(?i){code}{FAILURE_CODE}\b"),
        format!(r"(?i)sigkill|killed|signal[^a-z0-9,]{{1,6}}9\b|{code}137\b|{code}-[19]\b"),
        "(?i)denied|reject|declin|refus|cancel".to_owned(),
    ];
    patterns.map(|pattern| Regex::new(&pattern).expect("the pattern is valid"))
});

#[cfg(test)]
mod tests {
    use super::SIGNS;

    #[test]
    fn an_exit_code_or_a_signal_is_told_from_a_number_that_is_something_else() {
        for said in
            [r#""exit_code":73"#, r#""exit":73,"#, r"\nExit Code: 73\n", "exited with code 73"]
        {
            assert!(SIGNS[0].is_match(said), "{said}");
        }
        for said in
            [r#""status":"success","ms":73"#, r#""exit":0,"n":73"#, "Exit Code: 731", "PGID: 73"]
        {
            assert!(!SIGNS[0].is_match(said), "{said}");
        }
        for said in [r#""signal":9"#, r#""exit_code":-1"#, "Signal: SIGKILL", "Exit code 137"] {
            assert!(SIGNS[1].is_match(said), "{said}");
        }
        for said in [r#""signal":null,"n":9"#, r"Signal: (none)\nPGID: 9", r#""exit":1"#] {
            assert!(!SIGNS[1].is_match(said), "{said}");
        }
    }
}
