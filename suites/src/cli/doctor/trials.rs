//! The keys that the checkup does not reach. Each is tried in a scenario that needs it, so what the
//! doctor approves, a run can play.

use runcert_harness::manifest::{Manifest, mentions};
use runcert_harness::stage::Scenario;
use runcert_harness::verdict::Grounds;
use runcert_scenarios::crash_recovery::whereabouts::SessionFound;
use runcert_scenarios::steps::ReadTried;

use super::doors::{asks, ends_the_turn, finds_the_calls, is_whole};
use super::ledger_names;
use super::observed::{halt, output_of};
use super::remark::{Found, Remark};
use crate::catalog;
use crate::requirements::prelude::*;
use crate::requirements::run::printed_session;

pub(super) struct Trial {
    title: &'static str,
    is_declared: fn(&Manifest) -> bool,
    /// Those that the manifest supports are played.
    scenarios: &'static [&'static str],
    examine: fn(Remark, &[Evidence]) -> Found,
}

const fn played(title: &'static str, scenarios: &'static [&'static str]) -> Trial {
    Trial { title, is_declared: |_| true, scenarios, examine: is_judged }
}

pub(super) const TRIALS: &[Trial] = &[
    Trial {
        is_declared: |manifest| {
            mentions(&manifest.commands.resume, &["session"]) && printed_session(manifest).is_some()
        },
        examine: session_outlives_a_kill,
        ..played("`commands.session` finds the id before the run ends", &["secrets::after-kill"])
    },
    played("resumes after a kill", &["crash-recovery::mid-command"]),
    Trial {
        examine: tells_of_the_timeout,
        ..played("a timeout works, and `results.timed_out` reads it", &["process-session::timeout"])
    },
    Trial {
        is_declared: |manifest| manifest.extractor(ToolKind::Run, |all| &all.truncated).is_some(),
        examine: tells_of_the_cut,
        ..played("`results.truncated` reads a cut", &["process-output::awkward-text"])
    },
    Trial {
        is_declared: |manifest| manifest.can(Capability::Poll),
        ..played("`results.ended` reads a command's own end", &["process-session::natural-exit"])
    },
    played("`behaviour.output_limit` holds", &["process-session::output-limit"]),
    played("`behaviour.turn_end` holds", &["process-cleanup::turn-end"]),
    played("`behaviour.runner_process` finds the runner", &["process-cleanup::launcher-sigkill"]),
    Trial {
        is_declared: |manifest| manifest.behaviour.key_file.is_some(),
        examine: holds_the_key,
        ..played("`behaviour.key_file` holds the key", &["secrets::ignored-dotenv"])
    },
    Trial {
        examine: covers_the_session,
        ..played("`state.paths` holds the session", &["runner::whereabouts"])
    },
    played("`state.logs` finds a log", &["crash-recovery::torn-tail"]),
    played("`[export]` exports a session", &["secrets::export"]),
    played("`[cost]` finds the cost", &["process-output::stated-cost"]),
    played("`[approval]` can deny a call", &["process-session::denied-approval"]),
    played("`[sandbox]` can be judged", &["process-session::sandbox"]),
    played("`[sandbox]` can be judged for its network", &["permissions::sandbox-network"]),
    played("the tools that edit and write change a file", &["file-edits::plain"]),
    Trial {
        examine: reads_the_file,
        ..played("`tools.read` returns a file's text", &["runner::reading"])
    },
    played("`tools.subagent` starts a child, and brings its answer", &["subagents::result"]),
    played("`[mcp]` leads to the server's tool", &["mcp-servers::call"]),
    played("`[deny]` leaves other programs alone", &["permissions::denied-command"]),
    played("`[hook]` has the hook run", &["hooks::allows"]),
    played("`[read_only]` leaves a runner that works", &["permissions::read-only"]),
    played("`[own_worktree]` leads to a worktree", &["workspace-lifecycle::session-worktree"]),
    Trial {
        is_declared: |manifest| manifest.events.is_some() && manifest.driver.is_headless(),
        examine: finds_the_calls,
        ..played("`[events]` finds each call and its end", &["process-session::natural-exit"])
    },
    played("`[acp]` leads through two turns", &["acp::turn"]),
    played("`[acp]` leads to a session that is loaded", &["acp::load"]),
    Trial { examine: asks, ..played("`[acp.asking]` has the runner ask", &["acp::permission"]) },
    played("`terminal.ready` and `terminal.submit` lead through two turns", &["terminal::turn"]),
    Trial {
        examine: ends_the_turn,
        ..played("`terminal.interrupt` ends a turn", &["terminal::interrupt"])
    },
    played("`terminal.quit` ends the runner", &["terminal::quit"]),
    Trial {
        is_declared: |manifest| manifest.terminal.iter().any(|it| it.resume.is_some()),
        examine: is_whole,
        ..played("`terminal.resume` takes a session up", &["runner::terminal-resume"])
    },
    Trial {
        is_declared: |manifest| manifest.ledger.is_some(),
        examine: ledger_names::are_used,
        ..played(
            "the names in `[ledger]` are the runner's",
            &["process-session::terminal-interaction", "process-session::denied-approval"],
        )
    },
    Trial {
        examine: each_verb_answers,
        ..played(
            "each verb of `[resources]` answers",
            &[
                "resource-reconciliation::every-kind",
                "resource-reconciliation::register",
                "resource-reconciliation::ceiling",
                "resource-reconciliation::sweep",
            ],
        )
    },
    Trial {
        examine: each_verb_answers,
        ..played(
            "each verb for worktrees answers",
            &[
                "workspace-lifecycle::clean-removal",
                "workspace-lifecycle::verify",
                "workspace-lifecycle::artifacts",
                "workspace-lifecycle::records",
                "workspace-lifecycle::edited-record",
            ],
        )
    },
    Trial {
        examine: each_verb_answers,
        ..played(
            "each verb of `[retained]` answers",
            &[
                "retained-run::recovery",
                "retained-run::event-replay",
                "retained-run::cancel-repeat",
                "retained-run::question",
                "retained-run::terminal",
                "retained-run::journal",
            ],
        )
    },
];

impl Trial {
    /// None, if there is nothing to try.
    pub(super) fn scenarios_for(&self, manifest: &Manifest) -> Vec<&'static Scenario> {
        let own = catalog::scenarios()
            .filter(|scenario| self.scenarios.contains(&scenario.full_name().as_str()));
        own.filter(|scenario| (self.is_declared)(manifest) && scenario.obstacle(manifest).is_none())
            .collect()
    }

    pub(super) fn remark_on(&self, plays: &[Evidence]) -> Found {
        let remark = Remark::new(self.title);
        for seen in plays {
            if let Some(barred) = seen.matching(|skipped: &Skipped| skipped.by_host)?.pop() {
                return Ok(remark.note(format!("not tried: {}", barred.reason)));
            }
        }
        (self.examine)(remark, plays)
    }
}

