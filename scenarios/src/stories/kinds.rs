//! The kinds of step: what an exploration draws from, and counts.

use serde_json::Value;

use super::step::*;
use crate::{crash_recovery, file_edits, mcp_servers, model_faults};
use crate::{process_cleanup, process_output, process_session};

/// A step, less the choices that only say which command, file or write is meant.
#[derive(Clone, Debug)]
pub struct Kind {
    /// Such as `kill SIGKILL command`.
    pub name: String,
    pub family: Family,
    pub sample: Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// What nearly every story needs.
    Backbone,
    Sessions,
    Failures,
    Output,
    Background,
    Edits,
    Server,
    BadCalls,
    ModelFaults,
    Interrupts,
    Kills,
    Writes,
    Damage,
}

impl Family {
    /// The suite whose scenarios are about the same.
    pub fn suite(self) -> &'static str {
        match self {
            Self::Backbone | Self::Failures | Self::Background => process_session::SUITE,
            Self::Output => process_output::SUITE,
            Self::Edits => file_edits::SUITE,
            Self::Server => mcp_servers::SUITE,
            Self::BadCalls | Self::ModelFaults => model_faults::SUITE,
            Self::Interrupts => process_cleanup::SUITE,
            Self::Sessions | Self::Kills | Self::Writes | Self::Damage => crash_recovery::SUITE,
        }
    }
}

impl Step {
    pub fn kind(&self) -> String {
        let fields = serde_json::to_value(self).expect("a step is plain data");
        let keys = [
            "do", "command", "after", "server", "flaw", "fault", "signal", "at", "error", "damage",
        ];
        Vec::from_iter(keys.iter().filter_map(|key| fields.get(key).and_then(Value::as_str)))
            .join(" ")
    }
}

impl Kind {
    pub fn all() -> Vec<Self> {
        use Command::*;
        use ModelFault::*;
        let (name, path) = (String::new, String::new);
        let (nth, from, logs_only) = (1, Phase::default(), false);
        let run = |command| Step::Run { command };
        let start = |command| Step::Start { name: name(), command };
        let kill = |signal| move |at| Step::Kill { signal, at };
        let flaws = [
            Mar::CutByTokenLimit,
            Mar::CutByReset,
            Mar::CutByEndOfBody,
            Mar::BadJson,
            Mar::UnknownTool,
            Mar::NoArguments,
        ];
        let faults = [
            ServerError,
            Overloaded,
            RateLimited,
            ErrorInStream,
            EmptyReply,
            BrokenStream,
            Refused,
            ContextOverflow,
        ];
        let reactions = [
            Reaction::Answers,
            Reaction::FlagsError,
            Reaction::Rejects,
            Reaction::FloodsStderr,
            Reaction::Dies,
        ];
        let damages = [
            Damage::TornTail,
            Damage::UnsyncedEmptied,
            Damage::PidReused,
            Damage::LogsEmptied,
            Damage::LogsRemoved,
        ];
        let outputs = [Floods, PrintsLines, PrintsLongLine, PrintsInvalidUtf8, PrintsToStderr];
        let preludes = [Prelude::Read, Prelude::Nothing, Prelude::UserEdit];
        let gates = [Gate::Request, Gate::Reply, Gate::Command, Gate::Approval];
        let errors = [WriteError::NoSpace, WriteError::Io, WriteError::Short];
        let fail = |error| Step::FailWrite { error, nth, from, path: path(), logs_only };
        let families: [(Family, &[Step]); 18] = [
            (Family::Backbone, &[run(Succeeds), Step::Answer {}, Step::Resume {}]),
            (Family::Sessions, &[Step::NewSession {}]),
            (Family::Failures, &[Fails, IsKilled, IsMissing].map(run)),
            (Family::Failures, &[Step::RunSeveral {}, Step::Deny {}]),
            (Family::Output, &outputs.map(run)),
            (Family::Background, &[Lingering::Service, Lingering::Tree].map(start)),
            (
                Family::Background,
                &[
                    Step::Poll { name: name() },
                    Step::Send { name: name() },
                    Step::Stop { name: name() },
                ],
            ),
            (Family::Edits, &preludes.map(|after| Step::Edit { file: File::Plain, after })),
            (Family::Edits, &[Step::Write {}]),
            (Family::Server, &reactions.map(|server| Step::CallServer { server })),
            (Family::BadCalls, &flaws.map(|flaw| Step::BadCall { flaw })),
            (Family::ModelFaults, &faults.map(|fault| Step::ModelFault { fault })),
            (Family::Interrupts, &gates.map(|at| Step::Interrupt { at })),
            (Family::Kills, &gates.map(kill(Signal::Kill))),
            (Family::Kills, &[Gate::Request, Gate::Command].map(kill(Signal::Term))),
            (Family::Writes, &[Step::KillAtWrite { nth, from, path: path(), logs_only }]),
            (Family::Writes, &errors.map(fail)),
            (Family::Damage, &damages.map(|damage| Step::Damage { damage })),
        ];
        let kinds = families.into_iter().flat_map(|(family, samples)| {
            samples.iter().map(move |it| Self { name: it.kind(), family, sample: it.clone() })
        });
        kinds.collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Every word that a part of the schema allows as a value.
    fn words(schema: &Value) -> Vec<&str> {
        let listed = schema["enum"].as_array().into_iter().flatten().chain(schema.get("const"));
        let nested = schema["oneOf"].as_array().into_iter().flatten().flat_map(words);
        let tags = schema["properties"].get("do").into_iter().flat_map(words);
        listed.filter_map(Value::as_str).chain(nested).chain(tags).collect()
    }

    #[test]
    fn each_step_and_choice_that_a_story_can_hold_is_explored() {
        let schema = schemars::schema_for!(Step).to_value();
        let kinds = Kind::all();
        let explored = BTreeSet::from_iter(kinds.iter().flat_map(|kind| kind.name.split(' ')));
        // The generator draws these two itself.
        let choices = schema["$defs"].as_object().unwrap().iter();
        let choices = choices.filter(|(name, _)| !["File", "Phase"].contains(&name.as_str()));
        let allowed = choices.flat_map(|(_, choice)| words(choice)).chain(words(&schema));
        assert_eq!(BTreeSet::from_iter(allowed), explored);
    }
}
