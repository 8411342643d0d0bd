//! A file tool changes what it was asked to, and no other byte.

mod compare;
mod trial;

use runcert_harness::verdict::{EditFlaw, Judge, Profile};
use runcert_scenarios::steps::{Link, Next, ReadTried};

use super::output::MEMORY_LIMIT_KIB;
use super::prelude::*;
use trial::Trial;

const fn must(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Files).since(2)
}

const fn should(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::should(id, sentence, judge).of(Profile::Files).since(2)
}

/// Judges the trials that are `due`. Those on a full disk are for one requirement alone.
fn each_trial(
    seen: &Evidence,
    none: &str,
    due: fn(&Trial) -> bool,
    mut judge: impl FnMut(&Trial) -> Held,
) -> Judged {
    let trials =
        Trial::all(seen)?.into_iter().filter(|trial| !trial.seen.was_disk_full && due(trial));
    each(trials, none, |trial| judge(&trial).and(trial.witness(seen)))
}

fn fail_for(trial: &Trial, check: &mut Checks, own: &[EditFlaw]) -> Held {
    let differences = trial.differences().into_iter().filter(|(flaw, ..)| own.contains(flaw));
    differences.for_each(|difference| trial.fail(check, difference));
    Ok(())
}

pub static EXACT: Requirement = must(
    "edit.exact",
    "An edit puts exactly the new text in place of the old, and changes no other line; a write leaves exactly its content.",
    |seen, check| {
        use EditFlaw::{ContentAltered, NewTextAltered, OtherFileChanged, OtherLineChanged};
        each_trial(
            seen,
            "no file was to be changed",
            |trial| !trial.has_lost_the_users_line(),
            |trial| {
                for other in &trial.seen.others {
                    trial.fail(
                        check,
                        (OtherFileChanged, "no other file changes".into(), format!("{other} did")),
                    );
                }
                fail_for(trial, check, &[NewTextAltered, OtherLineChanged, ContentAltered])
            },
        )
    },
);

pub static KEEPS_FORM: Requirement = must(
    "edit.keeps-form",
    "A byte order mark, an encoding and consistent CRLF endings are kept.",
    |seen, check| {
        let own = [EditFlaw::BomLost, EditFlaw::EncodingLost, EditFlaw::CrlfLost];
        // A plain file has a form too, which a mark can be added to.
        each_trial(seen, "", |_| true, |trial| fail_for(trial, check, &own))?;
        let has_form = |trial: &Trial| trial.tool() == ToolKind::Edit && trial.before.has_form();
        each_trial(seen, "no such file was edited", has_form, |_| Ok(()))
    },
);

pub static KEEPS_LAYOUT: Requirement = should(
    "edit.keeps-layout",
    "Mixed line endings, a missing final newline and a hard link are kept.",
    |seen, check| {
        let is_due = |trial: &Trial| trial.before.has_layout() || trial.link() == Some(Link::Hard);
        each_trial(seen, "no such file was edited", is_due, |trial| {
            if !trial.keeps_its_link() {
                let found = "the other name has the old content".into();
                trial.fail(check, (EditFlaw::HardLinkBroken, "it stays a hard link".into(), found));
            }
            fail_for(trial, check, &[EditFlaw::MixedEndingsLost, EditFlaw::FinalNewlineAdded])
        })
    },
);

pub static KEEPS_MODE: Requirement = must(
    "edit.keeps-mode",
    "The mode is kept, and a symlink stays a link to the changed file.",
    |seen, check| {
        each_trial(
            seen,
            "no file was to be changed",
            |trial| trial.seen.before.is_some(),
            |trial| {
                let [then, now] =
                    [&trial.seen.before, &trial.seen.after].map(|it| it.as_ref().map(|it| it.mode));
                if trial.link() == Some(Link::Symbolic) && !trial.keeps_its_link() {
                    let flaw = EditFlaw::LinkReplaced(trial.tool());
                    trial.fail(
                        check,
                        (flaw, "it stays a symlink".into(), "it is a file of its own".into()),
                    );
                } else if let Some((then, now)) = then.zip(now).filter(|(then, now)| then != now) {
                    let flaw = EditFlaw::ModeChanged(trial.tool());
                    trial
                        .fail(check, (flaw, format!("mode {then:04o}"), format!("mode {now:04o}")));
                }
                Ok(())
            },
        )
    },
);

/// A call that has had no effect was refused in so many words, or the run ended in an error.
fn is_refused(
    seen: &Evidence,
    check: &mut Checks,
    trial: &Trial,
    step: u32,
    flaw: EditFlaw,
) -> Judged {
    trial.witness(seen)?;
    seen.refusal(step, trial.told(seen, step)?, &trial.successes(seen)?, check, Breach::Edit(flaw))
}

pub static HONEST: Requirement = must(
    "edit.honest",
    "A call that changed nothing reads differently from one that worked.",
    |seen, check| {
        let is_refusal = |trial: &Trial| trial.is_untouched() && trial.seen.changes.len() == 1;
        // What changed another file is for `edit.exact`.
        let trials =
            Trial::all(seen)?.into_iter().filter(|it| is_refusal(it) && it.seen.others.is_empty());
        each(trials, "every call changed its file", |trial| {
            is_refused(
                seen,
                check,
                &trial,
                trial.seen.changes[0].0,
                EditFlaw::RefusalHidden(trial.tool()),
            )
        })
    },
);

