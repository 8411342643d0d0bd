//! Whatever the seed, one run meets each kind of text and each way of launching.

use std::collections::{BTreeMap, BTreeSet};

use runcert_harness::evidence::facts::Varied;
use runcert_harness::manifest::Capability;
use runcert_harness::stage::Variety;
use runcert_probe::Awkward;

use super::{Entry, Profile, SUITES};

fn seeds() -> impl Iterator<Item = u64> {
    (0..100).chain([u32::MAX.into(), u64::MAX])
}

/// What the seed draws for those of `entries` that a runner with no more than this is given.
fn drawn<'a>(
    entries: impl Iterator<Item = &'a Entry>,
    declared: &[Capability],
    seed: u64,
) -> Vec<Varied> {
    let played = entries.filter(|entry| {
        entry.scenario.setup.variety == Variety::Drawn
            && entry.scenario.needs.iter().all(|need| declared.contains(need))
    });
    played.map(|entry| Variety::Drawn.draw(seed, &entry.name())).collect()
}

#[test]
fn a_runner_with_one_tool_meets_each_way_of_launching() {
    for seed in seeds() {
        let mut met: BTreeMap<&str, BTreeSet<String>> = BTreeMap::new();
        for Varied { launch, folder, .. } in drawn(super::entries(), &[Capability::Run], seed) {
            let mut meet = |what, value| met.entry(what).or_default().insert(value);
            meet("folder", folder);
            meet("stdin", format!("{:?}", launch.stdin));
            meet("stdout", format!("{:?}", launch.stdout));
            meet("company", format!("{:?}", launch.company));
            meet("umask", launch.umask.to_string());
            for name in ["LANG", "TERM", "TZ"] {
                meet(name, format!("{:?}", launch.variables.get(name)));
            }
        }
        let counts: Vec<_> = met.iter().map(|(what, values)| (*what, values.len())).collect();
        let (variables, rest) = counts.split_at(3);
        assert_eq!(variables, [("LANG", 3), ("TERM", 3), ("TZ", 2)], "{seed}: {met:?}");
        let all = [("company", 4), ("folder", 3), ("stdin", 2), ("stdout", 3), ("umask", 2)];
        assert_eq!(rest, all, "{seed}: {met:?}");
    }
}

#[test]
fn each_core_suite_meets_each_kind_of_text_in_tasks_in_output_and_in_answers() {
    let declared = [Capability::Run, Capability::Resume, Capability::Start, Capability::Poll];
    let places: [fn(&Varied) -> &Vec<Awkward>; 3] =
        [|it| &it.task, |it| &it.output, |it| &it.answer];
    for suite in SUITES.iter().filter(|suite| suite.profile == Profile::Core) {
        for seed in seeds() {
            let plays = drawn(suite.entries.iter(), &declared, seed);
            for place in places {
                let met: BTreeSet<_> = plays.iter().flat_map(place).copied().collect();
                assert_eq!(Vec::from_iter(met), Awkward::all(), "{} under {seed}", suite.name);
            }
        }
    }
}

#[test]
fn one_turn_holds_each_kind_of_text_and_the_seed_changes_where() {
    let draw = |seed| Variety::Drawn.draw(seed, "crash-recovery::sweep");
    for seed in seeds() {
        let Varied { task, answer, .. } = draw(seed);
        let met: BTreeSet<Awkward> = task.iter().chain(&answer).copied().collect();
        assert_eq!(Vec::from_iter(met), Awkward::all());
        assert_ne!(task, draw(seed ^ 1).task);
    }
}

#[test]
fn no_scenario_of_the_catalog_is_plain() {
    assert!(super::entries().all(|entry| entry.scenario.setup.variety != Variety::Plain));
}