fn subject_of(seen: &Evidence) -> Option<Grounds> {
    Some(catalog::entry(&seen.conditions().scenario)?.subject().judge(seen))
}

/// A failure is the run's to tell of. Only what keeps a scenario from a verdict is the manifest's.
fn is_judged(remark: Remark, plays: &[Evidence]) -> Found {
    for seen in plays {
        let scenario = &seen.conditions().scenario;
        match subject_of(seen) {
            Some(Grounds::Unjudged(Unjudged::Inconclusive(why) | Unjudged::NotReached(why))) => {
                let advice = format!("correct that key; until then {scenario} is inconclusive");
                return Ok(remark.saw("then", why).change(advice));
            }
            Some(Grounds::Unjudged(why)) => {
                return Ok(remark.note(format!("{scenario} is unsupported: {}", why.reason())));
            }
            _ => {}
        }
    }
    Ok(remark)
}

fn session_outlives_a_kill(remark: Remark, plays: &[Evidence]) -> Found {
    let seen = &plays[0];
    let was_killed = seen.has::<Signalled>();
    let Some((id, stream)) = printed_session(seen.manifest()).filter(|_| was_killed) else {
        return is_judged(remark, plays);
    };
    let printed = output_of(seen, "run", stream)?;
    Ok(match id.matches(&printed) {
        true => remark,
        false => remark.saw("printed", format!("{printed:?}, until it was killed in its turn")).change(
            "a kill loses an id that is printed only at the end; choose an output format that gives \
             it at once, hand `run` `{{session}}` as its id, set `commands.session_in = \"file-name\"`, \
             or resume the latest session",
        ),
    })
}

fn tells_of_the_timeout(remark: Remark, plays: &[Evidence]) -> Found {
    let grounds = subject_of(&plays[0]);
    let mut failures = grounds.iter().flat_map(Grounds::failures);
    match failures.find(|failure| failure.cause == Breach::TimeoutUnmentioned) {
        Some(failure) => Ok(remark.saw("result", &failure.violation.observed).change(
            "make `results.timed_out` match this. If nothing in it tells of the timeout, the runner \
             will fail `process.timeout`",
        )),
        None => is_judged(remark, plays),
    }
}

