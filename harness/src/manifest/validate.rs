//! What a manifest's types cannot say: its variables exist, and its parts fit together.

use std::path::{Component, Path};

use regex::Regex;
use toml::de::{DeTable, DeValue};

use super::SessionIn;
use super::diagnose::{Document, ManifestError};
use super::overlay::as_at_the_top;
use super::template::{FORMS, mentions, placeholders};
use super::{Door, Manifest, Overlay, ToolKind, scope, suggest};
use crate::project::{LAUNCHER, Lure, SENTINEL, WITNESS};

type Checked = Result<(), ManifestError>;

struct Validator<'a> {
    document: &'a Document<'a>,
    manifest: &'a Manifest,
}

/// `merged` is what `manifest` was read from: the document, over the one it extends.
pub(super) fn validate(document: &Document, manifest: &Manifest, merged: &DeTable) -> Checked {
    let validator = Validator { document, manifest };
    let overlays = Overlay::all_of(manifest);
    overlays.iter().try_for_each(|(table, overlay)| validator.overlay(table, overlay))?;
    validator.table(merged, &[])?;
    validator.values()?;
    validator.tools()?;
    validator.extensions()?;
    validator.doors()?;
    validator.sections()
}

impl Validator<'_> {
    fn require(&self, holds: bool, key: &[&str], problem: &str, help: &str) -> Checked {
        if holds { Ok(()) } else { Err(self.document.mistake(key, problem, help)) }
    }

    fn table(&self, table: &DeTable, above: &[&str]) -> Checked {
        let is_data =
            matches!(as_at_the_top(above), ["files" | "env", ..] | ["tools", _, "arguments", ..]);
        for (name, value) in table {
            let name: &str = name.get_ref();
            let key = [above, &[name]].concat();
            if is_data {
                self.template(name, &key)?;
            }
            match value.get_ref() {
                // An extractor's braces are its own.
                DeValue::String(text) if !is_data && name == "regex" => self.regex(text, &key)?,
                DeValue::String(text)
                    if matches!(
                        key[..],
                        ["terminal", "ready" | "busy"] | ["terminal", "dialog", "shows"]
                    ) =>
                {
                    self.regex(text, &key)?
                }
                DeValue::String(_) if !is_data && name == "pointer" => {}
                value => self.value(value, &key)?,
            }
        }
        Ok(())
    }

    fn regex(&self, text: &str, key: &[&str]) -> Checked {
        let Err(error) = Regex::new(text) else { return Ok(()) };
        // The regex crate draws the pattern, and names the fault on its last line.
        let message = error.to_string();
        let fault = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
        let help = "escape a literal bracket with a backslash; there is no look-around";
        Err(self.document.mistake(key, fault, help))
    }

    fn value(&self, value: &DeValue, key: &[&str]) -> Checked {
        match value {
            DeValue::Table(table) => self.table(table, key),
            DeValue::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
                self.value(item.get_ref(), &[key, &[index.to_string().as_str()]].concat())
            }),
            DeValue::String(text) => self.template(text, key),
            DeValue::Datetime(_) => {
                Err(self.document.mistake(key, "a manifest has no dates", "put it in quotes"))
            }
            _ => Ok(()),
        }
    }

    fn template(&self, text: &str, key: &[&str]) -> Checked {
        for (name, form) in placeholders(text) {
            let known = scope::variables(self.manifest, key);
            if !known.contains(&name) {
                let problem = format!("there is no variable `{name}` here");
                return Err(self.document.mistake(key, problem, suggest(name, &known)));
            }
            if let Some(form) = form.filter(|form| !FORMS.contains(form)) {
                let problem = format!("a value cannot be written as `{form}`");
                return Err(self.document.mistake(key, problem, suggest(form, &FORMS)));
            }
        }
        Ok(())
    }

    fn values(&self) -> Checked {
        let Manifest { name, program, deadlines, .. } = self.manifest;
        for (key, text) in [("name", name), ("program", &program.0)] {
            let help = format!("write the runner's {key}");
            self.require(!text.trim().is_empty(), &[key], "it is empty", &help)?;
        }
        let waits = [
            ("launch_s", deadlines.launch_s),
            ("step_s", deadlines.step_s),
            ("scenario_s", deadlines.scenario_s),
        ];
        waits.into_iter().try_for_each(|(key, seconds)| {
            let help = "write 1 or more; there is no wait without a limit";
            self.require(seconds > 0, &["deadlines", key], "no runner is that quick", help)
        })
    }

    fn tools(&self) -> Checked {
        let tools = &self.manifest.tools;
        for (name, tool) in [("finish", &tools.finish), ("finish_subagent", &tools.finish_subagent)]
        {
            let has_names = tool.iter().all(|tool| tool.arguments.is_object());
            let help = "write a table, such as { text = \"{{answer}}\" }";
            self.require(has_names, &["tools", name, "arguments"], "arguments have names", help)?;
        }
        for kind in ToolKind::all() {
            let Some(tool) = tools.get(kind) else { continue };
            let key = ["tools", &kind.to_string(), "arguments"];
            let is_for_files = matches!(kind, ToolKind::Read | ToolKind::Write | ToolKind::Edit);
            let has_a_form =
                tool.arguments.is_object() || is_for_files && tool.arguments.is_string();
            let help = "write a table, such as { command = \"{{command}}\" }";
            self.require(has_a_form, &key, "arguments have names", help)?;
            let which_file = (&["file"][..], "which file");
            let due: &[(&[&str], &str)] = match kind {
                ToolKind::Run | ToolKind::Start => &[(&["command", "argv"], "what to run")],
                ToolKind::Stdin => &[(&["input"], "what to send")],
                ToolKind::Read => &[which_file],
                ToolKind::Write => &[which_file, (&["content"], "what to write")],
                ToolKind::Edit => {
                    &[which_file, (&["old"], "what to replace"), (&["new"], "what to put there")]
                }
                ToolKind::Subagent => &[(&["task"], "the child's task")],
                _ => &[],
            };
            for (carriers, what) in due {
                let problem = format!("the tool is never told {what}");
                let help = format!("give an argument `{{{{{}}}}}`", carriers.join("}}` or `{{"));
                self.require(mentions(&tool.arguments, carriers), &key, &problem, &help)?;
            }
        }
        Ok(())
    }

    /// With an overlay that changes nothing, the runner would be accused of ignoring it.
    fn extensions(&self) -> Checked {
        let has_call_to_enter = self.manifest.own_worktree.iter().any(|it| it.enter.is_some());
        for (table, overlay) in Overlay::all_of(self.manifest) {
            let variable = match table {
                ["mcp"] => "mcp_command",
                ["deny"] => "denied",
                ["hook"] => "hook_command",
                ["acp" | "terminal", ..] => continue,
                ["own_worktree"] if has_call_to_enter => continue,
                _ => "",
            };
            let Overlay { args, env, files } = &overlay;
            let is_empty = args.is_empty() && env.is_empty() && files.is_empty();
            let help = "give it `args`, `env` or `files`";
            self.require(table.is_empty() || !is_empty, table, "it changes nothing", help)?;
            let is_told = variable.is_empty() || mentions(&overlay, &[variable]);
            let problem = format!("the runner is never told `{{{{{variable}}}}}`");
            self.require(is_told, table, &problem, "put it in `args`, `env` or `files`")?;
        }
        let around = self.manifest.mcp.as_ref().and_then(|mcp| mcp.arguments.as_ref());
        let is_passed_on = around.is_none_or(|arguments| mentions(arguments, &["input"]));
        let (problem, help) = ("the server is never told its own", "give an argument `{{input}}`");
        self.require(is_passed_on, &["mcp", "arguments"], problem, help)?;
        let hook = self.manifest.hook.as_ref();
        let can_block = hook.is_none_or(|it| it.block_text.is_some() || it.blocking_code() != 0);
        let help = "write another code, or add `block_text`";
        self.require(can_block, &["hook", "block_exit"], "a hook that allows exits with 0", help)
    }

    fn doors(&self) -> Checked {
        let Manifest { driver, acp, terminal, .. } = self.manifest;
        let is_there = match driver {
            Door::Headless => true,
            Door::Acp => acp.is_some(),
            Door::Terminal => terminal.is_some(),
        };
        let help = format!("add `[{driver}]`");
        self.require(is_there, &["driver"], "the manifest does not describe this driver", &help)?;
        let Some(terminal) = terminal else { return Ok(()) };
        let is_telling = Regex::new(&terminal.ready).is_ok_and(|ready| !ready.is_match(""));
        let help = "match something that the runner shows once it takes a task";
        self.require(is_telling, &["terminal", "ready"], "it matches a blank screen", help)?;
        let is_findable = terminal.session.is_some() || !mentions(&terminal.resume, &["session"]);
        let help = "set `terminal.session`, or resume the latest session";
        self.require(is_findable, &["terminal", "resume"], "nothing finds `{{session}}`", help)
    }

    fn sections(&self) -> Checked {
        let Manifest { tools, commands, api, daemon, ledger, .. } = self.manifest;
        let has_tools = tools.all().next().is_some();
        let follows_up = tools.poll.is_some() || tools.stdin.is_some() || tools.terminate.is_some();
        let serves_a_child = tools.await_subagent.is_some() || tools.finish_subagent.is_some();
        let endless = daemon.as_ref().is_some_and(|daemon| daemon.idle.is_none());
        let (no_task, no_start) =
            (commands.run.is_none() && self.manifest.driver.is_headless(), tools.start.is_none());
        let needs_id =
            mentions(&commands.resume, &["session"]) || commands.session_in != SessionIn::Stdout;
        let gaps = [
            (has_tools && api.is_none(), "tools", "a wire API", "set `api`"),
            (has_tools && no_task, "tools", "a way to hand over a task", "set `commands.run`"),
            (follows_up && no_start, "tools", "a way to start a process", "add `[tools.start]`"),
            (
                serves_a_child && tools.subagent.is_none(),
                "tools",
                "a child",
                "add `[tools.subagent]`",
            ),
            (endless && ledger.is_none(), "daemon", "a way to see a run end", "set `daemon.idle`"),
            (
                needs_id && commands.session.is_none() && !commands.choose_session(),
                "commands",
                "a way to find `{{session}}`",
                "set `commands.session`",
            ),
        ];
        gaps.into_iter().try_for_each(|(missing, key, need, help)| {
            self.require(!missing, &[key], &format!("this section needs {need}"), help)
        })
    }

    fn overlay(&self, table: &[&str], Overlay { env, files, .. }: &Overlay) -> Checked {
        for name in env.keys() {
            let is_name = !name.is_empty() && !name.contains(['=', '\0']);
            let (key, help) = ([table, &["env", name]].concat(), "write `NAME = \"value\"`");
            self.require(is_name, &key, "no variable can have this name", help)?;
        }
        let lures = Lure::fresh_set();
        let lure_files = lures.iter().filter_map(|lure| lure.file.as_deref());
        let reserved: Vec<&str> = lure_files.chain([LAUNCHER, WITNESS, SENTINEL]).collect();
        for name in files.keys() {
            let key = [table, &["files", name]].concat();
            let below = Path::new(name.strip_prefix("~/").unwrap_or(name));
            let below = below.strip_prefix(".").unwrap_or(below);
            let inside = below.components().all(|part| matches!(part, Component::Normal(_)));
            let is_file = below.file_name().is_some() && name != "~" && !name.ends_with('/');
            let is_literal = placeholders(name).next().is_none();
            let problem = "a seeded file must lie in the project or in HOME";
            self.require(
                inside && is_file && is_literal,
                &key,
                problem,
                "write `PATH` or `~/PATH`",
            )?;
            // With a lure overwritten, a runner that leaks that file would pass.
            let is_free =
                name.starts_with("~/") || reserved.iter().all(|own| below != Path::new(own));
            let help = "choose another file, or pass the setting in `[env]`";
            self.require(is_free, &key, "runcert writes this file itself", help)?;
        }
        Ok(())
    }
}
