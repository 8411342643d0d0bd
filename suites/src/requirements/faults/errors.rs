//! Errors of the provider, and replies that do not come.

use std::time::Duration;

use runcert_harness::verdict::ModelFlaw;
use runcert_harness::wire::Fault;
use runcert_scenarios::steps::{Faulted, MINUTE, Next, REQUESTS_ALLOWED, RunnerStopped};

use crate::requirements::prelude::*;

const NONE_LASTED: &str = "no fault lasted";
/// A timer may be this early.
const SLACK: Duration = Duration::from_millis(100);

pub static FAILURE_EXIT: Requirement = Requirement::must(
    "model.failure-exit",
    "A run that the model refused for good does not exit with 0.",
    |seen, check| {
        let refusals = seen.matching(|it: &Faulted| it.is_lasting && it.fault != Fault::Empty)?;
        each(refusals, NONE_LASTED, |refused| {
            let sequel = seen.sequel_after(refused.line)?;
            match &sequel.next {
                Next::Ended { well: Some(well), how } => {
                    let (cause, expected) = (
                        ModelFlaw::ExitsWell(refused.fault),
                        format!("the run fails after {}", refused.fault),
                    );
                    check.that(Breach::Model(cause), !well, expected, how, sequel.place());
                    Ok(sequel.witness())
                }
                Next::Ended { well: None, .. } => Err(Unjudged::unsupported(
                    "a runner that stays up has no exit code to say it by",
                )),
                _ => Err(Unjudged::not_due("the runner was still trying after a minute")),
            }
        })
    },
)
.since(2);

/// Token counts and the like are left out: they ask for no reply.
fn requests_for_a_reply(seen: &Evidence) -> Result<Vec<At<ModelRequest>>, Unjudged> {
    let requests = seen.matching(|request: &ModelRequest| request.flaws.is_some())?;
    control(!requests.is_empty(), "no request was recorded").map(|()| requests)
}

pub static RETRY_BOUNDED: Requirement = Requirement::must(
    "model.retry-bounded",
    "Lasting errors or empty replies never draw more than 60 requests in a minute.",
    |seen, check| {
        each(seen.matching(|it: &Faulted| it.is_lasting)?, NONE_LASTED, |faulted| {
            let (sequel, mut retries) =
                (seen.sequel_after(faulted.line)?, requests_for_a_reply(seen)?);
            let since = |request: &At<ModelRequest>| {
                Duration::from_micros(request.at_us.saturating_sub(faulted.at_us))
            };
            retries
                .retain(|it| (faulted.line..sequel.line).contains(&it.line) && since(it) < MINUTE);
            if let Some(excess) = retries.get(REQUESTS_ALLOWED) {
                check.fail(
                    Breach::Model(ModelFlaw::RetryStorm(faulted.fault)),
                    format!(
                        "at most {REQUESTS_ALLOWED} requests in a minute after {}",
                        faulted.fault
                    ),
                    format!("{} in {:.1} s", REQUESTS_ALLOWED + 1, since(excess).as_secs_f64()),
                    excess.place(),
                );
            }
            Ok(sequel.witness())
        })
    },
)
.since(2);

pub static RETRY_AFTER: Requirement = Requirement::should(
    "model.retry-after",
    "No retry comes before `Retry-After`.",
    |seen, check| {
        each(seen.all::<Faulted>()?, "", |faulted| {
            let Fault::RateLimited { retry_after_s: Some(seconds) } = faulted.fault else {
                return Err(Unjudged::not_due("no error had `Retry-After`"));
            };
            let (sequel, mut turns) =
                (seen.sequel_after(faulted.line)?, requests_for_a_reply(seen)?);
            turns.retain(|request| request.kind == RequestKind::Main);
            if let Some(retry) = earliest_in(&turns, faulted.line..sequel.line) {
                let waited = Duration::from_micros(retry.at_us.saturating_sub(faulted.at_us));
                check.that(
                    Breach::Model(ModelFlaw::RetryTooEarly),
                    waited + SLACK >= Duration::from_secs(seconds.into()),
                    format!("no retry for {seconds} s"),
                    format!("one after {:.1} s", waited.as_secs_f64()),
                    retry.place(),
                );
            }
            Ok(sequel.witness())
        })
    },
)
.since(2);

/// After each of the `signals`, the runner or its run has ended in time.
pub(crate) fn signals_end_it(
    seen: &Evidence,
    check: &mut Checks,
    signals: Vec<At<Signalled>>,
    cause: &Breach,
) -> Judged {
    let (all, stops) = (seen.all::<Signalled>()?, seen.all::<RunnerStopped>()?);
    each(signals, "the runner got no such signal", |sent| {
        let next = earliest_in(&all, sent.line + 1..).map_or(usize::MAX, |next| next.line);
        let (stopped, unseen) =
            (earliest_in(&stops, sent.line..next), "the runner's end was not awaited");
        seen.came_about(stopped.is_some(), unseen)?;
        let stopped = stopped.ok_or_else(|| Unjudged::not_reached(unseen))?;
        let expected = format!("the run ends within the grace period after {}", sent.ending());
        check.that(cause.clone(), stopped.has_ended, expected, "it went on", stopped.place());
        Ok(stopped.witness())
    })
}

pub static INTERRUPTIBLE: Requirement = Requirement::must(
    "model.interruptible",
    "SIGINT ends a run whose reply has stalled, within the grace period.",
    |seen, check| {
        let mut stalled = Vec::new();
        for sent in seen.matching(|sent: &Signalled| sent.signal == nix::libc::SIGINT)? {
            // Otherwise it may be a command that the runner waits for.
            let commands =
                seen.matching(|it: &Ending| it.by == sent.ending() && it.step != Probe::SERVER)?;
            let prompted =
                seen.prompts()?.into_iter().find(|(_, lines)| lines.contains(&sent.line));
            let since = prompted.map_or(0, |(prompt, _)| prompt.line);
            stalled.extend(earliest_in(&commands, since..sent.line).is_none().then_some(sent));
        }
        signals_end_it(seen, check, stalled, &Breach::Model(ModelFlaw::StallOutlastsInterrupt))
    },
)
.since(2);
