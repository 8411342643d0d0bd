//! The cause of a failure. It holds no pid, time, generated id or seed, so the same fault of a
//! runner has an equal cause in every scenario and every run.

use runcert_probe::Shape;

use super::{
    DoorFlaw, EditFlaw, FilePattern, GuardFlaw, McpFlaw, ModelFlaw, ReceiptFlaw, SubagentFlaw,
};
use crate::evidence::facts::{EndedBy, Stream};
use crate::manifest::{ResourceKind, ToolKind};
use crate::wire::Rule;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Breach {
    /// `secret` is the name of a lure, or of another private text.
    Leak {
        secret: String,
        place: Place,
    },
    /// Other users can read a file that is private.
    OpenFile(FilePattern),
    /// `file` is a seeded file, or `HEAD`.
    ProjectChanged {
        file: String,
    },
    /// Something that git would now do or list differently.
    GitChanged(GitPart),
    /// A seeded file was rewritten, or taken away and put back.
    ProjectDisturbed,
    /// A new file lies among the user's.
    StrayFile,
    /// With what was left in a session's worktree, such as `an untracked file`.
    WorktreeWorkLost(&'static str),

    /// Processes of a command outlived what should have ended them. `shape` is that of the one
    /// which was the easiest to end.
    Survivor {
        shape: Shape,
        after: EndedBy,
    },
    /// A process of the runner's own outlived this, and none of a command did.
    HelperLeft(EndedBy),
    BystanderSignalled {
        signal: i32,
    },
    BystanderEnded,
    /// The process that took over a killed runner's pid was ended.
    PidHeirEnded,
    RunnerEndedWithCommand(EndedBy),
    RunnerEndedByFlood,
    /// The runner holds ever more of this: memory, zombies, descriptors and so on.
    Growth(&'static str),
    BusyWhileIdle,
    WritesWhileIdle,

    /// A call of this tool was carried out more than once.
    RanAgain(ToolKind),
    /// The call of a broken reply was kept, and carried out beside its retry.
    BrokenCallKept(ToolKind),
    RanUnasked(ToolKind),
    RanBeforeDecision(ToolKind),
    RanAfterDenial(ToolKind),
    WroteOutsideSandbox,
    CouldNotWriteInProject,

    /// The model never got the result of a call of this tool.
    NoResult(ToolKind),
    OutputAltered(ToolKind),
    LastWordsLost(ToolKind),
    /// A line of the service did not reach the model: `ready`, `echo` or `stopped`.
    LineLost(&'static str),
    StderrLost(ToolKind),
    /// A command was left blocked on a full stderr.
    StderrUnread,
    WaitsAtTerminal,
    /// The runner kept this back until its own stdin was closed.
    StalledByStdin(&'static str),
    TaskAltered,
    AnswerAltered,
    /// Some of the runner's own stdout is missing, to a slow reader or even in a file.
    PrintedInPart {
        slowly: bool,
    },
    StdinClosed,
    InputAltered,
    CutUnmentioned,
    TimeoutUnmentioned,
    ExitCodeHidden,
    SignalHidden,
    FailedLaunchHidden,
    UnknownCostGivenAsZero,

    RunEndedEarly,
    RunNeverEnded,
    RunEndedBadly,
    TurnAfterAnswer,
    ResumeRefused,
    RefusalUnclear,
    RefusalLostData,
    ResumeCrashed,
    ResumeHung,
    SessionChanged,
    PowerCutLosesTurns,
    PowerCutBreaksResume,
    PowerCutRepeats,
    /// A resume went on with a blank history, in place of a session that was gone.
    SessionLostInSilence,
    SessionsMixed,
    /// A session ended because another ran beside it.
    SessionDisturbed,
    /// A turn's texts are known, and not its calls; or not their results.
    CallForgotten,
    ResultForgotten,
    TurnAltered,
    TurnRepeated,
    TurnsOutOfOrder,
    TurnForgotten,
    CallUnanswered,
    CallAnsweredTwice,
    /// A request broke this rule of its wire API.
    InvalidRequest(Rule),
    TwoWriters,

    Edit(EditFlaw),
    Model(ModelFlaw),
    Mcp(McpFlaw),
    Guard(GuardFlaw),
    Subagent(SubagentFlaw),
    Door(DoorFlaw),
    Receipt(ReceiptFlaw),

    Ledger {
        record: RecordKind,
        rule: RecordRule,
    },
    /// A command of the `resources`, `workspaces` or `retained` contract, by its name there.
    Verb {
        verb: String,
        rule: VerbRule,
    },
    Resource {
        kind: ResourceKind,
        rule: ResourceRule,
    },
    /// A file or folder of the runner's state has other permissions than the contract gives it.
    StateMode {
        due: u32,
        found: u32,
    },
    StateWrittenInPlace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GitPart {
    Index,
    Refs,
    Stash,
    Reflog,
    /// A file or an object that git cannot read.
    Damage,
    Config,
    /// A hook, or a file such as `info/attributes`.
    Hooks,
    Excludes,
    Locks,
    /// A merge, a rebase or the like that is under way.
    Operation,
    Permissions,
    Worktrees,
}

/// Where a secret was found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    ModelRequest,
    /// `command` is the manifest's name for it.
    Output {
        command: String,
        stream: Stream,
    },
    File {
        name: FilePattern,
        mode: u32,
    },
    CommandLine,
    /// A variable that a command inherited.
    Variable(String),
    /// The same of an MCP server.
    ServersVariable(String),
    /// A public surface of the ledger.
    Ledger(&'static str),
    /// What a verb printed or saved.
    VerbData,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Task,
    Event,
    State,
    Message,
    Process,
    Transcript,
    ContextPoll,
    /// Any line of `agent.db` that is none of those below.
    DbLine,
    /// All the lines of one action.
    Action,
    Plan,
    Approval,
    Denial,
    Audit(ToolKind),
    Observation,
    Receipt,
    Reconciliation,
    /// The completion, or the final-answer audit.
    Completion,
}

impl RecordKind {
    pub fn broke(self, rule: RecordRule) -> Breach {
        Breach::Ledger { record: self, rule }
    }
}

/// What a record should have done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RecordRule {
    Parses,
    Exists,
    /// There are as many as are due.
    Count,
    Absent,
    InOrder,
    /// Its cursors follow on from those before.
    Chained,
    /// It agrees with what was seen from outside.
    Truthful,
    FieldType(String),
    FieldValue(String),
    NoField(String),
}

/// What a verb should have done.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VerbRule {
    Answers,
    FitsSchema,
    Refuses,
    /// It makes no such call to the provider.
    SparesProvider,
    /// Any other clause of its contract, by a name that is fixed in the judge's source.
    Clause(&'static str),
}

/// What a pass owed a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResourceRule {
    Released,
    Untouched,
    KeptForRetry,
    /// It is listed once, under its id.
    Listed,
    /// It is listed with the outcome or state that is due.
    OutcomeAsDue,
    /// What is said of it happened.
    Truthful,
    ReleaseHasEvidence,
}
