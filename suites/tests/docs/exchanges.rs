//! Each contract page opens with what the reference runner really said in one scenario.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use tempfile::TempDir;

use crate::programs::{RUNCERT, command_in};
use crate::{assert_is_fresh, page};

const MARKERS: [&str; 2] = ["<!-- exchange -->", "<!-- /exchange -->"];
const WIDTH: usize = 118;

struct Play {
    scenario: &'static str,
    out: TempDir,
}

impl Play {
    fn of(scenario: &'static str) -> Self {
        let out = tempfile::tempdir().unwrap();
        let flags = ["--seed", "1", "--timeout-scale", "3", "--out", "out"];
        let run = command_in(out.path(), RUNCERT).args(["run", scenario]).args(flags).output();
        assert!(run.as_ref().unwrap().status.success(), "{run:?}");
        Self { scenario, out }
    }

    fn values_in(&self, file: &str) -> Vec<Value> {
        let folder = PathBuf::from("out/evidence").join(self.scenario.replace("::", "/"));
        let text = fs::read_to_string(self.out.path().join(folder).join(file)).unwrap();
        serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect()
    }

    fn facts(&self, kind: &str) -> Vec<Value> {
        let own = self.values_in("facts.jsonl").into_iter().filter(|line| line["kind"] == kind);
        own.map(|mut line| line["fact"].take()).collect()
    }

    /// The first calls of these verbs, in this order, with their replies.
    fn verbs(&self, verbs: &[&str]) -> String {
        let mut calls = self.facts("verb-call").into_iter().zip(self.facts("verb-reply"));
        let shown_call = |verb: &&str| {
            let (call, reply) = calls.find(|(call, _)| call["verb"] == *verb).unwrap();
            entry(verb, &shown(&call["request"])) + &entry("  ->", &shown(&reply["json"]))
        };
        verbs.iter().map(shown_call).collect()
    }

    /// The call whose result is the first to hold `sign`, with that result.
    fn call_answered_with(&self, sign: &str) -> String {
        let requests = self.facts("model-request").into_iter();
        let bodies = requests.map(|it| self.values_in(it["file"].as_str().unwrap()).remove(0));
        let exchanges =
            bodies.filter_map(|body| body["messages"].as_array()?.last_chunk().cloned());
        let is_it = |[_, last]: &[Value; 2]| {
            last["role"] == "tool" && last["content"].as_str().unwrap().contains(sign)
        };
        let [asked, result] = exchanges.into_iter().find(is_it).unwrap();
        let readable = |text: &Value| {
            let text = text.as_str().unwrap();
            serde_json::from_str(text).map_or(text.to_owned(), |json| shown(&json))
        };
        let call = &asked["tool_calls"][0]["function"];
        let call = format!("{} {}", call["name"].as_str().unwrap(), readable(&call["arguments"]));
        entry("assistant", &call) + &entry("tool", &readable(&result["content"]))
    }

    fn opens(&self, name: &str, exchange: &str) {
        let text = fs::read_to_string(page(name)).unwrap();
        let [start, end] = MARKERS;
        let (before, after) = (text.split_once(start).unwrap().0, text.split_once(end).unwrap().1);
        let source =
            format!("From `{}` on the reference runner, shortened at each …", self.scenario);
        assert_is_fresh(
            name,
            &format!("{before}{start}\n```text\n{exchange}```\n{source}\n{end}{after}"),
        );
    }
}

/// JSON without what differs from run to run, and with each list cut to one item.
fn shown(value: &Value) -> String {
    match value {
        Value::String(text) if text.contains("/runcert-") => {
            let own = text.rsplit('/').take(2).filter(|name| name.parse::<u32>().is_err());
            let own = own.fold(String::new(), |rest, name| format!("/{name}{rest}"));
            format!("\"…{}\"", without_random_words(&own))
        }
        Value::String(text) => Value::from(without_random_words(text)).to_string(),
        Value::Array(all) if all.len() > 1 => {
            // A receipt's order follows a pid.
            let item = all.iter().find(|item| item["kind"] == "workspace").unwrap_or(&all[0]);
            format!("[{}, …]", shown(item))
        }
        Value::Array(all) => format!("[{}]", all.iter().map(shown).collect::<String>()),
        Value::Object(all) => {
            let members = all.iter().map(|(name, value)| format!("\"{name}\":{}", shown(value)));
            format!("{{{}}}", Vec::from_iter(members).join(", "))
        }
        Value::Number(time) if time.as_u64() > Some(1 << 30) => "…".into(),
        other => other.to_string(),
    }
}

fn without_random_words(text: &str) -> String {
    let pieces =
        text.as_bytes().chunk_by(|a, b| a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric());
    let is_random = |word: &[u8]| {
        let is_all = |kind: fn(&u8) -> bool| word.iter().all(kind);
        word.len() >= 12
            && is_all(u8::is_ascii_alphanumeric)
            && (word.len() >= 16 || !is_all(u8::is_ascii_lowercase))
    };
    pieces.map(|word| if is_random(word) { "…" } else { str::from_utf8(word).unwrap() }).collect()
}

