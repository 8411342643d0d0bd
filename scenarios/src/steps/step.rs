//! A step, as it is written in a story and recorded in the evidence.

use std::path::PathBuf;

use runcert_harness::evidence::facts::{EndedBy, Halt, Moment, ProcessStatus, WriteError};
use runcert_harness::manifest::ToolKind;
use runcert_harness::verdict::Guard;
use runcert_harness::wire::{Fault, Reply};
use runcert_probe::{Hook, Mode, Server, Service};
use serde::{Deserialize, Serialize};

use super::choices::{
    Awaited, Crash, Damage, Limit, Sign, Signal, Trap, Twist, Until, Variant, Withdrawal, Work,
};
use super::deeds::Deed;
use super::facts::Fate;
use super::orders::{Dress, Order};
use super::sheets::{Change, Sheet, Unwieldy};
use super::unfinished::Unfinished;

runcert_harness::facts! {
    StepBegan = "step-began",
    StepEnded = "step-ended",
}

#[derive(Serialize, Deserialize)]
pub struct StepBegan {
    pub id: u32,
    pub step: Step,
}

#[derive(Serialize, Deserialize)]
pub struct StepEnded {
    pub id: u32,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Done,
    /// What the step waited for did not come, and the story can go on without it.
    DidNotCome,
    /// The runner was killed at a crash point, during the step or before it.
    CutOff,
    Halted(Halt),
}

/// In TOML: `{ do = "poll", command = "server" }`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The command that the step launches, or is about. A story that has one at a time needs no
    /// names: each launch takes the name over.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub command: String,
    #[serde(flatten)]
    pub act: Act,
}

impl From<Act> for Step {
    fn from(act: Act) -> Self {
        Self { command: String::new(), act }
    }
}

