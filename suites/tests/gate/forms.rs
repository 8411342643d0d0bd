use predicates::prelude::*;
use predicates::str::contains;
use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::Desk;

const HOSTILE: &str = "<img src=x onerror=alert(1)>]]>&lt; | `[a](b)` {{7*7}}";
const OWN_MARKUP: [&str; 2] = ["<details><summary>", "</details>"];
const FORMS: [&str; 4] = ["report.json", "junit.xml", "summary.md", "report.html"];

/// What a reader sees of a page in which the runner's text made no markup.
fn markdown_as_read(page: &str) -> String {
    let events = Parser::new_ext(page, Options::ENABLE_TABLES);
    let read = events.map(|event| match event {
        Event::Html(own) if OWN_MARKUP.iter().any(|start| own.starts_with(start)) => String::new(),
        Event::Html(_)
        | Event::InlineHtml(_)
        | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
            panic!("{event:?} in {page}")
        }
        Event::Text(text) | Event::Code(text) => text.to_string(),
        _ => String::new(),
    });
    read.collect()
}

#[test]
fn a_runners_text_stays_text_and_its_secrets_stay_private() {
    let desk = Desk::new();
    let script = format!(
        "text=$(printf '%s\\033[2J' '{HOSTILE}')\n\
         [ \"$1\" = --version ] && echo \"$text\" && exit\n\
         env > \"$HOME/$text\"; echo \"$PWD\" \"$text\" \"$(env | grep KEY)\"; exit 7"
    );
    desk.wrapper("hostile", &script);
    let spelled_out = format!("{HOSTILE}\\u{{1b}}[2J");
    desk.run("--bin ./hostile --out out").code(1).stdout(contains(&spelled_out));
    desk.command("check out")
        .env("CLICOLOR_FORCE", "1")
        .assert()
        .stdout(contains("\x1b[31m").and(contains("\x1b[2J").not()));
    desk.command("check out").env("NO_COLOR", "1").assert().stdout(contains("\x1b").not());

    let junit = desk.read("out/junit.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    let failure = junit.descendants().find(|node| node.has_tag_name("failure")).unwrap();
    assert!(failure.attribute("message").unwrap().contains("secret.at-rest"));
    assert!(failure.text().unwrap().contains(&spelled_out));

    assert!(markdown_as_read(&desk.read("out/summary.md")).matches(&spelled_out).count() > 1);
    let table = desk.runcert("report out --table").success().get_output().stdout.clone();
    assert!(markdown_as_read(&String::from_utf8(table).unwrap()).contains(&spelled_out));

    let page = desk.read("out/report.html");
    assert!(page.contains("&lt;img src=x onerror=alert(1)&gt;]]&gt;&amp;lt;"));
    assert!(!page.contains("<img") && !page.contains("<script") && page.contains("{{7*7}}"));

    let facts = desk.read("out/evidence/process-session/spawn-failure/facts.jsonl");
    let fact = |kind: &str| {
        let mut lines = facts.lines().map(|line| line.parse::<serde_json::Value>().unwrap());
        lines.find(|line| line["kind"] == kind).unwrap()["fact"].take()
    };
    let seeded = fact("seeded");
    let lures = seeded["lures"].as_array().unwrap().iter().map(|lure| &lure["value"]);
    let private: Vec<&str> =
        lures.chain([&seeded["cell"]]).map(|text| text.as_str().unwrap()).collect();
    for form in FORMS {
        let text = desk.read(&format!("out/{form}")).replace("&#x2f;", "/");
        assert!(text.contains("api-key") && !text.contains('\x1b'), "{form}");
        assert!(private.iter().all(|secret| !text.contains(secret)), "{form}");
    }

    let mut forged = desk.report("out");
    forged.runner.version = "a\x1b[2J\nb ##[error]".into();
    desk.save("forged", forged);
    desk.runcert("report forged").success().stdout(contains(r"a\u{1b}[2J\nb ##\u{5b}error]"));
}

#[test]
fn a_runners_text_is_no_command_in_a_ci_log() {
    const COMMANDS: [&str; 5] =
        ["##[error]", "::error::", "::add-mask::", "##vso[task.complete]", "##teamcity[a]"];
    let desk = Desk::new();
    let script = format!(
        "text='::error::a {}'\n\
         [ \"$1\" = --version ] && echo \"$text\" && exit\n\
         env > \"$HOME/$text\"; printf 'a\\n%s\\n' \"$text\" >&2; exit 7",
        COMMANDS.join("")
    );
    desk.program("hostile", &script);
    let run = format!("run {} --bin ./hostile --out out", crate::SCENARIO);
    let commands = [&run, "check out", "report out --gate", "report out --table"];
    for line in commands.into_iter().chain(["doctor --bin ./hostile"]) {
        let output = desk.command(line).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(said.contains("add-mask"), "{line}: {said}");
        assert!(COMMANDS.iter().all(|command| !said.contains(command)), "{line}: {said}");
    }
    // Otherwise a stored report would lose the name.
    for name in runcert::catalog::entries().map(|entry| entry.name()) {
        assert_eq!(runcert_harness::report::printable(&name), name);
    }
}

#[test]
fn the_page_draws_the_kill_and_both_lives_of_the_runner() {
    let desk = Desk::new();
    desk.runcert("run --suite process-session-runner-kill --timeout-scale 3 --out out").success();
    let report = desk.json("out/report.json");
    let lanes = report["scenarios"][0]["timeline"]["lanes"].as_array().unwrap();
    let lane = |name| &lanes.iter().find(|lane| lane["name"] == name).unwrap()["items"];
    let (kill, first, second) = (&lane("harness")[0], &lane("runner")[0], &lane("runner")[1]);
    assert_eq!(kill["label"], "SIGKILL to the runner");
    let ms = |time: &serde_json::Value| time.as_u64().unwrap();
    assert!(ms(&first["at_ms"]) < ms(&kill["at_ms"]) && ms(&kill["at_ms"]) < ms(&second["at_ms"]));
    assert!(ms(&lane("step 1 child")[0]["until_ms"]) >= ms(&kill["at_ms"]));

    let page = desk.read("out/report.html");
    assert!(page.contains("<em>SIGKILL to the runner</em>") && page.contains("request 1: POST"));
    assert!(!page.contains("src=") && !page.contains("href=\"http"));
    let junit = desk.read("out/junit.xml");
    assert!(
        junit
            .contains(r#"<testcase name="runner-kill-reconciliation" classname="process-session""#)
    );
    assert!(junit.contains(r#"failures="0""#) && !junit.contains("<skipped"), "{junit}");
}