fn entry(who: &str, what: &str) -> String {
    let mut lines = vec![format!("{who:<10} ")];
    for word in what.split_inclusive(' ') {
        if lines.last().unwrap().chars().count() + word.chars().count() > WIDTH {
            lines.push(" ".repeat(12));
        }
        lines.last_mut().unwrap().push_str(word);
    }
    lines.iter().flat_map(|line| [line.trim_end(), "\n"]).collect()
}

#[test]
fn resources() {
    let play = Play::of("resource-reconciliation::every-kind");
    play.opens("resources.md", &play.verbs(&["record", "register", "record", "reconcile"]));
}

#[test]
fn workspaces() {
    let play = Play::of("workspace-lifecycle::partial");
    play.opens("workspaces.md", &play.verbs(&["create", "cleanup"]));
}

#[test]
fn retained_runs() {
    let play = Play::of("retained-run::cancel-repeat");
    play.opens("retained-runs.md", &play.verbs(&["start", "cancel", "cancel"]));
}

#[test]
fn ledger() {
    const TELLING: [&str; 6] =
        ["recordType", "tool", "status", "processId", "cursor", "nextCursor"];
    let play = Play::of("process-session::background-stop");
    let lines = play.values_in("ledger/run-over/agent.db").into_iter().take(6).map(|line| {
        let members = TELLING.iter().filter_map(|name| Some((name, line.get(name)?)));
        let members = members.map(|(name, value)| format!("\"{name}\":{}, ", shown(value)));
        entry("agent.db", &format!("{{{}…}}", members.collect::<String>()))
    });
    play.opens("ledger.md", &lines.collect::<String>());
}

/// The history in the first request after the kill.
#[test]
fn crash_recovery() {
    let play = Play::of("crash-recovery::mid-command");
    let request = play.values_in("model/0004.json").remove(0);
    let messages = request["messages"].as_array().unwrap().iter().skip(1).map(|message| {
        let (call, text) = (&message["tool_calls"][0]["function"], message["content"].as_str());
        let said = match (call["name"].as_str(), text.unwrap_or_default()) {
            (Some(tool), _) => format!("{tool} {}", call["arguments"].as_str().unwrap()),
            (None, result) if result.contains("\"output\":") => {
                format!("{}\"output\":…}}", result.split("\"output\":").next().unwrap())
            }
            (None, text) => text.lines().next().unwrap().to_owned(),
        };
        entry(message["role"].as_str().unwrap(), &without_random_words(&said))
    });
    play.opens("crash-recovery.md", &messages.collect::<String>());
}

#[test]
fn refusals() {
    for (page, scenario, sign) in [
        ("file-edits.md", "file-edits::no-match", "stands 2 times"),
        ("model-faults.md", "model-faults::malformed-call", "not JSON"),
        ("permissions.md", "permissions::denied-command", "forbids"),
        ("mcp-servers.md", "mcp-servers::tool-error", "error"),
    ] {
        let play = Play::of(scenario);
        play.opens(page, &play.call_answered_with(sign));
    }
}

/// From the cancel of a running command to the next prompt.
#[test]
fn acp() {
    let play = Play::of("acp::cancel");
    let lines = play.values_in("facts.jsonl").into_iter().filter_map(|line| {
        let fact = &line["fact"];
        match line["kind"].as_str()? {
            "acp-request" => Some(entry("editor", fact["method"].as_str()?)),
            "acp-reply" => {
                Some(entry("runner", &format!("stopReason: {}", fact["stop_reason"].as_str()?)))
            }
            "call-told" => {
                let update: Value = serde_json::from_str(fact["text"].as_str()?).ok()?;
                Some(entry(
                    "runner",
                    &format!(
                        "{}: {}",
                        update["sessionUpdate"].as_str()?,
                        update["status"].as_str()?
                    ),
                ))
            }
            _ => None,
        }
    });
    play.opens("acp.md", &lines.take(8).collect::<String>());
}

#[test]
fn terminal() {
    let play = Play::of("terminal::control-text");
    let screens = play.facts("screen");
    let text = screens
        .iter()
        .find_map(|screen| screen["text"].as_str().filter(|it| it.contains("All said")));
    let random = regex::Regex::new(r"(?<kind>\]0;|;c;)[\w+/]{8}|\w{12,}").unwrap();
    let rows =
        text.unwrap().lines().filter(|row| row.trim_end().ends_with('>') || row.contains("]0;"));
    let rows = rows.map(|row| {
        format!("{}\n", without_random_words(&random.replace_all(row, "$kind…")).trim_end())
    });
    play.opens("terminal.md", &rows.collect::<String>());
}
