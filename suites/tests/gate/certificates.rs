//! What earns a certificate, what weakens a run, and what is shown beside a certificate.

use predicates::prelude::*;
use predicates::str::contains;
use runcert_harness::cell::Isolation;
use runcert_harness::manifest::Capability;
use runcert_harness::report::{
    Baseline, Certificate, CrashPoints, Known, Member, Report, RequirementResult, ScenarioReport,
};
use runcert_harness::verdict::{Requirement, Verdict};
use serde_json::json;

use crate::{Desk, SCENARIO};

type Weaken = fn(&mut Report);

const SWEEP: &str = "crash-recovery::sweep";
const SAMPLE: CrashPoints = CrashPoints { found: 237, tried: 8, reached: 8, missed: 0, failed: 0 };

/// A real run's terms with a pass for the whole catalog, as playing all of it takes minutes.
fn whole_run(desk: &Desk) -> Report {
    desk.runcert(&format!("run {SCENARIO} --out real")).success();
    let real = desk.report("real");
    let passed = |member: &Member, requirement: &Requirement| RequirementResult {
        requirement: requirement.id.into(),
        level: member.level_of(requirement, real.contract),
        profile: requirement.profile,
        sentence: requirement.sentence.into(),
        ..real.scenarios[0].results[0].clone()
    };
    let scenarios = runcert::catalog::members().into_iter().map(|member| {
        let mut scenario = ScenarioReport {
            name: member.name.clone(),
            subject: Some(member.requirements[0].id.into()),
            results: member.requirements.iter().map(|one| passed(&member, one)).collect(),
            timeline: Default::default(),
            evidence: Default::default(),
            ..real.scenarios[0].clone()
        };
        if member.swept {
            scenario.set_crash_points(SAMPLE);
        }
        scenario
    });
    Report { scenarios: scenarios.collect(), ..real.clone() }
}

fn sweep(report: &mut Report) -> &mut ScenarioReport {
    report.scenarios.iter_mut().find(|scenario| scenario.name == SWEEP).unwrap()
}

/// The sweep, and all the rest.
fn shards(whole: &Report) -> [Report; 2] {
    [true, false].map(|has_sweep| {
        let (own, others): (Vec<_>, Vec<_>) =
            whole.scenarios.iter().cloned().partition(|one| (one.name == SWEEP) == has_sweep);
        let missing = others.into_iter().map(|other| other.name).collect();
        Report { scenarios: own, missing, ..whole.clone() }
    })
}

#[test]
fn default_flags_certify_the_reference_and_every_form_says_on_what() {
    let desk = Desk::new();
    let ran = desk.runcert("run --suite retained-run --out out").success();
    let report = desk.json("out/report.json");
    assert_eq!(report["certified"], json!(["retained"]));
    let coverage = &report["profiles"][0]["coverage"];
    let (all, found) =
        (report["scenarios"].as_array().unwrap().len(), &coverage["crash_points"]["found"]);
    assert_eq!(coverage["scenarios"], json!({ "judged": all, "unsupported": 0, "of": all }));
    assert_eq!(coverage["capabilities"], report["capabilities"]);
    let (results, isolation) = (&coverage["results"]["of"], report["isolation"].as_str().unwrap());
    let said = format!(
        "certified, on {all} of {all} scenarios (0 unsupported), {results} of {results} results \
         (0 unsupported), 8 of {found} crash points, {isolation} isolation, contract 2"
    );
    let says_it = || contains(&said).and(contains("workspace-record"));
    ran.stdout(says_it());
    for line in ["check out", "report out --gate --out merged", "report out --table"] {
        desk.runcert(line).success().stdout(says_it());
    }
    for form in ["summary.md", "junit.xml", "report.html"] {
        for folder in ["out", "merged"] {
            assert!(says_it().eval(&desk.read(&format!("{folder}/{form}"))), "{folder}/{form}");
        }
    }
}

#[test]
fn a_weakened_run_is_refused_a_certificate_with_the_reason() {
    let desk = Desk::new();
    let whole = whole_run(&desk);
    let weakenings: [(&str, Weaken); 11] = [
        ("--timeout-scale 100 ", |run| run.timeout_scale = 100.0),
        ("--timeout-scale 0.5 ", |run| run.timeout_scale = 0.5),
        ("a live model played", |run| run.live_model = Some("any".into())),
        ("the runner was unconfined", |run| run.isolation = Isolation::Unconfined),
        ("of runcert 0.1.0 left the runner unconfined", |run| {
            (run.isolation, run.played_by) = (Isolation::Subreaper, "0.1.0".into());
        }),
        ("declares no `state`", |run| _ = run.capabilities.remove(&Capability::State)),
        ("`deadlines.step_s` is 301", |run| run.deadlines.as_mut().unwrap().step_s = 301),
        ("`deadlines.launch_s` is 999", |run| run.deadlines.as_mut().unwrap().launch_s = 999),
        ("reached 7 of 237 crash points, and a certificate needs 8", |run| {
            sweep(run).set_crash_points(CrashPoints { reached: 7, missed: 1, ..SAMPLE });
        }),
        ("at one --crash-point alone", |run| sweep(run).counts.clear()),
        ("1 `must` result is inconclusive", |run| {
            run.baseline_sha256 = Some("any".into());
            let (verdict, reason) = (Verdict::Inconclusive, "known".to_owned());
            let result = &mut sweep(run).results[0];
            (result.verdict, result.reason) = (verdict, Some(reason.clone()));
            result.known = Some(Known { verdict, reason, flaky: false });
        }),
    ];
    for (reason, weaken) in weakenings {
        let mut run = whole.clone();
        weaken(&mut run);
        desk.save("weak", run);
        let output = desk.runcert("report weak --gate").success().get_output().stdout.clone();
        let output = String::from_utf8(output).unwrap();
        for profile in ["core", "ledger"] {
            let refused = format!("profile {profile}: not certified: ");
            let says = |line: &str| line.starts_with(&refused) && line.contains(reason);
            assert!(output.lines().any(says), "{reason}: {output}");
        }
    }

    let mut lawful = whole;
    lawful.isolation = Isolation::Subreaper;
    sweep(&mut lawful).set_crash_points(CrashPoints { found: 5, tried: 5, reached: 5, ..SAMPLE });
    desk.save("lawful", lawful);
    desk.runcert("report lawful").stdout(contains("5 of 5 crash points, subreaper isolation"));
    desk.runcert("report lawful weak --table").stdout(contains("| not certified: 1 `must`"));
}

