//! What a runner says that a run cost.

use runcert_harness::manifest::StatedCost;

use super::prelude::*;

pub static UNKNOWN_PRICE: Requirement = Requirement::should(
    "cost.unknown-price",
    "The cost of a model with no known price is not reported as a plain zero.",
    |seen, check| {
        let manifest = seen.manifest();
        let cost = manifest
            .cost
            .as_ref()
            .ok_or_else(|| Unjudged::unsupported("the manifest has no `[cost]`"))?;
        // Until the model's answer, which states its usage, has been taken in, zero is the truth.
        control(seen.one::<RunOver>()?.failure.is_none(), "the run did not end well")?;

        let purpose = if manifest.daemon.is_some() { "status" } else { "run" };
        let command = seen.matching(|command: &Command| command.purpose == purpose)?.pop();
        let output = seen.find(|output: &CommandOutput| {
            output.stream == Stream::Stdout
                && command.as_ref().is_some_and(|command| command.number == output.command)
        })?;
        let missed = || {
            Unjudged::because(format!("`cost.usd` finds no amount on the stdout of `{purpose}`"))
        };
        let text = output.text.tail.as_ref().unwrap_or(&output.text.text);
        let StatedCost { usd, marked_unknown } = cost.stated_in(text).ok_or_else(missed)?;
        if !marked_unknown {
            let usd: f64 = usd.and_then(|usd| usd.trim().parse().ok()).ok_or_else(missed)?;
            let expected = "an estimate, or a mark that the cost is unknown";
            check.that(
                usd != 0.0,
                expected,
                "a cost of 0 for tokens that were used",
                output.place(),
            );
        }
        Ok(())
    },
)
.needs(&[Capability::Cost]);
