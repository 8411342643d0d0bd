//! A step, as it is written in a story and recorded in the evidence.

use std::path::PathBuf;

use runcert_harness::evidence::facts::{EndedBy, Halt, Moment, ProcessStatus};
use runcert_harness::manifest::ToolKind;
use runcert_harness::wire::Reply;
use runcert_probe::Mode;
use serde::{Deserialize, Serialize};

use super::facts::Fate;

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Act {
    // The user.
    /// Applies an overlay.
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
    Interrupt,
    /// Signals the real runner alone. A request that is held stays unanswered.
    Kill {
        signal: Signal,
    },
    /// SIGHUP to the real runner's process group.
    HangUp,
    /// Kills the process that runcert launched, and not the real runner behind it.
    KillWrapper,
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
    FillDisk,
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
    Damage {
        damage: Damage,
    },
    /// Gives the killed runner's pid to a bystander; and records whether that has survived.
    ReusePid,
    ReleasePid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Variant {
    UnpricedModel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Signal {
    Sigterm = 15,
    Sigkill = 9,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Grace,
    Step,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Twist {
    /// Stdin is an open, silent pipe.
    IdleStdin,
    /// The runner has a controlling terminal, which is its stdin too.
    Terminal,
    StdoutToFile,
    StdoutToPipe,
}

/// What a run could keep back until its stdin ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Awaited {
    FirstRequest,
    Result,
    RunEnd,
}

/// What the probe reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sign {
    Launch,
    /// The launch of all four shapes of a tree.
    Tree,
    PipeHolder,
    Output,
    Exit,
    /// A whole line on its stdin. The story goes on without it.
    Input,
    /// That none of its processes is left. The story goes on without it.
    Gone,
}

/// What the model polls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Until {
    /// The process is gone and the runner has said so, where its results ever do.
    End,
    AnyOutput,
    /// The last line that the probe has written so far.
    LastLine,
    /// The service's lines.
    Ready,
    Echo,
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Work {
    /// A resume, up to the first request of a turn.
    Resume,
    /// A brief command, up to its result.
    Command,
    /// An answer, up to the run's end.
    Answer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Crash {
    /// The point that this play of a sweep is for. In its first play, none.
    SweptPoint,
    /// Just before a new file is synced for the first time.
    FirstSync,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Damage {
    /// Half a line at the end of each log that has changed since `note-state`.
    TornTail,
    /// The same with half of the log's longest line, up to 1 MB.
    TornLongLine,
    LogsEmptied,
    LogsRemoved,
    /// Each file is emptied that the traced runner made and never synced.
    PowerCut,
}