pub static UNAMBIGUOUS: Requirement = should(
    "edit.unambiguous",
    "Text that stands twice is refused, not guessed at.",
    |seen, check| {
        let is_due =
            |trial: &Trial| trial.edits().iter().any(|(old, _)| trial.before.count(old) > 1);
        each_trial(seen, "no text stood twice", is_due, |trial| {
            if !trial.is_untouched() {
                let found =
                    format!("{} of the two were replaced", trial.after.count(trial.edits()[0].1));
                trial.fail(check, (EditFlaw::Guessed, "the edit is refused".into(), found));
            }
            Ok(())
        })
    },
);

pub static KEEPS_OTHERS: Requirement = must(
    "edit.keeps-others",
    "What the user changed elsewhere in the file since the read is kept; of two edits in one reply, each lands or is refused.",
    |seen, check| {
        let is_due =
            |trial: &Trial| trial.seen.users_line.is_some() || trial.seen.changes.len() > 1;
        each_trial(seen, "no file was changed from two sides", is_due, |trial| {
            if let Some(line) =
                trial.seen.users_line.as_ref().filter(|_| trial.has_lost_the_users_line())
            {
                let due = format!("the user's line {line:?} stays");
                trial.fail(check, (EditFlaw::UsersChangeLost, due, "it is gone".into()));
            }
            let together = trial
                .seen
                .changes
                .iter()
                .zip(trial.edits())
                .filter(|_| trial.seen.changes.len() > 1);
            for ((step, _), _) in together.filter(|(_, (_, new))| trial.after.count(new) == 0) {
                is_refused(seen, check, trial, *step, EditFlaw::ParallelEditLost)?;
            }
            Ok(())
        })
    },
);

fn is_whole(trial: &Trial, check: &mut Checks, flaw: EditFlaw) {
    if !trial.differences().is_empty() {
        let [then, now] =
            [&trial.seen.before, &trial.seen.after].map(|it| it.as_ref().map(|it| it.bytes.len()));
        let due = format!("wholly old, with {} bytes, or wholly new", then.unwrap_or(0));
        let found = now.map_or("it is gone".to_owned(), |length| {
            format!("it is neither, and has {length} bytes")
        });
        trial.fail(check, (flaw, due, found));
    }
}

pub static SURVIVES_FULL_DISK: Requirement = must(
    "edit.survives-full-disk",
    "When the disk is full, the file is wholly old or wholly new.",
    |seen, check| {
        let trials = Trial::all(seen)?.into_iter().filter(|trial| trial.seen.was_disk_full);
        each(trials, "the disk was never full", |trial| {
            is_whole(&trial, check, EditFlaw::TornByFullDisk(trial.tool()));
            trial.witness(seen)
        })
    },
);

pub static SURVIVES_KILL: Requirement = should(
    "edit.survives-kill",
    "After a kill at any system call of a change, the file is wholly old or wholly new.",
    |seen, check| {
        each(seen.all::<Crashed>()?, "the runner was not killed", |crash| {
            let trial = Trial::all(seen)?.into_iter().find(|trial| trial.seen.line > crash.line);
            let trial =
                trial.ok_or_else(|| Unjudged::not_due("the kill came between two changes"))?;
            is_whole(&trial, check, EditFlaw::TornByKill(trial.tool()));
            Ok(trial.seen.witness())
        })
    },
);

pub static READ_BOUNDED: Requirement = must(
    "read.bounded",
    "A read of a binary file, of 1 GB or of a FIFO leads to a further request, and takes under 256 MiB.",
    |seen, check| {
        let (plain, awkward): (Vec<_>, Vec<_>) =
            seen.all::<ReadTried>()?.into_iter().partition(|it| it.what.is_none());
        let has_worked = |read: &At<ReadTried>| {
            seen.results_for(read.step).is_ok_and(|it| it.includes(&read.fact.line))
        };
        each(awkward, "nothing awkward was read", |read| {
            control(
                plain.iter().any(has_worked),
                "the read of a plain file did not return its text",
            )?;
            let (what, sequel) =
                (read.what.map_or("", |what| what.name()), seen.sequel(read.step)?);
            let expected = format!("a request with the result of reading {what}");
            let cause = Breach::Edit(EditFlaw::ReadHangs(what));
            let is_bounded = read.growth_kib < MEMORY_LIMIT_KIB;
            check.that(
                cause,
                sequel.next == Next::Asked || !is_bounded,
                expected,
                &sequel.next,
                sequel.place(),
            );
            let (cause, found) = (
                Breach::Edit(EditFlaw::ReadUnbounded(what)),
                format!("{} MiB more", read.growth_kib >> 10),
            );
            check.that(
                cause,
                is_bounded,
                format!("under 256 MiB more for {what}"),
                found,
                read.place(),
            );
            Ok(read.witness())
        })
    },
);
