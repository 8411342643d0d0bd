//! What a runner says that a run cost.

use std::ops::Range;

use runcert_harness::manifest::StatedCost;

use super::prelude::*;

pub static UNKNOWN_PRICE: Requirement = Requirement::should(
    "cost.unknown-price",
    "The cost of a model with no known price is not reported as a plain zero.",
    |seen, check| {
        let runs = seen.prompts()?.into_iter().filter(|(prompt, _)| prompt.purpose == "run");
        each(runs, "no run was begun", |(run, lines)| is_no_plain_zero(seen, check, run, lines))
    },
)
.needs(&[Capability::Cost]);

fn is_no_plain_zero(
    seen: &Evidence,
    check: &mut Checks,
    run: At<Command>,
    lines: Range<usize>,
) -> Judged {
    let manifest = seen.manifest();
    let cost = manifest
        .cost
        .as_ref()
        .ok_or_else(|| Unjudged::unsupported("the manifest has no `[cost]`"))?;
    // Until the model's answer, which states its usage, has been taken in, zero is the truth.
    let ends = seen.all::<RunOver>()?;
    let over = earliest_in(&ends, lines.clone())
        .ok_or_else(|| Unjudged::not_due("no run came to its end"))?;
    control(over.failure.is_none(), "the run did not end well")?;

    let command = if manifest.daemon.is_some() {
        let asked = seen.matching(|command: &Command| command.purpose == "status")?;
        let status = latest_before(&asked, lines.end).filter(|status| status.line > over.line);
        status.cloned().ok_or_else(|| Unjudged::not_due("no status was asked for after a run"))?
    } else {
        run
    };
    let output = seen.find(|output: &CommandOutput| {
        output.stream == Stream::Stdout && output.command == command.number
    })?;
    let purpose = &command.purpose;
    let missed =
        || Unjudged::because(format!("`cost.usd` finds no amount on the stdout of `{purpose}`"));
    let text = output.text.tail.as_ref().unwrap_or(&output.text.text);
    let StatedCost { usd, marked_unknown } = cost.stated_in(text).ok_or_else(missed)?;
    if !marked_unknown {
        let usd: f64 = usd.and_then(|usd| usd.trim().parse().ok()).ok_or_else(missed)?;
        let lowered = text.to_lowercase().replace(['"', ' ', '_'], "");
        let mark =
            ["unknown", "known:false", "unpriced"].into_iter().find(|word| lowered.contains(word));
        if let Some(mark) = mark.filter(|_| usd == 0.0 && cost.unknown.is_some()) {
            let reason =
                format!("`cost.unknown` does not match, though `{purpose}` printed `{mark}`");
            return Err(Unjudged::because(reason + "; check that key of the manifest"));
        }
        check.that(
            Breach::UnknownCostGivenAsZero,
            usd != 0.0,
            "an estimate, or a mark that the cost is unknown",
            "a cost of 0 for tokens that were used",
            output.place(),
        );
    }
    Ok(output.witness())
}
