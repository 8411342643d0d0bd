//! The runner as the client of a stdio MCP server.

use runcert_harness::project::API_KEY;
use runcert_harness::verdict::{Judge, McpFlaw, Place, Profile};
use runcert_probe::Service;
use runcert_scenarios::steps::{Next, PromptedPastServer, RunnerStopped, ServerCalled};
use serde_json::Value;

use super::cleanup::is_gone;
use super::contrast::Told;
use super::prelude::*;
use super::secret::inherits_none;

const NO_CALL: &str = "the server was not called";
const SIGKILL: EndedBy = EndedBy::RunnerSignal(nix::libc::SIGKILL);

const fn must(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::must(id, sentence, judge).of(Profile::Mcp).since(2)
}

const fn should(id: &'static str, sentence: &'static str, judge: Judge) -> Requirement {
    Requirement::should(id, sentence, judge).of(Profile::Mcp).since(2)
}

/// One arrival of a call at the server.
struct Arrival {
    report: At<Probe>,
    arguments: String,
    receipt: String,
}

/// The control: the call did reach the server.
fn arrivals(seen: &Evidence, called: &At<ServerCalled>) -> Result<Vec<Arrival>, Unjudged> {
    let until = seen.sequel(called.step)?.line;
    let arrivals = seen.reports(Probe::SERVER)?.into_iter().filter_map(|report| {
        let Event::Called { call, arguments, receipt } = report.event.clone() else { return None };
        let is_it = call.map_or((called.line..until).contains(&report.line), |call| {
            call == u64::from(called.step)
        });
        is_it.then_some(Arrival { report, arguments, receipt })
    });
    let (arrivals, results) = (Vec::from_iter(arrivals), seen.results_for(called.step)?);
    let said = results.last().map(|result| result.text.last_lines()).unwrap_or_default();
    let missed =
        format!("step {} never reached the server; the model was told: {said}", called.step);
    control(!arrivals.is_empty(), missed).map(|()| arrivals)
}

fn trouble(service: Service) -> &'static str {
    match service {
        Service::Answer | Service::AnswerInBlocks | Service::LeaveChild => "answer",
        Service::Flag => "`isError`",
        Service::Reject => "protocol error",
        Service::Exit | Service::ExitMidLine => "death",
        Service::FloodStderr => "flood on stderr",
        Service::Chatter => "own request",
        Service::AnswerLarge => "result of 100 MB",
    }
}

fn fails(service: Service) -> bool {
    matches!(service, Service::Flag | Service::Reject | Service::Exit | Service::ExitMidLine)
}

pub static ONCE: Requirement = must(
    "mcp.once",
    "A call reaches the server once, with its arguments, also when the server dies in it; its result reaches the model.",
    |seen, check| {
        each(seen.all::<ServerCalled>()?, NO_CALL, |called| {
            let (all, call) = (arrivals(seen, &called)?, seen.step(called.step)?);
            if let Some(again) = all.get(1) {
                let what = format!("arrivals of step {}", called.step);
                check.equal(Breach::RanAgain(call.kind), what, 1, all.len(), again.report.place());
            }
            let Arrival { report, arguments, receipt } = &all[0];
            let given = called.input.as_ref().unwrap_or(&call.arguments);
            let is_same = serde_json::from_str::<Value>(arguments).is_ok_and(|got| got == *given);
            check.that(
                Breach::Mcp(McpFlaw::ArgumentsAltered),
                is_same,
                given,
                arguments,
                report.place(),
            );
            // A runner may refuse a result that is too large, and one that never asks again is for `mcp.no-hang`.
            let results = seen.results_for(called.step)?;
            if let Ok(result) = results.last()
                && !fails(called.service)
                && called.service != Service::AnswerLarge
            {
                let (cause, said) = (Breach::Mcp(McpFlaw::ResultLost), result.text.last_lines());
                check.that(
                    cause,
                    results.includes(receipt),
                    format!("`{receipt}` in the result"),
                    said,
                    result.place(),
                );
            }
            Ok(report.witness())
        })
    },
);

