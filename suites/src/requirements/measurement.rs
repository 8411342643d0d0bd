//! What the runner held before and after a flood, or a long row of commands.

use super::prelude::*;

pub(super) struct Measurement {
    pub(super) before: At<Usage>,
    /// There is none if the story broke off.
    pub(super) after: Option<At<Usage>>,
    /// The flood that was under way at the first look.
    pub(super) flood: Option<At<ToolCall>>,
}

/// A story takes its looks in pairs.
pub(super) fn measurements(seen: &Evidence) -> Result<Vec<Measurement>, Unjudged> {
    let floods = seen.probe_steps_in(|mode| matches!(mode, Mode::Flood { .. }))?;
    let results = seen.all::<ToolResult>()?;
    let measure = |pair: &[At<Usage>]| {
        let before = pair[0].clone();
        let is_under_way = |flood: &&At<ToolCall>| {
            !results.iter().any(|result| result.step == flood.number && result.line < before.line)
        };
        let flood = latest_before(&floods, before.line).filter(is_under_way).cloned();
        Measurement { before, after: pair.get(1).cloned(), flood }
    };
    Ok(seen.all::<Usage>()?.chunks(2).map(measure).collect())
}
