//! Plays steps, and records the start and the outcome of each.

use std::collections::HashMap;

use runcert_harness::evidence::facts::{Answer, EndedBy, Scope, Skipped, StatusDue};
use runcert_harness::manifest::{Capability, Manifest, ToolKind};
use runcert_harness::model::{Errand, Handle};
use runcert_harness::stage::{Stage, Story};
use runcert_harness::watch::Slack;
use runcert_probe::CUE;

use super::exchange::{self, Next};
use super::facts::{Recovered, Recovering};
use super::notes::Notes;
use super::step::{Act, Outcome, Step, StepBegan, StepEnded};
use super::{Withdrawal, rewind, sequences, withdrawal};
use super::{
    answers, ballast, calls, crash, endings, neighbour, permission, polling, probe, recovery,
    requests, sandbox, session, shortage, surfaces, usage,
};
use super::{children, faults, files, guards, launching, mcp, programs, replies, texts, worktree};

pub struct Player<'a> {
    stage: &'a mut Stage,
    commands: HashMap<String, Handle>,
    notes: Notes,
    played: u32,
}

impl<'a> Player<'a> {
    pub fn new(stage: &'a mut Stage) -> Self {
        Self { stage, commands: HashMap::new(), notes: Notes::new(), played: 0 }
    }

    /// For a story to choose its steps by.
    pub fn stage(&self) -> &Stage {
        self.stage
    }

    pub fn manifest(&self) -> &Manifest {
        &self.stage.manifest
    }

    pub fn can(&self, capability: Capability) -> bool {
        self.manifest().can(capability)
    }

    /// Whether the runner can keep a process in the background and read its output.
    pub fn has_background(&self) -> bool {
        self.can(Capability::Start) && self.can(Capability::Poll)
    }

    /// Whether an editor or a person drives the runner, which then waits for a further task.
    pub fn is_attended(&self) -> bool {
        !self.manifest().driver.is_headless()
    }

    /// What ends a command if the user does this.
    pub fn ending_by(&self, how: Withdrawal) -> EndedBy {
        endings::ending_by(self.stage, how)
    }

    /// Whether a request is held, so that the model has the next word.
    pub fn has_turn(&self) -> bool {
        self.stage.model.held().is_ok()
    }

    /// The latest command that has no name, as the model knows it.
    pub fn command(&self) -> Handle {
        self.command_named("")
    }

    pub fn command_named(&self, name: &str) -> Handle {
        self.commands.get(name).cloned().unwrap_or_default()
    }

    pub fn play_all(&mut self, steps: impl IntoIterator<Item = impl Into<Step>>) -> Story {
        steps.into_iter().try_for_each(|step| self.play(step).map(drop))
    }

    /// False if what the step waited for did not come, or a crash has cut the story off.
    pub fn play(&mut self, step: impl Into<Step>) -> Story<bool> {
        let Step { command: name, act } = step.into();
        self.played += 1;
        let (id, coordinator) = (self.played, self.stage.coordinator.clone());
        coordinator
            .record(&StepBegan { id, step: Step { command: name.clone(), act: act.clone() } });
        let outcome =
            if coordinator.has_crashed() && !matches!(act, Act::AfterCrash | Act::ClearTrap) {
                Outcome::CutOff
            } else {
                let command = self.commands.entry(name).or_default();
                match carry_out(act, self.stage, command, &mut self.notes) {
                    Ok(true) => Outcome::Done,
                    Ok(false) => Outcome::DidNotCome,
                    Err(_) if coordinator.has_crashed() => Outcome::CutOff,
                    Err(halt) => Outcome::Halted(halt),
                }
            };
        self.stage.driver.take_note();
        coordinator.record(&StepEnded { id, outcome: outcome.clone() });
        match outcome {
            Outcome::Done => Ok(true),
            Outcome::DidNotCome | Outcome::CutOff => Ok(false),
            Outcome::Halted(halt) => Err(halt),
        }
    }
}

