//! A saved copy of a runner's ledger, read as the contract describes it. It shares nothing with
//! the reference runner, so that a mistake in one shows up against the other.

mod actions;
mod cursor;
mod reader;
mod record;
pub mod schema;
mod tool;

use std::rc::Rc;

use runcert_harness::manifest::LedgerMap;
use runcert_harness::verdict::RecordKind;
use serde_json::Value;

pub(crate) use actions::Action;
pub(crate) use cursor::{Cursor, Span};
use reader::{Reader, Unparsed};
pub(crate) use record::Record;
use record::Source;
pub(crate) use tool::LedgerTool;

use crate::requirements::prelude::*;

pub(crate) const OBSERVATION: &str = "agent.runtime.tool_observation";
pub(crate) const RECEIPT: &str = "agent.runtime.action_receipt";
pub(crate) const APPROVED: &str = "agent.runtime.tool_confirmation.approved";
pub(crate) const RECONCILED: &str = "agent.runtime.process_session.reconciled_after_runner_restart";
pub(crate) const RECONCILED_EVENT: &str = "process_session.reconciled_after_runner_restart";
pub(crate) const PROCESS_SESSIONS: &str = "runtime/process-sessions/";

/// Each surface that a runner may show to anyone, by the start of its path. Receipts
/// are lines of the agent db.
pub(crate) const PUBLIC_SURFACES: [(&str, &str); 7] = [
    ("task", "runtime/tasks/"),
    ("event", "runtime/events/"),
    ("agent-db", "agent.db"),
    ("conversation", "conversations/"),
    ("activity", "activity.jsonl"),
    ("output", "output.jsonl"),
    ("runtime-state", "runtime/agents/"),
];

/// The records of this scenario's runs. Those of other runs are left out.
#[derive(Default)]
pub(crate) struct Ledger {
    /// The evidence folder of this copy.
    pub(crate) folder: String,
    pub(crate) map: LedgerMap,
    pub(crate) tasks: Vec<Record>,
    pub(crate) events: Vec<Record>,
    pub(crate) db: Vec<Record>,
    pub(crate) messages: Vec<Record>,
    pub(crate) state: Option<Record>,
    pub(crate) processes: Vec<Record>,
    pub(crate) transcripts: Vec<Record>,
    pub(crate) unparsed: Vec<Unparsed>,
    /// What could not be copied out of the cell.
    pub(crate) unread: Vec<String>,
}

impl Ledger {
    /// The ledger once the run was over, as it is, readable or not.
    pub(crate) fn as_found(seen: &Evidence) -> Result<Rc<Self>, Unjudged> {
        // Half a run's ledger lacks much that a whole one must have.
        seen.story_is_whole()?;
        seen.derived(|| Self::read(seen, &Self::copy_at(seen, Moment::RunOver)?))
    }

    /// The ledger once the run was over, provided that all of it could be read.
    pub(crate) fn last(seen: &Evidence) -> Result<Rc<Self>, Unjudged> {
        let ledger = Self::as_found(seen)?;
        ledger.is_readable().map(|()| ledger)
    }

    pub(crate) fn at(seen: &Evidence, moment: Moment) -> Result<Self, Unjudged> {
        Self::of(seen, &Self::copy_at(seen, moment)?)
    }

    pub(crate) fn of(seen: &Evidence, copy: &LedgerCopy) -> Result<Self, Unjudged> {
        let ledger = Self::read(seen, copy)?;
        ledger.is_readable().map(|()| ledger)
    }

    fn copy_at(seen: &Evidence, moment: Moment) -> Result<LedgerCopy, Unjudged> {
        Ok(seen.find(|copy: &LedgerCopy| copy.moment == moment)?.fact)
    }

    fn is_readable(&self) -> Held {
        if let Some(unread) = self.unread.first() {
            return Err(Unjudged::because(format!("the ledger could not be copied: {unread}")));
        }
        control(self.unparsed.is_empty() && !self.db.is_empty(), "it depends on ledger.readable")
    }

