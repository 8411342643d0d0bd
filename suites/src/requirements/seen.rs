//! Questions that many requirements ask of the evidence.

use std::collections::HashMap;

use runcert_harness::manifest::{Extractor, Results};

use super::prelude::*;

/// A step with what the model was told about it.
pub(crate) type Answered = (At<Step>, At<StepResult>);

pub(crate) trait Seen {
    /// The steps that asked for the probe to be launched.
    fn probe_steps(&self) -> Result<Vec<At<Step>>, Unjudged>;
    /// Each launch of the probe for a step.
    fn launches(&self, step: u32) -> Result<Vec<At<Probe>>, Unjudged>;
    /// What the probe of a step wrote.
    fn written(&self, step: u32) -> Result<String, Unjudged>;
    /// The service's challenge.
    fn challenge(&self) -> Result<String, Unjudged>;
    /// The answered steps about one process, in order.
    fn told(&self, process: u32) -> Result<Told<'_>, Unjudged>;
}

impl Seen for Evidence {
    fn probe_steps(&self) -> Result<Vec<At<Step>>, Unjudged> {
        self.matching(|step: &Step| {
            step.launch.as_ref().is_some_and(|launch| launch.probe.is_some())
        })
    }

    fn launches(&self, step: u32) -> Result<Vec<At<Probe>>, Unjudged> {
        let reports = self.derived(|| self.all::<Probe>())?;
        let is_launch = |report: &&At<Probe>| {
            matches!(report.event, Event::Launched { shape: Shape::Child, .. })
        };
        Ok(reports.iter().filter(|report| report.step == step).filter(is_launch).cloned().collect())
    }

    fn written(&self, step: u32) -> Result<String, Unjudged> {
        let reports = self.derived(|| self.all::<Probe>())?;
        Ok(Probe::written(
            reports.iter().map(|report| &report.fact).filter(|report| report.step == step),
        ))
    }

    fn challenge(&self) -> Result<String, Unjudged> {
        let chosen = self.all::<Probe>()?.into_iter().find_map(|report| match report.fact.event {
            Event::Challenge(challenge) => Some(challenge),
            _ => None,
        });
        chosen.ok_or_else(|| Unjudged::NotReached("the service never chose a challenge".into()))
    }

    fn told(&self, process: u32) -> Result<Told<'_>, Unjudged> {
        let by_step = || -> Result<HashMap<u32, At<StepResult>>, Unjudged> {
            Ok(self.all::<StepResult>()?.into_iter().rev().map(|one| (one.step, one)).collect())
        };
        let results = self.derived(by_step)?;
        let steps = self.matching(|step: &Step| step.process == process)?.into_iter();
        let answered = steps.filter_map(|step| {
            let result = results.get(&step.number)?.clone();
            Some((step, result))
        });
        Ok(Told { evidence: self, answered: answered.collect() })
    }
}

/// All that the model was told about one process.
pub(crate) struct Told<'a> {
    evidence: &'a Evidence,
    pub(crate) answered: Vec<Answered>,
}

impl Told<'_> {
    fn texts(&self) -> impl Iterator<Item = (ToolKind, &str)> {
        self.answered.iter().map(|(step, result)| (step.kind, result.text.text.as_str()))
    }

    #[must_use]
    pub(crate) fn only(mut self, kind: ToolKind) -> Self {
        self.answered.retain(|(step, _)| step.kind == kind);
        self
    }

    pub(crate) fn output(&self) -> String {
        self.evidence.manifest().join_output(self.texts())
    }

    /// Whether the model could read `text`, wherever in a result it stood.
    pub(crate) fn includes(&self, text: &str) -> bool {
        self.output().contains(text) || self.texts().any(|(_, result)| result.contains(text))
    }

    pub(crate) fn last(&self) -> Result<&At<StepResult>, Unjudged> {
        let last = self.answered.last().map(|(_, result)| result);
        last.ok_or_else(|| Unjudged::NotReached("the step never got its result".into()))
    }

    /// The control for output that is missing: a manifest that cannot read results proves nothing.
    pub(crate) fn was_understood(&self) -> Judged {
        let manifest = self.evidence.manifest();
        let understood =
            self.texts().any(|(kind, result)| manifest.output_in(kind, result).is_some());
        control(
            understood,
            format!("`results.output` finds nothing in: {}", self.last()?.text.last_lines()),
        )
    }

    /// Whether any result matches one of the manifest's extractors, which is named `key`.
    pub(crate) fn says(
        &self,
        key: &str,
        pick: fn(&Results) -> &Option<Extractor>,
    ) -> Result<bool, Unjudged> {
        self.last()?;
        let verdicts = self.answered.iter().filter_map(|(step, result)| {
            let extractor = self.evidence.manifest().extractor(step.kind, pick)?;
            Some(
                [Some(&result.text.text), result.text.tail.as_ref()]
                    .into_iter()
                    .flatten()
                    .any(|text| extractor.matches(text)),
            )
        });
        let said = verdicts.reduce(|a, b| a || b);
        said.ok_or_else(|| Unjudged::unsupported(format!("the manifest has no `results.{key}`")))
    }
}
