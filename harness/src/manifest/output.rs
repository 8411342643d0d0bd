//! Finds a command's output in the results of a runner's tools.

use super::{Extractor, Manifest, Results, ToolKind};

impl Manifest {
    /// The tool's own extractor where it has one, else the one in `[results]`.
    pub fn extractor(
        &self,
        kind: ToolKind,
        pick: fn(&Results) -> &Option<Extractor>,
    ) -> Option<&Extractor> {
        let own = self.tools.get(kind).and_then(|tool| pick(&tool.results).as_ref());
        own.or(pick(&self.results).as_ref())
    }

    /// The process output in a result. `None` when the extractor missed.
    pub fn output_in(&self, kind: ToolKind, result: &str) -> Option<String> {
        let mut output = match self.extractor(kind, |results| &results.output) {
            Some(extractor) => extractor.find(result)?,
            None => result.to_owned(),
        };
        if let Some(prefix) = self.extractor(kind, |results| &results.line_prefix) {
            output = output.split_inclusive('\n').map(|line| prefix.strip(line)).collect();
        }
        Some(output)
    }

    /// All the output that the model has been given about one process, with CRLF read as LF.
    pub fn join_output<'a>(
        &self,
        results: impl IntoIterator<Item = (ToolKind, &'a str)>,
    ) -> String {
        let cumulative = |kind| self.tools.get(kind).is_some_and(|tool| tool.cumulative);
        // Without an extractor of its own, the acknowledgement of a start, a write or a stop
        // would be taken for output.
        let carries_output = |kind| {
            matches!(kind, ToolKind::Run | ToolKind::Poll)
                || self.extractor(kind, |results| &results.output).is_some()
        };
        let mut joined = String::new();
        for (kind, result) in results.into_iter().filter(|(kind, _)| carries_output(*kind)) {
            match self.output_in(kind, result) {
                Some(output) if cumulative(kind) => joined = output,
                Some(output) => joined.push_str(&output),
                None => {}
            }
        }
        joined.replace("\r\n", "\n")
    }
}
