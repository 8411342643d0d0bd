//! What a reader of a run's events is given.

use std::collections::BTreeSet;

use super::prelude::*;

pub static REPLAY: Requirement = must(
    "events.replay",
    "A new process, given the control reference, gets just the events after a cursor and sequence, in \
     order, with no gap or repeat, and the same status and result.",
    |evidence, check| {
        let mut judged = Vec::new();
        for call in calls(evidence, |call| {
            matches!(call.due(), ExpectedReply::Events | ExpectedReply::EventsOrRefusal)
        })? {
            call.never_calls(check, EFFECTS);
            if *call.due() == ExpectedReply::EventsOrRefusal && call.is_refusal() {
                continue;
            }
            let Follow { control_ref, after, limit } = call.request()?;
            let run = call.run(&control_ref)?;
            let Some(reply) = call.reply::<Follow>(check) else { continue };
            judged.push(call.witness());
            let later = run.events.iter().skip(after.map_or(0, |after| after.sequence as usize));
            let due: Vec<Event> = later.take(limit.unwrap_or(usize::MAX)).cloned().collect();
            if sequences(&due) == sequences(&reply.events) {
                call.same(check, "cursors and executions", origins(&due), origins(&reply.events));
            } else {
                call.same(check, "the sequences", sequences(&due), sequences(&reply.events));
            }
            let result = run.events.last().and_then(|last| last.fields.get("result"));
            let ending = (reply.status, reply.result, reply.boundary);
            call.same(
                check,
                "status, result and boundary",
                (run.status, result, &run.boundary),
                ending,
            );
        }
        witnessed(judged, "no events were given")
    },
);

pub static PROGRESS: Requirement = must(
    "events.progress",
    "Text, reasoning, tool calls and results, interactions and child tasks come through; the child tree \
     follows the provider's ids; a tool call has a name and arguments.",
    |evidence, check| {
        let mut judged = Vec::new();
        for call in calls(evidence, |call| *call.due() == ExpectedReply::Events)? {
            let run = call.run(&call.request::<Follow>()?.control_ref)?;
            let Some(reply) = call.reply::<Follow>(check) else { continue };
            judged.extend(run.events.first().map(|_| call.witness()));
            for sent in &run.events {
                let Some(got) =
                    reply.events.iter().find(|got| got.position.sequence == sent.position.sequence)
                else {
                    call.fail(
                        check,
                        VerbRule::Clause("every event comes through"),
                        format!("event {}, of type `{}`", sent.position.sequence, sent.kind),
                        "it is missing",
                    );
                    continue;
                };
                let got = json!(got);
                for (member, value) in members_due(sent) {
                    call.same_in(
                        check,
                        "the members of an event",
                        &format!("`{member}` of event {}", sent.position.sequence),
                        value,
                        &got[member],
                    );
                }
            }
            let tasks = run
                .events
                .iter()
                .filter(|event| event.kind == "child_task")
                .map(|task| json!(task.fields));
            let text = |value: &Value| value.as_str().map(str::to_owned);
            let due: BTreeSet<_> =
                tasks.map(|task| (text(&task["taskId"]), text(&task["parentTaskId"]))).collect();
            let mut tree = edges(None, &reply.children);
            tree.sort();
            call.same(check, "each child task and its parent", due, tree);
        }
        witnessed(judged, "the run had no event")
    },
);

fn sequences(events: &[Event]) -> Vec<u64> {
    events.iter().map(|event| event.position.sequence).collect()
}

fn origins(events: &[Event]) -> Vec<[&str; 2]> {
    events.iter().map(|event| [event.position.cursor.as_str(), &event.execution_id]).collect()
}

/// A tool call's `function` is to be unwrapped; all else comes through as it was sent.
fn members_due(sent: &Event) -> Vec<(&str, Value)> {
    let mut due = vec![("type", json!(sent.kind))];
    for (member, value) in &sent.fields {
        if member == "function" {
            let arguments = value["arguments"].as_str().and_then(|text| text.parse().ok());
            due.extend([
                ("name", value["name"].clone()),
                ("arguments", arguments.unwrap_or_default()),
            ]);
        } else {
            due.push((member, value.clone()));
        }
    }
    due
}

fn edges(parent: Option<&String>, tasks: &[ChildTask]) -> Vec<(Option<String>, Option<String>)> {
    let with_descendants = |task: &ChildTask| {
        [
            vec![(Some(task.task_id.clone()), parent.cloned())],
            edges(Some(&task.task_id), &task.children),
        ]
        .concat()
    };
    tasks.iter().flat_map(with_descendants).collect()
}
