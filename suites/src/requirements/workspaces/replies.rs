//! The form of a reply.

use runcert_harness::evidence::facts::Exit;
use runcert_harness::verdict::VerbRule;
use runcert_scenarios::workspace_lifecycle::contract::Verb;

use super::inquiry::Inquiry;

pub fn is_well_formed(step: &mut Inquiry) {
    let call = step.call;
    let problem = match call.reply() {
        Err(error) => error.to_string(),
        Ok(reply) if reply.error.is_some() == (call.exit == Exit::SUCCESS) => {
            let error = if reply.error.is_some() { "an error" } else { "no error" };
            format!("it {} with {error}", call.exit)
        }
        Ok(reply) => match call.verb {
            _ if reply.error.is_some() => return,
            Verb::Get => return,
            Verb::List if reply.workspaces.is_some() => return,
            Verb::Remove if reply.removed.is_some() => return,
            Verb::List | Verb::Remove => "its result is missing".to_owned(),
            _ if reply.workspace.is_some() => return,
            _ => "`workspace` is missing".to_owned(),
        },
    };
    step.obeys(
        VerbRule::FitsSchema,
        false,
        "a reply that fits the schema and the exit code",
        problem,
    );
}
