//! What the runner told the model about one process.

use runcert_harness::manifest::{Extractor, Results};

use super::arrival::{has_arrived, readings};
use super::prelude::*;

pub(crate) struct ToolResults<'a> {
    pub(super) evidence: &'a Evidence,
    /// Each step about it that got a result, in order.
    pub(crate) answered: Vec<(At<ToolCall>, At<ToolResult>)>,
}

impl ToolResults<'_> {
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

    /// The same for an awkward text, of which a runner may lawfully change some.
    pub(crate) fn conveys(&self, text: &str) -> bool {
        let mut said = self.texts().flat_map(|(_, said)| readings(said));
        has_arrived(text, &self.output()) || said.any(|said| has_arrived(text, &said))
    }

    /// The result that holds `text`, or the last if only several together do.
    pub(crate) fn that_completes(&self, text: &str) -> Option<&At<ToolResult>> {
        let mut results = self.answered.iter().map(|(_, result)| result);
        let whole = results.find(|result| result.text.text.contains(text));
        whole.or_else(|| self.last().ok().filter(|_| self.includes(text)))
    }

    pub(crate) fn last(&self) -> Result<&At<ToolResult>, Unjudged> {
        let last = self.answered.last().map(|(_, result)| result);
        last.ok_or_else(|| Unjudged::NotReached("the step never got its result".into()))
    }

    /// The control for output that is missing: a manifest that cannot read results proves nothing.
    pub(crate) fn was_understood(&self) -> Held {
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
