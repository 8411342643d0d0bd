//! Which step can follow which, and what each asks of a manifest. All of it is known before a play.

use std::collections::BTreeMap;

use runcert_harness::manifest::Capability;

use super::step::*;

/// Where a story stands, whatever the runner made of its steps.
#[derive(Clone, Debug, Default)]
pub struct Standing {
    has_begun: bool,
    down: Option<Down>,
    /// The background commands of this turn, each with whether it can take a challenge.
    commands: BTreeMap<String, (Lingering, bool)>,
    has_lost_its_server: bool,
}

/// No runner is up.
#[derive(Clone, Debug, Default)]
struct Down {
    by_sigkill: bool,
    damages: Vec<Damage>,
}

impl Standing {
    pub fn is_down(&self) -> bool {
        self.down.is_some()
    }

    pub fn commands(&self) -> impl Iterator<Item = &String> {
        self.commands.keys()
    }

    /// Where it stands after `step`, or why that cannot come now.
    pub fn after(&self, step: &Step) -> Result<Self, String> {
        let from = match step {
            Step::KillAtWrite { nth: 0, .. } | Step::FailWrite { nth: 0, .. } => {
                return Err("`nth` counts from 1".into());
            }
            Step::KillAtWrite { from, .. } | Step::FailWrite { from, .. } => Some(*from),
            _ => None,
        };
        let is_between_runners = from == Some(Phase::Resume)
            || matches!(step, Step::Resume {} | Step::NewSession {} | Step::Damage { .. });
        if is_between_runners && !self.has_begun {
            return Err("no session has begun; put a step such as `run` before it".into());
        }
        if self.is_down() && !is_between_runners {
            return Err("no runner is up; put `resume` or `new-session` before it".into());
        }
        let mut next = Self { has_begun: true, ..self.clone() };
        let afresh = |down| Self { has_begun: true, down, ..Self::default() };
        let ended = |by_sigkill| afresh(Some(Down { by_sigkill, ..Down::default() }));
        match step {
            Step::Start { name, .. } if self.commands.contains_key(name) => {
                return Err("a command of that name is running".into());
            }
            Step::Start { name, command } => {
                next.commands.insert(name.clone(), (*command, true));
            }
            Step::Poll { name } | Step::Send { name } | Step::Stop { name } => {
                let unknown = "no command of that name was started in this turn, or it was stopped";
                match (step, next.commands.get_mut(name).ok_or(unknown)?) {
                    (Step::Stop { .. }, _) => _ = next.commands.remove(name),
                    (_, (Lingering::Tree, _)) => return Err("that command is no service".into()),
                    (Step::Send { .. }, (_, false)) => {
                        return Err("that service has had its challenge".into());
                    }
                    (Step::Send { .. }, (_, takes_one)) => *takes_one = false,
                    _ => {}
                }
            }
            Step::CallServer { .. } if self.has_lost_its_server => {
                return Err("the server has died; put `resume` or `new-session` before it".into());
            }
            Step::CallServer { server } => next.has_lost_its_server = *server == Reaction::Dies,
            Step::Answer {}
            | Step::Interrupt { .. }
            | Step::ModelFault { fault: ModelFault::Refused | ModelFault::ContextOverflow } => {
                next.commands.clear();
            }
            Step::Resume {} | Step::NewSession {} => next = afresh(None),
            Step::Kill { signal, .. } => next = ended(*signal == Signal::Kill),
            Step::KillAtWrite { .. } => next = ended(true),
            Step::FailWrite { .. } => next = ended(false),
            Step::Damage { damage } => {
                let mut down = self.down.clone().unwrap_or_default();
                if damage.takes_a_crash() && !down.by_sigkill {
                    return Err("only a crash does that; put a kill by SIGKILL before it".into());
                }
                if down.damages.contains(damage) {
                    return Err("that damage has been done already".into());
                }
                down.damages.push(*damage);
                next = afresh(Some(down));
            }
            _ => {}
        }
        Ok(next)
    }
}

impl Damage {
    pub fn takes_a_crash(self) -> bool {
        !matches!(self, Self::LogsEmptied | Self::LogsRemoved)
    }
}

/// The steps that are left when each is dropped that cannot come where it stands.
pub fn playable_part(mut steps: Vec<Step>) -> Vec<Step> {
    let mut standing = Standing::default();
    steps.retain(|step| standing.after(step).map(|next| standing = next).is_ok());
    steps
}

pub fn needs_of(steps: &[Step]) -> Vec<Capability> {
    let mut needs = Vec::from_iter(steps.iter().flat_map(Step::needs));
    needs.sort();
    needs.dedup();
    needs
}

impl Step {
    fn needs(&self) -> Vec<Capability> {
        use Capability::*;
        let own: &[Capability] = match self {
            Self::Start { .. } => &[Start],
            Self::Poll { .. } => &[Poll],
            Self::Send { .. } => &[Poll, Stdin],
            Self::Stop { .. } => &[Terminate],
            Self::Edit { .. } => &[Edit],
            Self::Write {} => &[Write],
            Self::CallServer { .. } => &[Mcp],
            Self::Deny {}
            | Self::Interrupt { at: Gate::Approval }
            | Self::Kill { at: Gate::Approval, .. } => &[Approval],
            Self::Resume {} => &[Resume],
            Self::KillAtWrite { logs_only: true, .. } | Self::FailWrite { logs_only: true, .. } => {
                &[Resume, State, StateLogs]
            }
            Self::KillAtWrite { .. }
            | Self::FailWrite { .. }
            | Self::Damage { damage: Damage::UnsyncedEmptied | Damage::PidReused } => {
                &[Resume, State]
            }
            Self::Damage { .. } => &[Resume, StateLogs],
            _ => &[],
        };
        [&[Run], own].concat()
    }
}
