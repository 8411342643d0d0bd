//! Sets the scene at the runner: operations, and what they own.

use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::stage::Story;
use serde::de::IgnoredAny;

use super::{Request, Rig, show};
use crate::resource_reconciliation::facts::Thing;
use crate::resource_reconciliation::wire::{Record, Register, Release, Resource, Shown, Status};

impl Rig<'_> {
    pub fn record(&mut self, operation: &str, record: Record) -> Story {
        if record.status.is_some_and(|status| status != Status::Running) {
            self.ended.insert(operation.to_owned());
        }
        let request = Request::Record(Record { operation: operation.to_owned(), ..record });
        self.arrange::<IgnoredAny>(&request).map(drop)
    }

    pub fn set_status(&mut self, operation: &str, status: Status) -> Story {
        self.record(operation, Record { status: Some(status), ..Record::default() })
    }

    /// Begins an operation that owns `things`.
    pub fn begin(&mut self, operation: &str, things: &[Thing]) -> Story {
        self.set_status(operation, Status::Running)?;
        self.register(operation, things, false)
    }

    /// An operation that owned `things` when it ended.
    pub fn ended(&mut self, operation: &str, things: &[Thing]) -> Story {
        self.begin(operation, things)?;
        self.set_status(operation, Status::Succeeded)
    }

    pub fn register(&mut self, operation: &str, things: &[Thing], shared: bool) -> Story {
        things.iter().try_for_each(|thing| {
            let request = Register { shared, ..self.registration(operation, thing) };
            self.arrange::<Resource>(&Request::Register(request)).map(drop)
        })
    }

    pub fn registration(&self, operation: &str, thing: &Thing) -> Register {
        Register {
            operation: operation.to_owned(),
            kind: self.section.kinds.spelling(thing.kind).to_owned(),
            identity: thing.identity.clone(),
            ..Register::default()
        }
    }

    /// The request that releases a thing under the id that the runner gave it.
    pub fn release_of(&mut self, operation: &str, thing: &Thing) -> Story<Request> {
        let Shown { resources, .. } = self.arrange(&show(operation))?;
        let resource = resources.into_iter().find(|resource| resource.identity == thing.identity);
        let unlisted = || Halt::new(Cause::Mismatch, format!("`show` does not list {thing}"));
        Ok(Request::Release(Release {
            operation: operation.to_owned(),
            id: resource.ok_or_else(unlisted)?.id,
        }))
    }
}
