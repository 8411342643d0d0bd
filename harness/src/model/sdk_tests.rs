//! The model against the makers' SDKs. It gives the reply or the fault that the user's message
//! spells out, and the tests in `fixtures/sdks` say what their SDK must make of it.

use std::collections::HashSet;
use std::env;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use super::*;
use crate::evidence::facts::{ModelRequest, RequestKind};
use crate::testing::{coordinator, manifest};
use crate::wire::{Api, Item, Part, Reply, Thought};

const PATIENCE: Duration = Duration::from_secs(600);

fn reply_to(turn: &Turn) -> Reply {
    let history = turn.history();
    let Some(Item::User { text }) = history.first() else { return Reply::error(500, "no prompt") };
    let spelt: Value = serde_json::from_str(text).unwrap();
    let spelt = match spelt.get("fault") {
        Some(fault) => turn.reply_for(serde_json::from_value(fault.clone()).unwrap()),
        None => serde_json::from_value(spelt).unwrap(),
    };
    if history.len() == 1 {
        return spelt;
    }
    let results = spelt.parts.iter().filter_map(|part| match part {
        Part::Call { id, .. } => Some(turn.result_of(id).map_or("no result", |(text, _)| text)),
        Part::Reasoning { seal, .. } => {
            let is_back = |thought: &Thought| thought.seal == *seal && thought.call.is_some();
            Some(if turn.reasoning().thoughts.iter().any(is_back) { "sealed" } else { "dropped" })
        }
        Part::Text(_) => None,
    });
    Reply::text(Vec::from_iter(results).join("|"))
}

/// `client` gives the command line for an API, to be run where xtask has installed the SDKs.
fn takes_it_for_each_api(client: fn(&Path, &str) -> Command) {
    let sdks = env::var_os("RUNCERT_SDKS").expect("`cargo xtask nightly --sdks` sets this");
    for api in [Api::ChatCompletions, Api::Responses, Api::Messages, Api::Gemini] {
        let (name, (coordinator, tape)) = (format!("{api:?}"), coordinator());
        let mut manifest = manifest("tools.run = { name = 'shell', arguments = {} }");
        manifest.api = Some(api);
        let mut model =
            Model::serve(&manifest, Box::new(Script), Scanner::new(&[]), &coordinator).unwrap();
        let mut client = client(sdks.as_ref(), &name);
        // No key, proxy or address of the caller's may reach an SDK.
        client.current_dir(&sdks).env_clear().env("PATH", env::var_os("PATH").unwrap());
        let mut client =
            client.env("MODEL_URL", &model.url).env("MODEL_API", &name).spawn().unwrap();
        let has_ended = || {
            while let Some(reply) = model.hold_next().map(reply_to) {
                model.send(Draft::Scripted(reply)).unwrap();
            }
            client.try_wait().unwrap().is_some()
        };
        if !coordinator.until(PATIENCE, has_ended).unwrap() {
            client.kill().unwrap();
        }
        assert!(client.wait().unwrap().success(), "{name}");

        // What an SDK sends is lawful, but for the requests that the tests want refused.
        let requests = tape.all::<ModelRequest>();
        let answered = requests.iter().filter(|request| request.kind == RequestKind::Main);
        let flaws: HashSet<_> = answered.map(|request| format!("{:?}", request.flaws)).collect();
        assert_eq!(flaws, HashSet::from(["Some([])".to_owned()]), "{name}");
    }
}

#[test]
#[ignore = "it needs the SDKs; `cargo xtask nightly --sdks` runs it"]
fn each_makers_sdk_takes_the_model_for_its_own() {
    takes_it_for_each_api(|sdks, api| {
        let mut python = Command::new(sdks.join("python/bin/python"));
        python.args(["-m", "unittest", &format!("test_makers.{api}")]);
        python
    });
}

#[test]
#[ignore = "it needs the SDKs; `cargo xtask nightly --sdks` runs it"]
fn the_ai_sdk_takes_the_model_for_each_makers() {
    takes_it_for_each_api(|_, _| {
        let mut node = Command::new("node");
        node.args(["--test-reporter=spec", "ai.test.mjs"]);
        node
    });
}