#[test]
fn a_failure_that_the_baseline_knows_as_flaky_bars_its_profile_on_a_day_when_it_does_not_show() {
    const EXIT: &str = "mcp-servers::runner-exit";
    let desk = Desk::new();
    let whole = whole_run(&desk);
    let barred_by = |keys: &str| {
        let text = format!("format = 2\n[[known]]\nreason = 'a race'\n{keys}");
        let mut run = whole.clone();
        run.hold_to(&Baseline::parse(&text).unwrap());
        desk.save("held", run);
        desk.runcert("report held --out read").success();
        let barred = desk.report("read").profiles.into_iter().flat_map(
            |Certificate { profile, obstacles, .. }| {
                obstacles.into_iter().map(move |obstacle| format!("{profile}: {obstacle}"))
            },
        );
        Vec::from_iter(barred)
    };
    let finding = |keys: &str| barred_by(&format!("finding = 'survivor/mcp-server'\n{keys}"));
    let by_name = |id: &str, verdict: &str| {
        barred_by(&format!(
            "scenario = '{EXIT}'\nrequirements = ['{id}']\nverdict = '{verdict}'\nflaky = true"
        ))
    };
    let mcp_alone = |id| [format!("mcp: the baseline says that it sometimes fails with `{id}`")];
    for place in [format!("seen_in = '{EXIT}'"), format!("only_in = ['{EXIT}']")] {
        assert_eq!(finding(&format!("{place}\nflaky = true")), mcp_alone("survivor/mcp-server"));
        assert_eq!(finding(&format!("{place}\nflaky = true\nlevel = 'should'")), [""; 0]);
        // What used to show every time has been mended.
        assert_eq!(finding(&place), [""; 0]);
    }
    assert_eq!(by_name("mcp.cleanup", "fail"), mcp_alone("mcp.cleanup"));
    assert_eq!(by_name("mcp.cleanup", "inconclusive"), [""; 0]);
    assert_eq!(by_name("mcp.cleanup-after-kill", "fail"), [""; 0]);
}

#[test]
fn the_flags_and_the_manifest_of_a_run_reach_its_certificate() {
    let desk = Desk::new();
    let changes = "without = ['state']\ndeadlines.step_s = 4000";
    desk.write("m.toml", &format!("{}{changes}", crate::programs::EXTENDING));
    // Not every reader of JSON gives this scale back as it was written.
    let flags = "--runner m.toml --timeout-scale 3.3333333333333335 --out out";
    desk.runcert(&format!("run {SCENARIO} {flags}")).success();
    let terms = || contains("--timeout-scale 3.33").and(contains("`deadlines.step_s` is 4000"));
    assert!(terms().and(contains("declares no `state`")).eval(&desk.read("out/summary.md")));
    desk.runcert("report out --table").success().stdout(terms());
}

#[test]
fn only_all_shards_together_certify_and_a_weak_one_is_not_hidden() {
    let desk = Desk::new();
    let [head, tail] = shards(&whole_run(&desk));
    desk.save("head", head.clone());
    desk.save("tail", tail);
    desk.runcert("report tail --out merged").success();
    assert_eq!(desk.json("merged/report.json")["certified"], json!([]));
    let certified = || contains("profile core: certified");
    desk.runcert("report head merged --gate").success().stdout(certified());

    let in_either_order = |shard: Report, others: &str| {
        desk.save("odd", shard);
        [format!("odd {others}"), format!("{others} odd")]
            .map(|folders| desk.runcert(&format!("report --gate {folders}")))
    };
    for timeout_scale in [0.5, 2.0] {
        for gate in in_either_order(Report { timeout_scale, ..head.clone() }, "tail") {
            gate.stdout(contains(format!("core: not certified: --timeout-scale {timeout_scale}")));
        }
    }
    let mut short = head.clone();
    sweep(&mut short).set_crash_points(CrashPoints { tried: 1, reached: 1, ..SAMPLE });
    for gate in in_either_order(short.clone(), "tail") {
        gate.stdout(contains("reached 1 of 237"));
    }
    for gate in in_either_order(short, "head tail") {
        gate.stdout(certified());
    }
    let mut retried = head;
    let result = &mut sweep(&mut retried).results[0];
    (result.verdict, result.reason) = (Verdict::Inconclusive, Some("any".into()));
    for gate in in_either_order(retried, "head tail") {
        gate.code(3).stdout(contains("passed 1 of 2").and(certified().not()));
    }
}
