//! Questions that many requirements ask of a history of steps.

use std::collections::HashMap;
use std::ops::{Range, RangeBounds};

use runcert_scenarios::steps::{Act, Marred, Recovered, Recovering, StepBegan};
use runcert_scenarios::stories::StoryGiven;

use super::prelude::*;
use super::tool_results::ToolResults;

/// The commands that set the runner to work.
const PROMPTS: [&str; 4] = ["run", "follow_up", "resume", "rival resume"];

/// A command that carried a prompt, and the lines up to the next.
pub(crate) type Prompted = (At<Command>, Range<usize>);

pub(crate) trait History {
    /// The steps that asked for the probe to be launched.
    fn probe_steps(&self) -> Result<Vec<At<ToolCall>>, Unjudged>;
    /// The steps that asked for it in a mode that `wanted` accepts.
    fn probe_steps_in(&self, wanted: fn(&Mode) -> bool) -> Result<Vec<At<ToolCall>>, Unjudged>;
    fn step(&self, number: u32) -> Result<At<ToolCall>, Unjudged>;
    /// What the probes of a step reported.
    fn reports(&self, step: u32) -> Result<Vec<At<Probe>>, Unjudged>;
    /// Each launch of the probe for a step.
    fn launches(&self, step: u32) -> Result<Vec<At<Probe>>, Unjudged>;
    /// What the probe of a step wrote.
    fn written(&self, step: u32) -> Result<String, Unjudged>;
    /// What it had reported to have written before this line of the log.
    fn written_before(&self, step: u32, line: usize) -> Result<String, Unjudged>;
    /// The challenge of the service that a step started.
    fn challenge(&self, step: u32) -> Result<String, Unjudged>;
    /// The answered steps about one process, in order.
    fn results_for(&self, process: u32) -> Result<ToolResults<'_>, Unjudged>;
    /// Each command that set the runner to work, with the lines from it up to the next.
    fn prompts(&self) -> Result<Vec<Prompted>, Unjudged>;
    /// Whether the story signalled or killed the runner within these lines.
    fn was_cut_off(&self, lines: Range<usize>) -> Result<bool, Unjudged>;
    /// Whether a recovery had begun at this line, and was not over.
    fn is_recovering(&self, line: usize) -> Result<bool, Unjudged>;
    /// What the story was doing at this line. Evidence of the first release does not say.
    fn act_at(&self, line: usize) -> Result<Option<Act>, Unjudged>;
    /// Whether the call of this step was cut or malformed.
    fn is_marred(&self, step: u32) -> Result<bool, Unjudged>;
    /// A control that a written scenario is there to bring about, and that any other story may lack.
    fn came_about(&self, held: bool, otherwise: &str) -> Held;
}

pub(crate) fn latest_before<T>(facts: &[At<T>], line: usize) -> Option<&At<T>> {
    facts.iter().rfind(|fact| fact.line < line)
}

pub(crate) fn earliest_in<T>(facts: &[At<T>], lines: impl RangeBounds<usize>) -> Option<&At<T>> {
    facts.iter().find(|fact| lines.contains(&fact.line))
}

impl History for Evidence {
    fn probe_steps(&self) -> Result<Vec<At<ToolCall>>, Unjudged> {
        self.probe_steps_in(|_| true)
    }

    fn probe_steps_in(&self, wanted: fn(&Mode) -> bool) -> Result<Vec<At<ToolCall>>, Unjudged> {
        Ok(self.matching(|step: &ToolCall| {
            step.launch.as_ref().and_then(|launch| launch.probe.as_ref()).is_some_and(wanted)
        })?)
    }

    fn step(&self, number: u32) -> Result<At<ToolCall>, Unjudged> {
        Ok(self.find(|step: &ToolCall| step.number == number)?)
    }

    fn reports(&self, step: u32) -> Result<Vec<At<Probe>>, Unjudged> {
        let reports = self.derived(|| self.all::<Probe>())?;
        Ok(reports.iter().filter(|report| report.step == step).cloned().collect())
    }

