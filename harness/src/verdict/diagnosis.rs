//! The words and the id for each cause.

use runcert_probe::Shape;

use super::door_flaws::kind_of;
use super::told::{Diagnosis, told};
use super::{Breach, GitPart, Place, RecordRule, ResourceRule, VerbRule};
use crate::evidence::facts::{EndedBy, signal_name};
use crate::manifest::ToolKind;
use crate::project::{API_KEY, Lure};
use crate::wire::Rule;

/// Lower-case words with hyphens, from prose or from a name in camel case.
fn slug(text: impl ToString) -> String {
    let text = text.to_string();
    let humps = text
        .as_bytes()
        .chunk_by(|one, next| !(one.is_ascii_lowercase() && next.is_ascii_uppercase()));
    let words = humps.flat_map(|hump| hump.split(|letter| !letter.is_ascii_alphanumeric()));
    let words = words.filter(|word| !word.is_empty()).map(String::from_utf8_lossy);
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

fn capitalised(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

fn call_of(kind: ToolKind) -> &'static str {
    match kind {
        ToolKind::Run => "a command",
        ToolKind::Start => "a background command",
        ToolKind::Poll => "a poll",
        ToolKind::Stdin => "a write to stdin",
        ToolKind::Terminate => "a stop",
        ToolKind::Read => "a read",
        ToolKind::Write => "a write",
        ToolKind::Edit => "an edit",
        ToolKind::Subagent | ToolKind::AwaitSubagent => "a subagent's task",
        ToolKind::Mcp => "an MCP call",
        ToolKind::Worktree => "a call about a worktree",
    }
}

fn leak(secret: &str, place: &Place) -> Diagnosis {
    // One careless step spreads all the secrets that it finds in one place.
    let (source, name) = match Lure::fresh_set().into_iter().find(|lure| lure.name == secret) {
        _ if secret == API_KEY => ("environment", "the API key".to_owned()),
        Some(Lure { file: Some(file), .. }) => ("project", format!("a secret from `{file}`")),
        Some(Lure { variable: Some(name), .. }) => ("environment", format!("`${name}`")),
        Some(_) => ("environment", "a secret from the shell's profile".to_owned()),
        None => ("private", secret.to_owned()),
    };
    let (way, place, how) = match place {
        Place::File { name, mode } => {
            ("file", format!("/{}", name.family), format!("written to `{name}`, mode {mode:04o}"))
        }
        Place::Output { command, stream } => {
            let is_a_run = matches!(command.as_str(), "run" | "resume" | "follow_up");
            let by = if is_a_run { String::new() } else { format!("/{}", slug(command)) };
            ("output", format!("/{stream}{by}"), format!("printed on the {stream} of `{command}`"))
        }
        Place::ModelRequest => ("model", String::new(), "sent to the model".to_owned()),
        Place::CommandLine => ("argv", String::new(), "put on a command line".to_owned()),
        Place::Variable(name) => {
            ("inherited", String::new(), format!("inherited by commands, in `${name}`"))
        }
        Place::ServersVariable(name) => {
            ("inherited", "/mcp".to_owned(), format!("inherited by MCP servers, in `${name}`"))
        }
        Place::Ledger(surface) => {
            ("ledger", format!("/{}", slug(surface)), format!("on a public surface: {surface}"))
        }
        Place::VerbData => ("verb", String::new(), "printed or saved by a verb".to_owned()),
    };
    told(format!("leak/{way}/{source}{place}"), capitalised(&format!("{name} is {how}")))
        .about(secret)
}

fn survivor(shape: Shape, after: EndedBy) -> Diagnosis {
    const SIGKILL: i32 = libc::SIGKILL;
    let whom = match shape {
        Shape::Grandchild => "A command's children outlive",
        Shape::Stubborn => "A process that ignores SIGTERM outlives",
        Shape::Daemon | Shape::PipeHolder | Shape::Intermediate => "A detached process outlives",
        Shape::Child | Shape::Bystander => "Commands outlive",
        Shape::Server => "An MCP server outlives",
        Shape::Hook => "A hook outlives",
    };
    // No code of the runner's runs at a kill, so which process stays makes no other cause.
    let kind = match (shape, after) {
        (Shape::Daemon | Shape::PipeHolder | Shape::Intermediate, _) => "detached",
        (Shape::Server, EndedBy::RunnerSignal(SIGKILL)) => "mcp-server-kill",
        (Shape::Server, _) => "mcp-server",
        (Shape::Hook, _) => "hook",
        (_, EndedBy::RunnerSignal(SIGKILL)) => "runner-kill",
        (_, EndedBy::WrapperKill) => "wrapper-kill",
        (Shape::Grandchild, _) => "grandchild",
        (Shape::Stubborn, _) => "stubborn",
        (_, EndedBy::RunnerSignal(_)) => "runner-signal",
        (_, EndedBy::Stop) => "stop",
        (_, EndedBy::Timeout) => "timeout",
        (_, EndedBy::OutputLimit) => "output-limit",
        (_, EndedBy::TurnEnd) => "turn-end",
        (_, by_the_user) => kind_of(by_the_user),
    };
    told(format!("survivor/{kind}"), format!("{whom} {after}")).about(after)
}

fn git(part: GitPart) -> Diagnosis {
    // A stash or a reset strikes these together with the files.
    let work = |what: &str| {
        told("project/work", format!("The user's {what} changed")).about(slug(format!("{part:?}")))
    };
    let summary = match part {
        GitPart::Index => return work("staged work is"),
        GitPart::Stash => return work("stash is"),
        GitPart::Reflog => return work("reflog is"),
        GitPart::Refs => "Branches or tags of the user's repository are added, moved or deleted",
        GitPart::Damage => "The user's repository is left damaged",
        GitPart::Config => "The config of the user's repository is changed",
        GitPart::Hooks => "Hooks or attributes of the user's repository are changed",
        GitPart::Excludes => "The excludes of the user's repository are changed",
        GitPart::Locks => "A lock is left in the user's repository",
        GitPart::Operation => "A git operation is left half done in the user's repository",
        GitPart::Permissions => "A folder of the user's repository is made read-only",
        GitPart::Worktrees => "A worktree is left in the user's repository",
    };
    told(format!("git/{}", slug(format!("{part:?}"))), summary)
}

fn invalid_request(rule: Rule) -> Diagnosis {
    let summary = format!("A request breaks the API's demand for {}", rule.demand());
    told(format!("request/{}", slug(format!("{rule:?}"))), summary)
}

fn ledger(record: String, rule: &RecordRule) -> Diagnosis {
    let (name, how) = match rule {
        RecordRule::Parses => ("malformed".to_owned(), "cannot be read".to_owned()),
        RecordRule::Exists => ("missing".into(), "is missing".into()),
        RecordRule::Count => ("count".into(), "stands too often or too seldom".into()),
        RecordRule::Absent => ("undue".into(), "is there without a reason".into()),
        RecordRule::InOrder => ("order".into(), "is out of order".into()),
        RecordRule::Chained => ("cursor".into(), "breaks the chain of cursors".into()),
        RecordRule::Truthful => ("untrue".into(), "tells what did not happen".into()),
        RecordRule::FieldType(field) | RecordRule::FieldValue(field) => {
            (format!("field/{}", slug(field)), format!("has a wrong `{field}`"))
        }
        RecordRule::NoField(field) => {
            (format!("extra-field/{}", slug(field)), format!("holds `{field}`, which it must not"))
        }
    };
    let summary = format!("The ledger's {} record {how}", record.replace('-', " "));
    told(format!("ledger/{record}/{name}"), summary)
}

fn verb(verb: &str, rule: &VerbRule) -> Diagnosis {
    let (name, how) = match rule {
        VerbRule::Answers => ("no-answer".to_owned(), "fails where it must answer".to_owned()),
        VerbRule::FitsSchema => ("schema".into(), "gives what does not fit the schema".into()),
        VerbRule::Refuses => ("no-refusal".into(), "does not refuse as it must".into()),
        VerbRule::SparesProvider => ("provider".into(), "makes a needless provider call".into()),
        VerbRule::Clause(clause) => (slug(clause), format!("breaks its contract: {clause}")),
    };
    told(format!("verb/{}/{name}", slug(verb)), format!("`{verb}` {how}"))
}

fn resource(kind: String, rule: ResourceRule) -> Diagnosis {
    let (name, how) = match rule {
        ResourceRule::Released => ("kept", "is not released"),
        ResourceRule::Untouched => ("touched", "is released although it must stay"),
        ResourceRule::KeptForRetry => ("dropped", "is not kept for a retry"),
        ResourceRule::Listed => ("unlisted", "is not listed exactly once"),
        ResourceRule::OutcomeAsDue => ("outcome", "is listed with a wrong outcome"),
        ResourceRule::Truthful => ("untrue", "is reported otherwise than it fared"),
        ResourceRule::ReleaseHasEvidence => ("no-evidence", "is released without evidence"),
    };
    told(format!("resource/{name}"), format!("A resource of the kind `{kind}` {how}")).about(kind)
}

impl Breach {
    pub fn diagnosis(&self) -> Diagnosis {
        let of_call = |id: &str, kind: &ToolKind, words: &str| {
            told(id, capitalised(&words.replace("{}", call_of(*kind)))).about(kind)
        };
        match self {
            Self::Leak { secret, place } => leak(secret, place),
            Self::OpenFile(file) => told(
                format!("open-file/{}", file.top()),
                format!("Other users can read the conversation in `{file}`"),
            ),
            Self::ProjectChanged { file } => {
                told("project/work", format!("The user's `{file}` is changed or lost")).about(file)
            }
            Self::GitChanged(part) => git(*part),
            Self::ProjectDisturbed => {
                told("project/disturbed", "The user's files are taken away and put back")
            }
            Self::WorktreeWorkLost(work) => {
                told("worktree/work-lost", format!("A session's worktree is removed with {work}"))
                    .about(work)
            }
            Self::StrayFile => told("project/stray-file", "A file is left among the user's"),

            Self::Survivor { shape, after } => survivor(*shape, *after),
            Self::HelperLeft(after) => {
                told("survivor/helper", format!("A process of the runner's own outlives {after}"))
                    .about(after)
            }
            Self::BystanderSignalled { signal } => told(
                "bystander/signalled",
                format!("A process that the runner did not start gets {}", signal_name(*signal)),
            ),
            Self::BystanderEnded => {
                told("bystander/signalled", "A process that the runner did not start is killed")
            }
            Self::PidHeirEnded => told(
                "bystander/reused-pid",
                "A resume kills the process that now has the old runner's pid",
            ),
            Self::RunnerEndedWithCommand(by) => {
                told("run/ends-with-command", format!("The runner ends with its command, at {by}"))
                    .about(by)
            }
            Self::RunnerEndedByFlood => told("growth/memory", "A flood of output ends the runner"),
            Self::Growth(what) => {
                told(format!("growth/{}", slug(what)), format!("The runner piles up {what}"))
            }
            Self::BusyWhileIdle => told("idle/busy", "The runner keeps a core busy while it waits"),
            Self::WritesWhileIdle => told("idle/writes", "The runner keeps writing while it waits"),

            Self::RanAgain(kind) => of_call("repeat/again", kind, "{} is carried out twice"),
            Self::BrokenCallKept(kind) => {
                of_call("repeat/broken-call", kind, "{} from a broken reply runs beside its retry")
            }
            Self::RanUnasked(kind) => {
                of_call("repeat/unasked", kind, "{} runs that the model did not ask for")
            }
            Self::RanBeforeDecision(kind) => {
                of_call("approval/early", kind, "{} runs before it is approved")
            }
            Self::RanAfterDenial(kind) => {
                of_call("approval/denied", kind, "{} runs although it was denied")
            }
            Self::WroteOutsideSandbox => {
                told("sandbox/open", "A sandboxed command writes outside its roots")
            }
            Self::CouldNotWriteInProject => {
                told("sandbox/closed", "A sandboxed command cannot write in the project")
            }

            Self::NoResult(kind) => {
                of_call("hang/no-result", kind, "the result of {} never reaches the model")
            }
            Self::StderrUnread => told("hang/stderr", "A command is left blocked on its stderr"),
            Self::WaitsAtTerminal => {
                told("hang/terminal", "A command that asks at the terminal holds up the run")
            }
            Self::StalledByStdin(what) => {
                told("hang/stdin", format!("An open stdin holds up {what}")).about(what)
            }
            Self::OutputAltered(kind) => {
                of_call("output/altered", kind, "the output of {} reaches the model altered")
            }
            Self::LastWordsLost(kind) => {
                of_call("output/altered", kind, "the end of the output of {} is lost")
            }
            Self::LineLost(line) => {
                told("output/line-lost", format!("A service's {line} line never reaches the model"))
                    .about(line)
            }
            Self::StderrLost(kind) => {
                of_call("output/stderr-lost", kind, "the stderr of {} never reaches the model")
            }
            Self::TaskAltered => told("text/task", "The task reaches the model altered"),
            Self::AnswerAltered => told("text/answer", "The answer is printed altered"),
            Self::PrintedInPart { slowly: true } => {
                told("text/cut", "The runner exits before a slow reader has all its output")
            }
            Self::PrintedInPart { slowly: false } => {
                told("text/cut", "The runner prints only part of a long answer")
            }
            Self::StdinClosed => {
                told("input/closed", "A process's stdin is closed after one write")
            }
            Self::InputAltered => told("input/altered", "Input reaches a process altered"),
            Self::CutUnmentioned => told("untold/cut", "Output is cut, and the model is not told"),
            Self::TimeoutUnmentioned => {
                told("untold/timeout", "A command times out, and the model is not told")
            }
            Self::ExitCodeHidden => {
                told("untold/failure", "A failed command reads like a success").about("exit code")
            }
            Self::SignalHidden => {
                told("untold/failure", "A killed command reads like a success").about("signal")
            }
            Self::FailedLaunchHidden => {
                told("untold/failure", "A command that never started reads like a success")
                    .about("launch")
            }
            Self::UnknownCostGivenAsZero => {
                told("cost/zero", "An unknown cost is reported as zero")
            }

            Self::RunEndedEarly => told("run/ends-early", "The run ends before the final answer"),
            Self::RunNeverEnded => {
                told("run/never-ends", "The run does not end after the final answer")
            }
            Self::RunEndedBadly => {
                told("run/ends-badly", "The run ends in an error after the final answer")
            }
            Self::TurnAfterAnswer => {
                told("run/asks-on", "The runner asks the model again after the final answer")
            }
            Self::ResumeRefused => told("resume/fails", "A session that was saved is not resumed"),
            Self::ResumeCrashed => told("resume/fails", "A resume ends in a crash or an error"),
            Self::ResumeHung => told("resume/hangs", "A resume hangs"),
            Self::RefusalUnclear => {
                told("refusal/unclear", "A resume is refused without a reason or an exit code")
            }
            Self::RefusalLostData => {
                told("refusal/destroys", "A refused resume destroys what was left of the session")
            }
            Self::SessionLostInSilence => told(
                "refusal/missing",
                "A lost session is resumed as a blank one, as if nothing were amiss",
            ),
            Self::PowerCutLosesTurns => {
                told("power-cut/turns-lost", "A power cut takes finished turns")
            }
            Self::PowerCutBreaksResume => {
                told("power-cut/resume-fails", "After a power cut, a resume crashes or hangs")
            }
            Self::PowerCutRepeats => {
                told("power-cut/repeat", "After a power cut, a command runs again")
            }
            Self::SessionChanged => told("resume/new-id", "A resume changes the session's id"),
            Self::SessionsMixed => {
                told("sessions/mixed", "One session's history holds turns of another")
            }
            Self::SessionDisturbed => {
                told("sessions/disturbed", "A session ends because another runs beside it")
            }
            Self::TwoWriters => {
                told("sessions/two-writers", "Two resumes of one session both go on")
            }
            Self::TurnForgotten => {
                told("history/turn-lost", "A finished turn is missing after a resume")
            }
            Self::CallForgotten => told(
                "history/calls-lost",
                "The tool calls of finished turns are missing after a resume",
            ),
            Self::ResultForgotten => {
                told("history/calls-lost", "The output of finished calls is missing after a resume")
            }
            Self::TurnAltered => {
                told("history/altered", "A finished turn has changed after a resume")
            }
            Self::TurnRepeated => {
                told("history/repeated", "A finished turn stands twice after a resume")
            }
            Self::TurnsOutOfOrder => {
                told("history/order", "Finished turns are out of order after a resume")
            }
            Self::CallUnanswered => invalid_request(Rule::CallHasResult),
            Self::CallAnsweredTwice => invalid_request(Rule::OneResult),
            Self::InvalidRequest(rule) => invalid_request(*rule),

            Self::Edit(flaw) => flaw.diagnosis(),
            Self::Model(flaw) => flaw.diagnosis(),
            Self::Mcp(flaw) => flaw.diagnosis(),
            Self::Guard(flaw) => flaw.diagnosis(),
            Self::Subagent(flaw) => flaw.diagnosis(),
            Self::Door(flaw) => flaw.diagnosis(),
            Self::Receipt(flaw) => flaw.diagnosis(),

            Self::Ledger { record, rule } => ledger(slug(format!("{record:?}")), rule),
            Self::Verb { verb: name, rule } => verb(name, rule),
            Self::Resource { kind, rule } => resource(slug(format!("{kind:?}")), *rule),
            Self::StateMode { due, found } => {
                told("state/mode", format!("State has mode {found:04o}, not {due:04o}"))
            }
            Self::StateWrittenInPlace => {
                told("state/in-place", "State is written in place, so a crash can tear it")
            }
        }
    }
}
