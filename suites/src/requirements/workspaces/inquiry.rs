//! One command under examination, and the wording of what is wrong with it.

use std::fmt::{Debug, Display};
use std::path::Path;
use std::rc::Rc;

use runcert_harness::evidence::{At, Evidence};
use runcert_harness::verdict::{Breach, Checks, Unjudged, VerbRule, Witness, Witnessed};
use runcert_scenarios::workspace_lifecycle::contract::Code;
use runcert_scenarios::workspace_lifecycle::facts::{Call, Case, Step, Survey};

pub struct Inquiry<'a> {
    pub case: &'a Case,
    pub call: &'a Call,
    pub before: &'a Survey,
    pub after: &'a Survey,
    pub evidence: &'a Evidence,
    pub check: &'a mut Checks,
    pub place: String,
}

pub fn steps(evidence: &Evidence) -> Result<Rc<Vec<At<Step>>>, Unjudged> {
    Ok(evidence.derived(|| evidence.all::<Step>())?)
}

/// Returns the steps that were judged.
pub fn each_step(
    evidence: &Evidence,
    check: &mut Checks,
    wanted: impl Fn(&Step) -> bool,
    judge: impl Fn(&mut Inquiry),
) -> Result<Vec<Witnessed>, Unjudged> {
    let mut judged = Vec::new();
    for step in steps(evidence)?.iter().filter(|step| wanted(step)) {
        judge(&mut Inquiry::of(step, evidence, check));
        judged.push(step.witness());
    }
    Ok(judged)
}

impl<'a> Inquiry<'a> {
    pub fn of(step: &'a At<Step>, evidence: &'a Evidence, check: &'a mut Checks) -> Self {
        let Step { case, call, before, after, .. } = &step.fact;
        Self { case, call, before, after, evidence, check, place: step.place() }
    }

    /// Gives `holds` back, so that what depends on it can be left out.
    pub fn that(&mut self, holds: bool, clause: &'static str, observed: impl Display) -> bool {
        self.obeys(VerbRule::Clause(clause), holds, clause, observed)
    }

    /// The same, where what is expected is worded for this step.
    pub fn obeys(
        &mut self,
        rule: VerbRule,
        holds: bool,
        expected: impl Display,
        observed: impl Display,
    ) -> bool {
        if !holds {
            let short =
                |text: String| text.replace(&format!("{}/", self.case.folder.display()), "");
            let expected = format!("{}, `{}`: {expected}", self.case.name, self.call.verb);
            let cause = Breach::Verb { verb: self.call.verb.to_string(), rule };
            self.check.fail(cause, short(expected), short(observed.to_string()), &self.place);
        }
        holds
    }

    pub fn equal<T: PartialEq + Debug>(&mut self, what: &'static str, expected: T, observed: T) {
        self.obeys(
            VerbRule::Clause(what),
            expected == observed,
            format!("{what} {expected:?}"),
            format!("{observed:?}"),
        );
    }

    /// One violation for all of `breaches`, which names the first few.
    pub fn none(&mut self, expected: &'static str, breaches: impl IntoIterator<Item = String>) {
        let mut breaches: Vec<String> = breaches.into_iter().collect();
        if breaches.len() > 4 {
            let more = breaches.split_off(3).len();
            breaches.push(format!("and {more} more"));
        }
        self.that(breaches.is_empty(), expected, breaches.join("; "));
    }

    pub fn succeeded(&mut self) -> bool {
        self.obeys(VerbRule::Answers, self.call.succeeded(), "it succeeds", self.call.outcome())
    }

    pub fn carries(&self, codes: &[Code]) -> bool {
        self.call.code().is_some_and(|given| self.spelled(codes).contains(&given))
    }

    pub fn refused(&mut self, codes: &[Code]) {
        let expected = format!("it is refused with {}", self.spelled(codes).join(" or "));
        self.obeys(VerbRule::Refuses, self.carries(codes), expected, self.call.outcome());
    }

    fn spelled(&self, codes: &[Code]) -> Vec<String> {
        let contract = self.evidence.manifest().workspaces.as_ref();
        let prefix = contract.map_or("", |contract| &contract.code_prefix);
        codes.iter().map(|code| format!("{prefix}{code}")).collect()
    }

    /// Whether `path` lies in a worktree that is the runner's.
    pub fn is_own(&self, path: &Path) -> bool {
        self.case.own.iter().any(|own| path.starts_with(&own.path) && own.path != own.repository)
    }
}