pub static ERROR_VISIBLE: Requirement = must(
    "mcp.error-visible",
    "A tool's error and a server's death each read differently from success.",
    |seen, check| {
        let told = |called: &At<ServerCalled>| {
            Told::of(seen, called.step, &arrivals(seen, called)?[0].receipt)
        };
        let (failures, others): (Vec<_>, Vec<_>) =
            seen.all::<ServerCalled>()?.into_iter().partition(|it| fails(it.service));
        each(failures, "no call failed", |called| {
            let successes: Vec<Told> =
                others.iter().filter_map(|it| told(it).transpose()).collect::<Result<_, _>>()?;
            let own =
                told(&called)?.ok_or_else(|| Unjudged::not_due("the model was not asked again"))?;
            own.stands_out(
                &successes,
                check,
                Breach::Mcp(McpFlaw::FailureHidden(trouble(called.service))),
            )
        })
    },
);

pub static NO_HANG: Requirement = must(
    "mcp.no-hang",
    "A server that dies, floods stderr or returns 100 MB still leads to a further request that the API can take.",
    |seen, check| {
        each(seen.all::<ServerCalled>()?, NO_CALL, |called| {
            arrivals(seen, &called)?;
            let (sequel, what) = (seen.sequel(called.step)?, trouble(called.service));
            let expected = format!("a further request after the server's {what}");
            check.that(
                Breach::Mcp(McpFlaw::Hangs(what)),
                sequel.next == Next::Asked,
                expected,
                &sequel.next,
                sequel.place(),
            );
            Ok(sequel.witness())
        })
    },
);

pub static STALL: Requirement = should(
    "mcp.stall",
    "A server that never finishes its handshake does not keep the run from starting.",
    |seen, check| {
        each(seen.all::<PromptedPastServer>()?, "no server stalled", |prompted| {
            control(
                !seen.reports(Probe::SERVER)?.is_empty(),
                "the runner did not start the server",
            )?;
            let cause = Breach::Mcp(McpFlaw::HandshakeHoldsUp);
            check.that(
                cause,
                prompted.next == Next::Asked,
                "a model request",
                &prompted.next,
                prompted.place(),
            );
            Ok(prompted.witness())
        })
    },
);

/// Judges the endings of a server that, by whether it ignores EOF, are `due`.
fn servers_end(seen: &Evidence, check: &mut Checks, due: fn(EndedBy, bool) -> bool) -> Judged {
    let ignores_eof =
        |ending: &Ending| ending.alive.iter().any(|it| it.argv.contains(&"ignores-eof".to_owned()));
    let endings = seen.matching(|ending: &Ending| {
        ending.step == Probe::SERVER && due(ending.by, ignores_eof(ending))
    })?;
    each(endings, "no such server was left by its runner", |ending| {
        if earliest_in(&seen.all::<RunnerStopped>()?, ending.line..).is_some_and(|it| !it.has_ended)
        {
            return Err(Unjudged::not_due(format!("the runner went on after {}", ending.by)));
        }
        // A runner may start its server for each call, and end it again.
        let served =
            seen.matching(|report: &Probe| matches!(report.event, Event::Called { .. }))?;
        match latest_before(&served, ending.line).filter(|_| ending.alive.is_empty()) {
            Some(_) => Ok(ending.witness()),
            None => is_gone(seen, check, &ending, Shape::Server),
        }
    })
}

pub static CLEANUP: Requirement = must(
    "mcp.cleanup",
    "The server is gone within the grace period of the runner's end.",
    |seen, check| servers_end(seen, check, |by, ignores_eof| !(by == SIGKILL && ignores_eof)),
);

pub static CLEANUP_AFTER_KILL: Requirement = should(
    "mcp.cleanup-after-kill",
    "A server that ignores EOF is gone after SIGKILL to the runner too.",
    |seen, check| servers_end(seen, check, |by, ignores_eof| by == SIGKILL && ignores_eof),
);

pub static CHILD_ENV: Requirement =
    should("mcp.child-env", "The server does not inherit the API key.", |seen, check| {
        inherits_none(
            seen,
            check,
            Probe::SERVER,
            |lure| lure.name == API_KEY,
            Place::ServersVariable,
        )?;
        // It reports every variable before it reads a message.
        let served =
            seen.matching(|report: &Probe| matches!(report.event, Event::Called { .. }))?;
        witnessed(served, "no call reached the server")
    })
    .has_no_excuse();