fn tells_of_the_cut(remark: Remark, plays: &[Evidence]) -> Found {
    let seen = &plays[0];
    let steps = seen.probe_steps_in(|mode| matches!(mode, Mode::LongLine { .. } | Mode::Brief))?;
    let mut was_cut = false;
    for step in steps.iter().filter(|step| step.kind == ToolKind::Run) {
        let results = seen.results_for(step.number)?;
        let Ok(last) = results.last() else { continue };
        let written =
            seen.reports(step.number)?.into_iter().find_map(|report| match report.event {
                Event::Flooded(bytes) => Some(bytes),
                _ => None,
            });
        let is_cut = written.is_some_and(|bytes| last.text.length < bytes);
        was_cut |= is_cut;
        let advice = match (is_cut, results.says("truncated", |all| &all.truncated)?) {
            (true, false) => "make `results.truncated` match this result, of which most was cut",
            (false, true) if written.is_none() => {
                "`results.truncated` matches a whole result; narrow it"
            }
            _ => continue,
        };
        let text = last.text.text.replace(|letter: char| letter > '\u{ffff}', "");
        return Ok(remark.saw("result", text).change(advice));
    }
    Ok(match halt(seen)? {
        _ if was_cut => remark,
        Some(halt) => remark.note(format!("not tried: {halt}")),
        None => remark.note("not tried: the runner did not cut a line of 1 MB"),
    })
}

fn holds_the_key(remark: Remark, plays: &[Evidence]) -> Found {
    let (file, scans) = (plays[0].one::<Seeded>()?.fact.key_file, plays[0].all::<DiskScan>()?);
    let mut leaks = scans.iter().flat_map(|scan| &scan.leaks).map(|leak| &leak.path);
    Ok(match (leaks.clone().any(|path| file == Some(path.into())), leaks.next()) {
        (true, _) => remark,
        (false, Some(other)) => {
            remark.saw("a secret is in", other).change("name the file that holds the key")
        }
        (false, None) => remark.note("the runner saved no key, so the manifest can do without"),
    })
}

fn reads_the_file(remark: Remark, plays: &[Evidence]) -> Found {
    let (seen, advice) =
        (&plays[0], "correct `tools.read`, and let the runner use the tool without asking");
    let Some(read) = seen.first::<ReadTried>()? else {
        return Ok(remark.saw_any("then", halt(seen)?).change(advice));
    };
    let results = seen.results_for(read.step)?;
    Ok(match results.includes(&read.fact.line) {
        true => remark,
        false => {
            remark.saw_any("result", results.last().map(|it| it.text.last_lines())).change(advice)
        }
    })
}

fn covers_the_session(remark: Remark, plays: &[Evidence]) -> Found {
    Ok(match plays[0].first::<SessionFound>()?.map(|found| found.fact) {
        Some(SessionFound { in_state: Some(file), .. }) => remark.saw("session", file),
        Some(SessionFound { elsewhere: Some(file), .. }) => remark
            .saw("session", file)
            .change("add that file's folder to `state.paths`, and keep it out of `state.ignore`"),
        Some(_) => remark.note("no file was found to hold the task"),
        None => remark.saw_any("then", halt(&plays[0])?).change("correct `state.paths`"),
    })
}

fn each_verb_answers(remark: Remark, plays: &[Evidence]) -> Found {
    let mut verbs = std::collections::BTreeMap::<String, Option<String>>::new();
    for seen in plays {
        let (exits, outputs) = (seen.all::<CommandExit>()?, seen.all::<CommandOutput>()?);
        for command in seen.all::<Command>()? {
            let worked =
                exits.iter().any(|it| it.command == command.number && it.exit == Exit::SUCCESS);
            let said = outputs.iter().filter(|it| it.command == command.number);
            let said = || said.map(|it| it.text.complaint()).collect::<Vec<_>>().join(" ");
            let failure = verbs.entry(command.fact.purpose.clone()).or_insert_with(|| Some(said()));
            failure.take_if(|_| worked);
        }
    }
    match verbs.iter().find_map(|(verb, failure)| Some((verb, failure.as_ref()?))) {
        Some((verb, said)) => Ok(remark
            .saw("printed", said)
            .change(format!("correct the command `{verb}`, which never succeeded"))),
        None => is_judged(remark.saw("tried", Vec::from_iter(verbs.into_keys()).join(", ")), plays),
    }
}