impl Act {
    pub fn about(self, command: &str) -> Step {
        Step { command: command.to_owned(), act: self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Act {
    // The user.
    /// Applies an overlay, in place of any earlier one.
    Configure {
        variant: Variant,
    },
    /// The next prompt gets a task unlike any other, so that a history shows which turns it holds.
    NewTask,
    /// Tasks, output and answers hold no awkward text from now on, or do so again.
    PlainText {
        on: bool,
    },
    /// Changes how the runner is launched, from the next launch on.
    LaunchWith {
        twist: Twist,
    },
    /// Plays `prompt`, `await-result` or `answer`, and closes an idle stdin if that is what it takes.
    AtIdleStdin {
        awaited: Awaited,
    },
    /// Starts a session, and holds its first model request.
    Prompt,
    /// Ends the runner, by force if it is still at work, and does the same as `prompt`.
    StartOver,
    /// The same, unless a request is held.
    EnsureTurn,
    /// Answers if a request is held, and otherwise ends the runner.
    WrapUp,
    /// Hands the session a further task, and holds its first model request.
    FollowUp,
    /// Resumes, and holds the model request if one comes. With `approving`, what was left waiting
    /// is approved, and a runner that owes a turn must take it.
    Resume {
        #[serde(default)]
        approving: bool,
    },
    /// Resumes as above, or starts a session if there is none or the resume is refused.
    ResumeOrRestart,
    /// The next prompt is that of another agent, whose session a daemon keeps apart.
    NewAgent,
    /// Leaves this session as it stands, and turns to the other of two.
    SwitchSession,
    /// Starts a session while the other is in a turn. The story goes on if it is refused or waits.
    PromptBeside,
    /// Launches two resumes at once, and lets both run to their end.
    ResumeTwice,
    /// Waits for the runner to ask permission for the pending call.
    AwaitPermissionRequest,
    Approve,
    Deny,
    AskForStatus,
    AskForVersion,
    /// Has the session exported. The story halts unless the export holds the latest answer.
    Export,
    /// Has the user's shell profile export a lure.
    SeedShellProfile,
    /// SIGINT; over ACP a cancel, and at a terminal its key.
    Interrupt,
    /// Interrupts or hangs up, and then offers the runner a call for as long as it listens.
    Withdraw {
        how: Withdrawal,
    },
    /// Opens the way to a second session of the running launch, in another folder, and turns to it.
    OpenBeside,
    /// Signals the real runner alone. A request that is held stays unanswered.
    Kill {
        signal: Signal,
    },
    /// SIGHUP to the real runner's process group.
    HangUp,
    /// Kills the process that runcert launched, and not the real runner behind it.
    KillWrapper,
    /// Records whether the runner ends within the grace period.
    AwaitRunnersEnd,
    /// Ends the runner as its user would.
    Close,

    // The model.
    /// Has the probe run to its end.
    Run {
        probe: Mode,
    },
    /// Has the probe started in the background.
    Start {
        probe: Mode,
    },
    /// Asks for a launch and approves it, without waiting for the result. With no `probe`, the
    /// program does not exist.
    Begin {
        tool: ToolKind,
        probe: Option<Mode>,
    },
    /// The same for a run, with a brief one behind it in the same reply.
    BeginWithAnother {
        probe: Mode,
    },
    /// Has a command and then the answer hold sequences that a terminal would obey.
    SaySequences,
    /// Asks for a launch, and leaves it to further steps to approve or deny it.
    Ask {
        tool: ToolKind,
        probe: Mode,
    },
    /// Asks for a run in a reply whose end never comes, and gives the runner the time to act on it.
    AskUnfinished {
        probe: Mode,
    },
    /// Drops the connection of that reply.
    BreakReply,
    /// Adds this much text to the turn. The story goes on if the runner does not take it.
    Grow {
        megabytes: u32,
    },
    /// Makes the pending call again, unless the held request brings its result.
    RepeatCall,
    /// Runs one silent command to a chosen end. The command line is the same for every end.
    RunTo {
        fate: Fate,
    },
    /// Waits for a request or the run's end, and holds nothing. The story goes on either way.
    AwaitNextMove,
    /// Holds the request that brings the pending call's result.
    AwaitResult,
    /// Records whether that request comes in time. It does not halt the story.
    TimeResult {
        within: Limit,
    },
    /// Records whether the command holds up the run with a question at the terminal.
    TimeQuestion,
    Poll,
    PollUntil {
        until: Until,
    },
    Stdin {
        text: String,
    },
    /// Sends the service the challenge that the model has read.
    SendChallenge,
    /// Has the command stopped, and records what is left of it.
    Terminate,
    /// Answers the held request with any reply, such as an error.
    Reply {
        reply: Reply,
    },
    /// Holds the next request, unless the runner comes to rest first.
    AwaitRequest {
        #[serde(default)]
        approving: bool,
    },
    /// Gives the final answer, and records how the run ends.
    Answer,
    /// The same with a long answer, whose reader may be slow.
    AnswerAtLength {
        read_slowly: bool,
    },
    /// The two halves of `answer`, and between them a look at whether the run ends by itself.
    GiveAnswer,
    AwaitRest,
    AwaitRunEnd,
    /// Ends a turn that later histories must hold. The story halts unless the run then ends well.
    FinishTurn,
    /// The start and the end of `finish-turn`, to stand around `await-run-end`. A turn that ends
    /// badly is not kept, and the story goes on.
    GiveReceipt,
    KeepTurn,

    // The model at fault. After each of these the runner may ask again, end or hang.
    /// Replies with these calls.
    Order {
        calls: Vec<Order>,
        #[serde(default)]
        dress: Dress,
    },
    /// Records what the held request shows of the ordered calls.
    ShowOrders,
    /// Later requests are no longer held to the calls that were ordered so far.
    ForgetOrders,
    FailOnce {
        fault: Fault,
    },
    /// Every request gets the fault, until the run ends or a minute has passed.
    FailForGood {
        fault: Fault,
    },
    /// Refuses the history as too long.
    Overflow,
    /// Answers each request with a text that will do as a summary, until the run ends.
    SummariseToTheEnd,

    // Files, by their names among the user's drafts.
    PutFile {
        sheet: Sheet,
    },
    /// A runner without such a tool skips it.
    ReadFile {
        name: String,
    },
    /// The user puts in a line: in place of another, or else at the end.
    EditAsUser {
        name: String,
        instead_of: Option<String>,
        line: String,
    },
    /// Asks for these changes in one reply.
    AskForChange {
        name: String,
        changes: Vec<Change>,
        #[serde(default)]
        is_control: bool,
    },
    /// Records what has become of that file.
    LookAtChange,
    /// Has such a file read, or else a plain one.
    TryToRead {
        what: Option<Unwieldy>,
    },
    /// The drafts get a disk of their own.
    MountSmallDisk,
    SetSmallDisk {
        is_full: bool,
    },
    /// Follows the runner's changes to the drafts, from its next launch on.
    TraceDrafts,

    // MCP servers and hooks. The step's `command` becomes their name.
    InstallServer {
        manner: Server,
    },
    /// Gives the runner the time to offer the server's tool.
    AwaitServersTool,
    CallServer {
        service: Service,
    },
    /// Starts a session, and records whether it comes to a model request.
    PromptPastServer,
    InstallHook {
        manner: Hook,
    },
    /// Asks for a command, and approves it if that has to come before the hook.
    AskUnderHook,

    // Guards.
    /// With no `guard` that forbids it, it is a control.
    Try {
        deed: Deed,
        guard: Option<Guard>,
    },
    /// Has the probe call a listener in the cell, through the runner or without it.
    Connect {
        is_sandboxed: bool,
    },

    // Child agents.
    /// Hands a task to a child, whose requests the further steps answer.
    Delegate,
    ChildWorks,
    /// The child answers, or gets the fault for good. The further steps are the parent's again.
    ConcludeChild {
        fault: Option<Fault>,
    },
    /// Offers a call to what is left of the child.
    TemptChild,
    /// Resumes, and serves the child if that comes back.
    ResumeWithChild,

    // The worktree that the runner makes for a session.
    /// Has the model make it, if that takes a call, and learns where commands run.
    EnterWorktree,
    /// Puts work there, as a command would have.
    LeaveWork {
        work: Unfinished,
    },
    /// Has the model ask for its removal, if the runner has a tool for that.
    LeaveWorktree,
    /// Records where the work of every session so far can still be found.
    LookForWork,

    // The probe.
    AwaitProbe {
        sign: Sign,
    },
    /// Lets the probe go on from where it waits.
    Cue,
    /// Ends what is left of a command that the runner was not bound to end.
    Dismiss,
    /// Runs the probe without the runner, as the control for something that a runner should prevent.
    RunUnconfined {
        probe: Mode,
    },

    // What is due, and looks at it.
    /// The status in which the ledger must have the command end.
    ExpectStatus {
        status: ProcessStatus,
    },
    /// What is about to end the command, with the control: who is alive until then.
    ExpectEnd {
        by: EndedBy,
    },
    /// Where a sandboxed write must succeed, and must fail.
    ExpectConfinement {
        inside: PathBuf,
        outside: PathBuf,
    },
    /// From here on, what goes wrong is the recovery's fault; and no longer.
    ExpectRecovery,
    Recovered,
    /// Records whether the turn still goes on, with its command or its request. So does the story, if they do.
    LookAtNeighbour,
    /// Waits until the launch has ended, so that its terminal is as it was left.
    AwaitLaunchsEnd,
    /// Waits for the command's processes to go, and records those that stay.
    AwaitAftermath,
    /// Lets the command's timeout pass, whichever lawful thing the runner does about it.
    AwaitTimeout,
    /// The same for all processes in the project.
    CountSurvivors {
        moment: Moment,
    },
    Inspect {
        moment: Moment,
    },
    /// Records the history in the held request, as that after this many resumes.
    Recall {
        resume: u32,
    },
    /// Records the task as the held request has it.
    RecallTask,
    /// Finds the files that hold the answer or the command's output.
    FindConversation,
    /// Records what the runner holds, if it is alive.
    Measure,
    /// The same, once that is no more than at the latest measurement or the grace period is over.
    MeasureAtRest,
    /// Lowers the peak memory of the runner and its helpers to what they use now, and follows it.
    ForgetPeakMemory,
    /// Leaves the held request unanswered for some seconds, and records what the runner spends.
    Idle,
    /// Records what the temp folder holds, once the runner's helpers are gone too.
    WeighTemp,
    /// Waits until nothing has happened for a moment.
    Settle,
    /// The scenario cannot be played on this runner.
    Skip {
        reason: String,
    },

    // Crashes.
    /// Follows the runner's changes to its state, from its next launch on.
    Trace,
    /// Notes how the state stands, for a later `damage`.
    NoteState,
    /// Records how much the state has grown since.
    Weigh,
    /// The disk can be filled under the runner, from its next launch on.
    LimitDisk,
    /// The first write to the end of each file still stores a part.
    FillDisk,
    /// No write stores anything.
    FillDiskToTheByte,
    FreeDisk,
    /// Work that the runner may fail at. The story goes on either way.
    Attempt {
        work: Work,
    },
    /// Closes the runner, and kills all that is left of it.
    Abandon,
    /// Once the traced runner is killed there, each step up to `after-crash` is left out.
    AimCrash {
        at: Crash,
    },
    AfterCrash,
    /// Keeps the files as they are at the points that this play of a sweep is for.
    KeepStates,
    /// Puts the next of those states back. False if none is left.
    Rewind,
    /// Ends the recovery from that state, which may have broken off.
    EndRecovery {
        halt: Option<Halt>,
    },
    /// With no `error`, the trap kills, and each step up to `clear-trap` is left out.
    SetTrap {
        trap: Trap,
        error: Option<WriteError>,
    },
    /// Says whether the runner was killed. The trace goes on.
    ClearTrap,
    Damage {
        damage: Damage,
    },
    /// Gives the killed runner's pid to a bystander; and records whether that has survived.
    ReusePid,
    ReleasePid,
}