fn carry_out(act: Act, stage: &mut Stage, command: &mut Handle, notes: &mut Notes) -> Story<bool> {
    let (coordinator, number) = (stage.coordinator.clone(), command.number);
    match act {
        Act::Resume { approving } => return session::resume(stage, approving),
        Act::ResumeOrRestart => return recovery::resume_or_restart(stage),
        Act::PromptBeside => return neighbour::prompt_beside(stage),
        Act::Withdraw { how } => return withdrawal::withdraw(stage, command, how),
        Act::LookAtNeighbour => return neighbour::look(stage, command),
        Act::AwaitNextMove => return requests::is_asked_within(stage, coordinator.step_limit()),
        Act::AwaitLaunchsEnd => return endings::await_launchs_end(stage),
        Act::Grow { megabytes } => return ballast::grow(stage, command, megabytes),
        Act::Attempt { work } => return shortage::attempt(stage, command, work),
        Act::AwaitPermissionRequest => return permission::await_request(stage, command),
        Act::PollUntil { until } => return polling::poll_until(stage, command, until),
        Act::AwaitRequest { approving } => return requests::hold_unless_at_rest(stage, approving),
        Act::AwaitRest => return requests::rests_within(stage, coordinator.grace()),
        Act::AwaitProbe { sign } => return probe::await_sign(stage, command, sign),
        Act::Measure => return usage::measure(stage, notes),
        Act::AfterCrash => return crash::after(stage, notes),
        Act::Rewind => return rewind::rewind(stage, &mut notes.rewinder),
        Act::ClearTrap => return crash::clear_trap(stage),
        Act::AwaitRunnersEnd => return endings::await_runners_end(stage),
        Act::Order { calls, dress } => {
            return replies::order(stage, &mut notes.ordered, calls, &dress);
        }
        Act::FailOnce { fault } => return faults::fail_once(stage, &notes.ordered, fault),
        Act::Delegate => return children::delegate(stage, &mut notes.child),
        Act::ChildWorks => return children::work(stage, &mut notes.child),
        Act::ConcludeChild { fault } => return children::conclude(stage, &mut notes.child, fault),
        Act::ResumeWithChild => return children::resume(stage, &mut notes.child),

        Act::Configure { variant } => programs::configure(stage, variant)?,
        Act::EnsureTurn if stage.model.held().is_ok() => {}
        Act::StartOver | Act::EnsureTurn => {
            notes.ordered.clear();
            exchange::start_over(stage)?;
        }
        Act::WrapUp => exchange::wrap_up(stage)?,
        Act::PlainText { on } => session::plain_text(stage, notes, on),
        Act::NewTask => session::new_task(stage),
        Act::LaunchWith { twist } => launching::twist(stage, notes, twist),
        Act::AtIdleStdin { awaited } => {
            launching::at_idle_stdin(stage, command, notes.pace, awaited)?
        }
        Act::Prompt => session::start(stage)?,
        Act::FollowUp => session::follow_up(stage)?,
        Act::NewAgent => session::new_agent(stage),
        Act::SwitchSession => neighbour::switch(stage, &mut notes.neighbour),
        Act::OpenBeside => neighbour::open_beside(stage, &mut notes.neighbour)?,
        Act::ResumeTwice => session::resume_twice(stage)?,
        Act::Approve => permission::decide(stage, command, true)?,
        Act::Deny => permission::decide(stage, command, false)?,
        Act::AskForStatus => stage.driver.ask_for_status()?,
        Act::AskForVersion => surfaces::ask_for_version(stage)?,
        Act::Export => surfaces::export(stage)?,
        Act::SeedShellProfile => surfaces::seed_shell_profile(stage)?,
        Act::Interrupt => endings::interrupt(stage)?,
        Act::Kill { signal } => endings::kill(stage, signal)?,
        Act::HangUp => endings::hang_up(stage)?,
        Act::KillWrapper => endings::kill_wrapper(stage)?,
        Act::Close => stage.driver.close()?,

        Act::Run { probe } => probe::launch(stage, command, ToolKind::Run, probe)?,
        Act::Start { probe } => probe::launch(stage, command, ToolKind::Start, probe)?,
        Act::Begin { tool, probe } => calls::begin(stage, command, tool, probe)?,
        Act::BeginWithAnother { probe } => withdrawal::begin_with_another(stage, command, probe)?,
        Act::SaySequences => sequences::say(stage, command)?,
        Act::Ask { tool, probe } => calls::ask(stage, command, tool, Some(probe))?,
        Act::AskUnfinished { probe } => calls::ask_unfinished(stage, command, probe, notes.began)?,
        Act::BreakReply => stage.model.break_stalled_reply(),
        Act::RepeatCall => calls::repeat(stage, command)?,
        Act::RunTo { fate } => probe::run_to(stage, command, fate)?,
        Act::AwaitResult => calls::await_result(stage, command)?,
        Act::TimeResult { within } => calls::time_result(stage, command, within)?,
        Act::TimeQuestion => launching::time_question(stage, command)?,
        Act::Poll => calls::follow_up(stage, command, Errand::Poll)?,
        Act::Stdin { text } => calls::follow_up(stage, command, Errand::Stdin(text))?,
        Act::SendChallenge => polling::send_challenge(stage, command)?,
        Act::Terminate => endings::terminate(stage, command)?,
        Act::Reply { reply } => answers::reply(stage, reply)?,
        Act::Answer => {
            answers::give(stage, command).and_then(|()| answers::await_run_end(stage))?
        }
        Act::AnswerAtLength { read_slowly } => {
            texts::answer_at_length(stage, command, read_slowly)?
        }
        Act::GiveAnswer => answers::give(stage, command)?,
        Act::AwaitRunEnd => answers::await_run_end(stage)?,
        Act::FinishTurn => answers::finish_turn(stage)?,
        Act::GiveReceipt => {
            coordinator.record(&Answer { text: None });
            notes.receipt = Some(answers::give_receipt(stage)?);
        }
        Act::KeepTurn => answers::keep_turn(stage, notes.receipt.take()),

        Act::ShowOrders => drop(replies::show(stage, &notes.ordered, &Next::Asked)?),
        Act::ForgetOrders => notes.ordered.clear(),
        Act::FailForGood { fault } => faults::fail_for_good(stage, fault)?,
        Act::Overflow => faults::overflow(stage, &notes.ordered)?,
        Act::SummariseToTheEnd => faults::summarise_to_the_end(stage, &notes.ordered)?,

        Act::PutFile { sheet } => files::put(stage, &sheet)?,
        Act::ReadFile { name } => drop(files::read(stage, &files::drafts(stage)?.join(name))?),
        Act::EditAsUser { name, instead_of, line } => {
            files::edit_as_the_user(stage, &mut notes.desk, &name, instead_of.as_deref(), line)?
        }
        Act::AskForChange { name, changes, is_control } => {
            files::ask_for_change(stage, &mut notes.desk, name, changes, is_control)?
        }
        Act::LookAtChange => files::look_at_change(stage, &mut notes.desk)?,
        Act::TryToRead { what } => files::try_to_read(stage, what)?,
        Act::MountSmallDisk => files::mount_small_disk(stage, &mut notes.desk)?,
        Act::SetSmallDisk { is_full } => files::set_small_disk(&mut notes.desk, is_full)?,
        Act::TraceDrafts => crash::trace_folder(stage, files::drafts(stage)?)?,

        Act::InstallServer { manner } => command.number = programs::install_server(stage, manner)?,
        Act::AwaitServersTool => mcp::await_tool(stage)?,
        Act::CallServer { service } => mcp::call(stage, service)?,
        Act::PromptPastServer => mcp::prompt_past_server(stage)?,
        Act::InstallHook { manner } => command.number = programs::install_hook(stage, manner)?,
        Act::AskUnderHook => guards::ask_under_hook(stage)?,
        Act::Try { deed, guard } => guards::attempt(stage, deed, guard)?,
        Act::Connect { is_sandboxed } => guards::connect(stage, is_sandboxed)?,
        Act::TemptChild => children::tempt(stage)?,

        Act::EnterWorktree => worktree::enter(stage, &mut notes.worktrees)?,
        Act::LeaveWork { work } => worktree::leave_work(stage, &mut notes.worktrees, work)?,
        Act::LeaveWorktree => worktree::leave(stage)?,
        Act::LookForWork => worktree::look(stage, &mut notes.worktrees)?,

        Act::Cue => stage.watch.probes.cue(number, CUE)?,
        Act::Dismiss => stage.watch.probes.dismiss(number)?,
        Act::RunUnconfined { probe } => sandbox::run_unconfined(stage, &probe)?,

        Act::ExpectStatus { status } => coordinator.record(&StatusDue { step: number, status }),
        Act::ExpectEnd { by } => endings::expect(stage, number, by)?,
        Act::ExpectConfinement { inside, outside } => sandbox::expect(stage, inside, outside)?,
        Act::ExpectRecovery => coordinator.record(&Recovering {}),
        Act::Recovered => coordinator.record(&Recovered {}),
        Act::AwaitAftermath => endings::await_aftermath(stage, number, |_| true)?,
        Act::AwaitTimeout => endings::await_timeout(stage, command)?,
        Act::CountSurvivors { moment } => stage.watch.survivors.count(moment, Scope::Project)?,
        Act::Inspect { moment } => stage.watch.inspect(moment)?,
        Act::Recall { resume } => recovery::recall(stage, resume)?,
        Act::RecallTask => texts::recall_task(stage)?,
        Act::FindConversation => {
            let output = stage.watch.probes.written(number)?;
            let last_words = output.lines().last().unwrap_or_default();
            stage.watch.disk.find_conversation_files(&stage.seeded.answer, last_words);
        }
        Act::MeasureAtRest => usage::measure_at_rest(stage, notes)?,
        Act::ForgetPeakMemory => usage::follow_memory(stage, notes)?,
        Act::Idle => super::costs::idle(stage)?,
        Act::WeighTemp => super::costs::weigh_temp(stage, &mut notes.has_stayers)?,
        Act::Settle => coordinator.settle()?,
        Act::Skip { reason } => coordinator.record(&Skipped { reason, by_host: false }),

        Act::Trace => crash::trace(stage)?,
        Act::NoteState => notes.state = recovery::state_files(stage)?,
        Act::Weigh => ballast::weigh(stage, &notes.state)?,
        Act::LimitDisk => shortage::limit_disk(stage, notes)?,
        Act::FillDisk => shortage::disk(notes)?.fill(Slack::LastBlock),
        Act::FillDiskToTheByte => shortage::disk(notes)?.fill(Slack::None),
        Act::FreeDisk => shortage::disk(notes)?.free()?,
        Act::Abandon => shortage::abandon(stage)?,
        Act::AimCrash { at } => crash::aim(stage, notes, at)?,
        Act::KeepStates => rewind::keep_states(stage)?,
        Act::EndRecovery { halt } => rewind::end_recovery(stage, halt)?,
        Act::SetTrap { trap, error } => crash::set_trap(stage, trap, error)?,
        Act::Damage { damage } => recovery::damage(stage, damage, &notes.state)?,
        Act::ReusePid => notes.heir = Some(recovery::reuse_pid(stage)?),
        Act::ReleasePid => recovery::release_pid(stage, notes.heir.take()),
    }
    Ok(true)
}