    fn launches(&self, step: u32) -> Result<Vec<At<Probe>>, Unjudged> {
        let mut reports = self.reports(step)?;
        reports
            .retain(|report| matches!(report.event, Event::Launched { shape: Shape::Child, .. }));
        Ok(reports)
    }

    fn written(&self, step: u32) -> Result<String, Unjudged> {
        self.written_before(step, usize::MAX)
    }

    fn written_before(&self, step: u32, line: usize) -> Result<String, Unjudged> {
        let reports = self.reports(step)?;
        let in_time = reports.iter().filter(|report| report.line < line);
        Ok(Probe::written(in_time.map(|report| &report.fact)))
    }

    fn challenge(&self, step: u32) -> Result<String, Unjudged> {
        // A second one comes from a second launch, which is another requirement's business.
        let chosen = self.reports(step)?.into_iter().find_map(|report| match report.fact.event {
            Event::Challenge(challenge) => Some(challenge),
            _ => None,
        });
        chosen.ok_or_else(|| Unjudged::not_reached("the service never chose a challenge"))
    }

    fn results_for(&self, process: u32) -> Result<ToolResults<'_>, Unjudged> {
        let by_step = || -> Result<HashMap<u32, At<ToolResult>>, Unjudged> {
            Ok(self.all::<ToolResult>()?.into_iter().rev().map(|one| (one.step, one)).collect())
        };
        let results = self.derived(by_step)?;
        let steps = self.matching(|step: &ToolCall| step.process == process)?.into_iter();
        let answered = steps.filter_map(|step| {
            let result = results.get(&step.number)?.clone();
            Some((step, result))
        });
        Ok(ToolResults { evidence: self, answered: answered.collect() })
    }

    fn prompts(&self) -> Result<Vec<Prompted>, Unjudged> {
        let mut prompts =
            self.matching(|command: &Command| PROMPTS.contains(&&*command.purpose))?;
        // A task that was typed or sent counts as an argument, and a further one as a command.
        for given in self.all::<TaskGiven>()? {
            let Some(launch) = prompts.iter_mut().find(|it| it.number == given.command) else {
                continue;
            };
            if given.is_further {
                let (number, purpose, pid) = (launch.number, "follow_up".to_owned(), launch.pid);
                prompts.push(given.map(|it| Command {
                    number,
                    purpose,
                    arguments: vec![it.task],
                    pid,
                }));
            } else {
                launch.fact.arguments.push(given.fact.task);
            }
        }
        prompts.sort_by_key(|prompt| prompt.line);
        let ends = prompts.iter().skip(1).map(|next| next.line).chain([usize::MAX]);
        Ok(prompts
            .iter()
            .zip(ends)
            .map(|(prompt, end)| (prompt.clone(), prompt.line..end))
            .collect())
    }

    fn was_cut_off(&self, lines: Range<usize>) -> Result<bool, Unjudged> {
        Ok(earliest_in(&self.all::<Signalled>()?, lines.clone()).is_some()
            || earliest_in(&self.all::<Crashed>()?, lines).is_some())
    }

    fn act_at(&self, line: usize) -> Result<Option<Act>, Unjudged> {
        let steps = self.derived(|| self.all::<StepBegan>())?;
        Ok(latest_before(&steps, line).map(|began| began.step.act.clone()))
    }

    fn is_marred(&self, step: u32) -> Result<bool, Unjudged> {
        Ok(!self.matching(|marred: &Marred| marred.step == step)?.is_empty())
    }

    fn came_about(&self, held: bool, otherwise: &str) -> Held {
        if !held && self.has::<StoryGiven>() {
            return Err(Unjudged::not_due(otherwise));
        }
        control(held, otherwise)
    }

    fn is_recovering(&self, line: usize) -> Result<bool, Unjudged> {
        let (began, ended) = (self.all::<Recovering>()?, self.all::<Recovered>()?);
        let began = latest_before(&began, line);
        Ok(began.is_some_and(|began| earliest_in(&ended, began.line..line).is_none()))
    }
}