    fn read(seen: &Evidence, copy: &LedgerCopy) -> Result<Self, Unjudged> {
        let seeded = seen.one::<Seeded>()?;
        let map = seen.manifest().ledger.clone().unwrap_or_default();
        let mut ledger = Self {
            folder: copy.folder.clone(),
            map,
            unread: copy.unread.clone(),
            ..Self::default()
        };
        let state_file = format!("runtime/agents/{}.json", seeded.agent_id);
        let mut reader = Reader::default();
        for file in seen.files_under(&copy.folder) {
            let name = &file[copy.folder.len()..];
            let log = |folder: &str| name.starts_with(folder) && name.ends_with(".jsonl");
            let session = name
                .strip_prefix(PROCESS_SESSIONS)
                .filter(|rest| !rest.contains('/') && rest.ends_with(".json"));
            match session {
                Some(rest) if rest.ends_with(".output.json") => {
                    ledger.transcripts.extend(reader.document(
                        seen,
                        file,
                        RecordKind::Transcript,
                    )?);
                }
                Some(_) => {
                    ledger.processes.extend(reader.document(seen, file, RecordKind::Process)?)
                }
                None if name == state_file => {
                    ledger.state = reader.document(seen, file, RecordKind::State)?
                }
                None if name == "agent.db" => {
                    ledger.db = reader.log(seen, file, RecordKind::DbLine)?
                }
                None if log("runtime/tasks/") => {
                    ledger.tasks.extend(reader.log(seen, file, RecordKind::Task)?)
                }
                None if log("runtime/events/") => {
                    ledger.events.extend(reader.log(seen, file, RecordKind::Event)?)
                }
                None if log("conversations/") => {
                    ledger.messages.extend(reader.log(seen, file, RecordKind::Message)?)
                }
                None => {}
            }
        }
        ledger.unparsed = reader.unparsed;
        let further = seen.all::<FurtherTask>()?;
        let is_own =
            |run: &str| run == seeded.run_id || further.iter().any(|one| one.run_id == run);
        // A record without a run id is kept, for the schema to find fault with.
        for log in [&mut ledger.tasks, &mut ledger.events, &mut ledger.db, &mut ledger.messages] {
            log.retain(|record| record.get("runId").as_str().is_none_or(is_own));
        }
        ledger.drop_other_tools_processes();
        Ok(ledger)
    }

    /// A runner may keep records for the processes of its other tools too.
    fn drop_other_tools_processes(&mut self) {
        let foreign = self.db.iter().filter(|record| {
            record.get("tool").as_str().is_some_and(|tool| LedgerTool::named(tool).is_none())
        });
        let foreign: std::collections::HashSet<&str> =
            foreign.filter_map(|record| record.get("actionId").as_str()).collect();
        self.processes.retain(|record| !foreign.contains(record.text("startActionId")));
    }

    pub(crate) fn place(&self, name: &str) -> String {
        format!("{}{name}", self.folder)
    }

    pub(crate) fn state(&self) -> Result<&Record, Unjudged> {
        self.state.as_ref().ok_or_else(|| Unjudged::because("it depends on ledger.readable"))
    }

    /// The one process record.
    pub(crate) fn process(&self) -> Result<&Record, Unjudged> {
        match &self.processes[..] {
            [record] => Ok(record),
            _ => Err(Unjudged::because("it depends on record.single")),
        }
    }

    /// The transcript that `outputRef` names. That may start from the project, from `.agent` or
    /// from the record's own folder.
    pub(crate) fn transcript_by_reference(&self) -> Result<Option<&Record>, Unjudged> {
        let reference = self.process()?.text("outputRef");
        let reference = reference.strip_prefix("./").unwrap_or(reference);
        let reference = reference.strip_prefix(".agent/").unwrap_or(reference);
        let name = reference.strip_prefix(PROCESS_SESSIONS).unwrap_or(reference);
        let place = self.place(&format!("{PROCESS_SESSIONS}{name}"));
        Ok(self.transcripts.iter().find(|transcript| transcript.place == place))
    }

    pub(crate) fn transcript(&self) -> Result<&Record, Unjudged> {
        self.transcript_by_reference()?
            .ok_or_else(|| Unjudged::because("it depends on transcript.ref"))
    }

    pub(crate) fn of_type<'a>(&'a self, record_type: &'a str) -> impl Iterator<Item = &'a Record> {
        self.db.iter().filter(move |record| record.record_type() == record_type)
    }

    /// The audits of the four tools, in time order.
    pub(crate) fn audits(&self) -> impl Iterator<Item = (LedgerTool, &Record)> {
        self.db.iter().filter_map(|record| Some((record.audited_tool()?, record)))
    }

    pub(crate) fn audits_of(&self, wanted: LedgerTool) -> impl Iterator<Item = &Record> {
        self.audits().filter(move |(tool, _)| *tool == wanted).map(|(_, record)| record)
    }
}

/// The detail of every poll in any saved context bundle, once each and in the order first seen.
pub(crate) fn context_polls(seen: &Evidence) -> Result<Vec<Record>, Unjudged> {
    let seeded = seen.one::<Seeded>()?;
    let (mut polls, mut known) = (Vec::new(), std::collections::HashSet::new());
    for copy in seen.all::<LedgerCopy>()? {
        let file = format!(
            "{}runtime/context-bundles/{}/{}.json",
            copy.folder, seeded.agent_id, seeded.run_id
        );
        // At a gate the bundle may be missing, or caught half written.
        let Ok(bytes) = seen.file(&file) else { continue };
        let mut reader = Reader::default();
        reader.admit(seen, &file)?;
        let (file, holds) = (seen.saved_file(&file)?, RecordKind::ContextPoll);
        let source = Rc::new(Source { file, holds, is_log: false });
        let bundle: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let observations = bundle["observations"].as_array().into_iter().flatten();
        let details = observations
            .filter(|seen| seen["tool"] == "command.poll")
            .filter_map(|poll| poll["detail"].as_str());
        for detail in details.filter(|detail| known.insert((*detail).to_owned())) {
            polls.extend(reader.record(detail.as_bytes(), &source, 1));
        }
    }
    Ok(polls)
}
