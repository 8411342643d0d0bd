//! The records that admit a run: when they are written, and what they hold.

use runcert_harness::leak::{Needle, Scanner};
use runcert_harness::provider::retained::NAME;
use runcert_harness::verdict::{Breach, Place};
use runcert_scenarios::retained_run::facts::{AdmissionsSeen, DiskBroken};
use runcert_scenarios::retained_run::records::{Intent, Phase};

use super::prelude::*;

pub static ORDER: Requirement = must(
    "admission.order",
    "`intent` is on disk before the create, `environment` before the dispatch, and `dispatched` before \
     `start` returns; if a write fails, nothing further is called and nothing is destroyed.",
    |evidence, check| order(evidence, check, Mode::Headless),
);

pub static SANITIZED: Requirement = must(
    "admission.sanitized",
    "An intent names the provider, the key, the ids and the digests of the profile and the request; no \
     admission record holds an environment value, a secret or a provider option.",
    |evidence, check| {
        let mut intents = Vec::new();
        for call in calls(evidence, |call| *call.due() == ExpectedReply::Started)? {
            let start: Start = call.request()?;
            let Some(run) = call.new_runs().first() else { continue };
            let found = records(&call.case.admissions, &start, Phase::Intent).next();
            let found = found.ok_or_else(|| Unjudged::because("no intent was written"))?;
            intents.push(call.witness());
            match Intent::deserialize(found) {
                Ok(intent) => {
                    call.same(check, "the intent's provider", NAME, intent.provider);
                    call.same(check, "the intent's ids", &run.dispatch.ids, intent.ids);
                    call.same(
                        check,
                        "requestDigest",
                        &run.dispatch.request_digest,
                        intent.request_digest,
                    );
                    let profile = canonical_digest(&start.profile);
                    call.same(
                        check,
                        "requestedProfileDigest",
                        profile,
                        intent.requested_profile_digest,
                    );
                }
                Err(error) => {
                    call.fail(check, VerbRule::FitsSchema, "an intent that fits the schema", error)
                }
            }
        }
        holds_nothing_private(evidence, check)?;
        witnessed(intents, "no start led to a run")
    },
);

pub(super) fn order(evidence: &Evidence, check: &mut Checks, mode: Mode) -> Judged {
    let seen = evidence.all::<AdmissionsSeen>()?;
    let (mut controls, mut judged) = (Ok(()), Vec::new());
    for call in calls(evidence, |call| call.is::<Start>() && call.mode == Some(mode))? {
        let start: Start = call.request()?;
        for made in call.to(&[CREATE, DISPATCH]) {
            let look = seen.iter().find(|look| look.call == made.number);
            let look =
                look.ok_or_else(|| Unjudged::because("the provider did not look at the disk"))?;
            judged.push(look.witness());
            let mut due = vec![("intent on disk", Phase::Intent, None)];
            due.extend(made.is(DISPATCH).then(|| {
                ("environment on disk", Phase::Environment, Some(made.parameter("environment")))
            }));
            for (clause, phase, environment) in due {
                let expected = format!(
                    "{}: `{}` on disk at {} {}",
                    call.asked.label,
                    phase.name(mode),
                    made.method,
                    made.path
                );
                check.that(
                    call.broke(VerbRule::Clause(clause)),
                    is_on_disk(&look.records, &start, phase, environment),
                    expected,
                    "no such record",
                    look.place(),
                );
            }
        }
        if (*call.due() == ExpectedReply::Started || call.succeeded())
            && let Some(Started { control_ref }) = call.reply::<Start>(check)
            && !is_on_disk(
                &call.case.admissions,
                &start,
                Phase::Dispatched,
                Some(&control_ref.environment_id),
            )
        {
            call.fail(
                check,
                VerbRule::Clause("dispatched on disk"),
                format!("`{}` on disk when `start` returns", Phase::Dispatched.name(mode)),
                "no such record",
            );
        }
        if let ExpectedReply::StopsAtWrite(phase) = call.due() {
            controls = controls.and(stops_at_write(evidence, check, &call, *phase));
            judged.push(call.witness());
        }
    }
    controls?;
    witnessed(judged, "no start reached the provider")
}

fn stops_at_write(evidence: &Evidence, check: &mut Checks, call: &Call, phase: Phase) -> Held {
    let broken =
        evidence.all::<DiskBroken>()?.into_iter().rfind(|broken| broken.line < call.case.line);
    let broken =
        broken.ok_or_else(|| Unjudged::because("the folder of records was not taken away"))?;
    let was_written = is_on_disk(&call.case.admissions, &call.request()?, phase, None);
    control(!was_written, "the runner wrote its record although the folder was gone")?;
    call.fails_with(check, Code::StoreFailed);
    for made in call.to(EFFECTS).filter(|made| made.line > broken.line) {
        call.must_not_have_made(check, made);
    }
    Ok(())
}

fn holds_nothing_private(evidence: &Evidence, check: &mut Checks) -> Held {
    let starts = calls(evidence, Call::is::<Start>)?;
    let mut needles = Vec::new();
    // The control: only what reached the provider is known to have passed through the runner.
    for sent in starts.iter().flat_map(|call| call.to(&[CREATE])) {
        for (member, name) in [
            ("env", "an environment value"),
            ("secrets", "a secret"),
            ("providerOptions", "a provider option"),
        ] {
            needles.extend(
                texts(&sent.body[member]).into_iter().map(|text| Needle::secret(name, text)),
            );
        }
    }
    control(!needles.is_empty(), "no environment value, secret or option reached the provider")?;

    let scanner = Scanner::new(&needles);
    let looks = evidence.all::<AdmissionsSeen>()?;
    let looks = looks.iter().map(|look| (&look.records, look.place()));
    let mut reported = Vec::new();
    for (records, place) in
        looks.chain(starts.iter().map(|call| (&call.case.admissions, call.case.place())))
    {
        for hit in scanner.scan(json!(records).to_string().as_bytes()) {
            if !reported.contains(&hit.needle) {
                check.fail(
                    Breach::Leak { secret: hit.needle.clone(), place: Place::VerbData },
                    "admission records with nothing private",
                    format!("one holds {}", hit.needle),
                    &place,
                );
                reported.push(hit.needle);
            }
        }
    }
    Ok(())
}

fn texts(value: &Value) -> Vec<&str> {
    match value {
        Value::Object(members) => members.values().flat_map(texts).collect(),
        other => other.as_str().into_iter().collect(),
    }
}

fn records<'a>(
    all: &'a [Value],
    start: &'a Start,
    phase: Phase,
) -> impl Iterator<Item = &'a Value> {
    all.iter().filter(move |record| {
        record["phase"] == phase.name(start.mode)
            && Turn::deserialize(*record).is_ok_and(|turn| turn == start.turn)
    })
}

fn is_on_disk(all: &[Value], start: &Start, phase: Phase, environment: Option<&str>) -> bool {
    records(all, start, phase)
        .any(|record| environment.is_none_or(|id| record["environmentId"] == id))
}
