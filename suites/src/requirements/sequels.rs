//! What followed a reply that the runner was free to refuse.

use runcert_scenarios::steps::{CallRepeated, Next, Sequel};

use super::contrast::Told;
use super::prelude::*;

pub(super) trait Sequels {
    /// What followed the reply that held the call of `step`.
    fn sequel(&self, step: u32) -> Result<At<Sequel>, Unjudged>;
    /// What followed a reply that was recorded at `line`.
    fn sequel_after(&self, line: usize) -> Result<At<Sequel>, Unjudged>;
    /// The call of `step` has had no effect. Either its result says so, or the run ended in an error.
    fn refusal(
        &self,
        step: u32,
        told: Option<Told>,
        successes: &[Told],
        check: &mut Checks,
        cause: Breach,
    ) -> Judged;
    /// Fails if the probe of `step` was launched twice. Gives the first launch.
    fn launched_once(&self, step: u32, check: &mut Checks) -> Result<Option<At<Probe>>, Unjudged>;
    /// Where the model made the call of `step` again, since its reply had broken off.
    fn repeated_at(&self, step: u32) -> Result<Option<usize>, Unjudged>;
}

impl Sequels for Evidence {
    fn sequel(&self, step: u32) -> Result<At<Sequel>, Unjudged> {
        Ok(self.find(|sequel: &Sequel| sequel.steps.contains(&step))?)
    }

    fn sequel_after(&self, line: usize) -> Result<At<Sequel>, Unjudged> {
        let sequel = earliest_in(&self.all::<Sequel>()?, line..).cloned();
        sequel.ok_or_else(|| Unjudged::not_reached("the runner's next move was not awaited"))
    }

    fn refusal(
        &self,
        step: u32,
        told: Option<Told>,
        successes: &[Told],
        check: &mut Checks,
        cause: Breach,
    ) -> Judged {
        let sequel = self.sequel(step)?;
        match (told, &sequel.next) {
            (Some(told), _) => return told.stands_out(successes, check, cause),
            (None, Next::Ended { well: Some(well), how }) => {
                let expected =
                    format!("the model is told that step {step} did nothing, or the run fails");
                check.that(cause, !well, expected, how, sequel.place());
            }
            (None, next) => {
                return Err(Unjudged::because(format!("step {step} got no result, but {next}")));
            }
        }
        Ok(sequel.witness())
    }

    fn launched_once(&self, step: u32, check: &mut Checks) -> Result<Option<At<Probe>>, Unjudged> {
        let launches = self.launches(step)?;
        if let Some(again) = launches.get(1) {
            let kind = self.step(step)?.kind;
            let was_kept = self.repeated_at(step)?.is_some_and(|line| line < launches[0].line);
            let cause =
                if was_kept { Breach::BrokenCallKept(kind) } else { Breach::RanAgain(kind) };
            check.equal(
                cause,
                format!("launches for step {step}"),
                1,
                launches.len(),
                again.place(),
            );
        }
        Ok(launches.into_iter().next())
    }

    fn repeated_at(&self, step: u32) -> Result<Option<usize>, Unjudged> {
        Ok(self.matching(|repeat: &CallRepeated| repeat.step == step)?.first().map(|it| it.line))
    }
}
