use super::prelude::*;

pub static SCENARIO: Scenario = scenario(
    "event-progress",
    "A run reasons, calls a tool, asks a question and has child tasks that only their ids tell apart.",
    |stage| play(stage, story),
);

fn story(rig: &mut Rig) -> Story {
    let (_, run) = rig.fresh_run(Mode::Headless)?;
    let output = rig.at(&run, |run| run.snapshot().process.output)?;
    let arguments =
        json!({ "argv": ["tools/fixture", "service"], "note": "\"größer\"\n" }).to_string();
    let task = |id: &str, parent: Option<&str>| json!({ "type": "child_task", "taskId": id, "parentTaskId": parent, "title": "Review" });
    let events = [
        json!({ "type": "reasoning", "text": "The service has to run first." }),
        json!({ "type": "text", "text": "Starting it \u{1F980}\n" }),
        json!({ "type": "tool_call", "callId": "call-1", "function": { "name": "shell", "arguments": arguments } }),
        json!({ "type": "tool_result", "callId": "call-1", "output": output }),
        json!({ "type": "interaction", "interactionId": "question-1", "question": "Go on?" }),
        // One title for all, a child before its parent, and a task that reports twice.
        task("task-d", Some("task-b")),
        task("task-a", None),
        task("task-e", None),
        task("task-b", Some("task-a")),
        task("task-c", Some("task-a")),
        task("task-b", Some("task-a")),
    ];
    rig.at(&run, |run| events.into_iter().for_each(|event| run.emit(event)))?;
    rig.finish(&run, RunStatus::Completed)?;
    rig.ask("the events of a busy run", &follow(&run), ExpectedReply::Events).map(drop)
}
