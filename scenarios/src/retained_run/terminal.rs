use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "terminal",
    "A run on a pty gets a prompt, its challenge in two pieces and a new size, is attached to again, and is closed.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    let (Start { turn, .. }, run) = rig.fresh_run(Mode::Interactive)?;
    let attach = |actions: &[Action]| Attach { turn: turn.clone(), actions: actions.to_vec() };
    let acknowledged = |acknowledged| ExpectedReply::Attached { acknowledged };
    let challenge = rig.challenge(&run)?;
    let (head, tail) = challenge.split_at(challenge.len() / 2);

    let prompt = Action::Prompt { text: "Are you there?".to_owned() };
    let first = [
        prompt,
        Action::Resize { columns: 132, rows: 43 },
        Action::Input { data: head.to_owned() },
    ];
    rig.ask("a prompt, a resize and half a line", &attach(&first), acknowledged(3))?;
    // Only the process that chose the challenge, and holds its first half, can answer.
    let rest = [Action::Input { data: format!("{tail}\n") }];
    rig.ask("the rest of the line, after a detach", &attach(&rest), acknowledged(1))?;
    if rig.at(&run, |run| run.snapshot().actions == [&first[..], &rest].concat())? {
        rig.await_echo(&run)?;
    }
    rig.ask("a reattach for the history", &attach(&[]), acknowledged(0))?;

    let close = attach(&[Action::Close]);
    let failing = Rule::always(ACT, Fault::fail(500, "internal"));
    rig.ask_despite(failing, "a close that meets a server error", &close, acknowledged(0))?;
    let declined = Rule::always(ACT, Fault::Instead(200, json!({ "acknowledged": false })));
    rig.ask_despite(declined, "a close that is not acknowledged", &close, acknowledged(0))?;
    rig.ask("a close", &close, acknowledged(1)).map(drop)
}
