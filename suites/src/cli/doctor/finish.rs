//! Whether the runner takes the final answer as the end of its turn, or wants a tool called for that.

use runcert_harness::manifest::suggest;

use super::offer::Offer;
use super::remark::Remark;
use crate::requirements::prelude::*;

/// What the names of such tools are made of.
const ENDING_WORDS: [&str; 6] = ["complet", "finish", "final", "done", "submit", "answer"];

/// The turns that the runner asked for between the first answer and the next prompt.
fn turns_after_answer(seen: &Evidence) -> Result<Vec<At<ModelRequest>>, Unjudged> {
    let Some(answer) = seen.first::<Answer>()? else { return Ok(Vec::new()) };
    let end = seen.first::<RunOver>()?.map_or(usize::MAX, |over| over.line);
    let mut turns = seen.matching(|request: &ModelRequest| request.kind == RequestKind::Main)?;
    turns.retain(|turn| (answer.line..end).contains(&turn.line));
    Ok(turns)
}

/// Adds what to change, for a runner that `failed` after the answer or asked on.
pub(super) fn advise(seen: &Evidence, remark: Remark, failed: bool) -> Result<Remark, Unjudged> {
    let (manifest, further) = (seen.manifest(), turns_after_answer(seen)?);
    // The checkup leaves one background command, whose end may bring one turn.
    let excused = usize::from(manifest.behaviour.follows_up && manifest.tools.start.is_some());
    let asks_on = further.len() > excused;
    if !asks_on && !failed || !seen.has::<Answer>() {
        return Ok(remark);
    }
    let offer = Offer::of(seen)?;
    let asked = asks_on.then(|| format!("it asked for {} more turns", further.len()));
    let remark = remark.saw_any("then", asked);
    if let Some(tool) = &manifest.tools.finish {
        let names = Vec::from_iter(offer.names.iter().map(String::as_str));
        let misfit = if offer.names.contains(&tool.name) {
            offer.misfit_of(&tool.name, &tool.arguments, "tools.finish.arguments")
        } else {
            let (name, nearest) = (&tool.name, suggest(&tool.name, &names));
            Some(format!("`tools.finish.name`: `{name}` is not offered; {nearest}"))
        };
        let otherwise =
            asks_on.then(|| "the call did not end the turn; correct `[tools.finish]`".into());
        return Ok(misfit.or(otherwise).into_iter().fold(remark, Remark::change));
    }
    Ok(match likeliest_tool(seen, &offer, further.first())? {
        Some(name) => remark.saw("offered", offer.signature(name)).change(format!(
            "it seems to end a turn through a tool; add `[tools.finish]` with `name = {name:?}`, \
             and `{{{{answer}}}}` in its `arguments` if it takes the answer"
        )),
        None if asks_on => remark.change(
            "if it ends a turn through a tool, name that in `[tools.finish]`; if the end of a \
             background command brings a turn, set `behaviour.follows_up`",
        ),
        None => remark,
    })
}

/// A runner that waits for such a call names the tool when it asks again.
fn likeliest_tool<'a>(
    seen: &Evidence,
    offer: &'a Offer,
    again: Option<&At<ModelRequest>>,
) -> Result<Option<&'a str>, Unjudged> {
    let turns = seen.matching(|request: &ModelRequest| request.kind == RequestKind::Main)?;
    let body = |turn: Option<&At<ModelRequest>>| -> Result<String, Unjudged> {
        let Some(turn) = turn else { return Ok(String::new()) };
        Ok(String::from_utf8_lossy(&seen.file(&turn.file)?).into_owned())
    };
    let answered = again.and_then(|again| latest_before(&turns, again.line));
    let (before, after) = (body(answered)?, body(again)?);
    let signs = |name: &str| {
        let is_named = after.matches(name).count() > before.matches(name).count();
        (ENDING_WORDS.iter().any(|word| name.to_lowercase().contains(word)), is_named)
    };
    let is_unused = |name: &&str| seen.manifest().tools.all().all(|tool| tool.name != *name);
    let unused = offer.names.iter().map(String::as_str).filter(is_unused);
    // A runner that has told the model of a background command may well have named a tool.
    let is_likely = |name: &&str| match signs(name) {
        (false, is_named) => is_named && seen.manifest().tools.start.is_none(),
        (true, _) => true,
    };
    Ok(unused.filter(is_likely).max_by_key(|name| signs(name)))
}
