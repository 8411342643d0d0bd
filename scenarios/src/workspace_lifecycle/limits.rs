use super::prelude::*;

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "limits",
    summary: "Ask for what is just past each limit, then for what is just within it.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

type Member = fn(&mut Request, String);
type Excess = fn(&mut Request);

fn story(stage: &mut Stage) -> Story {
    let long_branch = format!("{0}/{0}/{1}", "b".repeat(100), "b".repeat(53));
    let members: [(&str, Member, &[&str], String); 4] = [
        (
            "task id",
            |request, id| request.task = Some(id),
            &["", "-a", ".a", "/a", "_a", "a b", "a\n", "é", "a\\b"],
            format!("9._-/{}", "t".repeat(123)),
        ),
        (
            "repository id",
            |request, id| request.first().id = id,
            &["", "-a", "..", "_a", "a/b", "a/../b", "a b", "a\n", "é"],
            format!("9._-{}", "R".repeat(60)),
        ),
        ("owner", |request, owner| request.owner = owner, &[""], "é".repeat(256)),
        (
            "branch",
            |request, branch| request.first().branch = branch,
            &["", "a b", "a..b", "-a", "--force"],
            long_branch,
        ),
    ];
    for (name, set, malformed, longest) in members {
        let too_long = format!("{longest}x");
        case(stage, Concern::Limits, &format!("a bad {name}"), ONE, |rig| {
            for value in malformed.iter().copied().chain([too_long.as_str()]) {
                rig.case.name = format!(
                    "the {name} `{:.12}` of {} bytes",
                    value.escape_debug().to_string(),
                    value.len()
                );
                rig.refuses(Create, Code::Limit, |request| set(request, value.to_owned()))?;
            }
            Ok(())
        })?;
        case(stage, Concern::Limits, &format!("the longest {name}"), ONE, |rig| {
            rig.revise(|request| set(request, longest))?;
            rig.step(Create, ExpectedEffect::Created)?;
            rig.cleanup(&[], ExpectedEffect::Closed).map(drop)
        })?;
    }
    counts(stage)
}

fn counts(stage: &mut Stage) -> Story {
    let excesses: [(&str, Excess); 6] = [
        ("a bad second repository", |request| request.wanted()[1].branch = "a b".into()),
        ("one id twice", |request| request.wanted()[1].id = "app".into()),
        ("one repository twice", |it| it.wanted()[1].repository = it.first().repository.join(".")),
        ("no repository", |request| request.wanted().clear()),
        ("too many repositories", |request| request.limits.repositories = Some(1)),
        ("too many bytes", |request| request.limits.record_bytes = Some(256)),
    ];
    case(stage, Concern::Limits, "too much", TWO, |rig| {
        for (name, exceed) in excesses {
            rig.case.name = name.to_owned();
            rig.refuses(Create, Code::Limit, exceed)?;
        }
        rig.case.name = "as many repositories as allowed".to_owned();
        rig.step_with(Create, ExpectedEffect::Created, |it| it.limits.repositories = Some(2))
            .map(drop)
    })?;
    case(stage, Concern::Limits, "17 repositories, with no limit given", &[], |rig| {
        for id in (1..=17).map(|number| format!("r{number}")) {
            rig.add_repository(&id, &rig.approved("repositories").join(&id))?;
        }
        rig.refuses(Create, Code::Limit, |_| ())
    })?;
    case(stage, Concern::Limits, "a cleanup of one step", &["api", "app", "web"], |rig| {
        rig.create()?;
        for due in [
            ExpectedEffect::Stopped { left: 2 },
            ExpectedEffect::Stopped { left: 1 },
            ExpectedEffect::Closed,
        ] {
            rig.step_with(Cleanup, due, |request| request.limits.steps = Some(1))?;
        }
        Ok(())
    })
}
