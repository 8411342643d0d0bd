//! What the stories of this suite act through: the runner's verbs on one side, the provider on the other.

use std::path::PathBuf;
use std::{fs, io};

use runcert_harness::driver::VerbInFlight;
use runcert_harness::evidence::facts::{Cause, Halt, Moment};
use runcert_harness::manifest::Retained;
use runcert_harness::project::token;
use runcert_harness::provider::retained::api::{CREATE, DISPATCH, Mode};
use runcert_harness::provider::retained::{Launcher, Remote, World};
use runcert_harness::provider::{Hold, Provider, Route, Rule, Side};
use runcert_harness::stage::{Stage, Story};
use serde::Deserialize;
use serde_json::{Value, json};

use super::contract::{ControlRef, Request, Start};
use super::facts::{AdmissionsSeen, Case, ExpectedReply};
use super::records::{read_admissions, read_journal};

pub struct Rig<'a> {
    pub stage: &'a mut Stage,
    pub provider: Provider,
    pub remote: Remote,
    pub admissions: PathBuf,
    /// Where the admission records lie while their folder is out of order.
    pub set_aside: PathBuf,
    pub journal: PathBuf,
    section: Retained,
}

/// A verb that has been started.
pub struct Pending {
    verb: VerbInFlight,
    due: ExpectedReply,
    before: World,
}

/// Plays a story, and then ends the provider's runs, which are not the runner's to end.
pub fn play(stage: &mut Stage, story: impl FnOnce(&mut Rig) -> Story) -> Story {
    let mut rig = Rig::open(stage)?;
    let told = story(&mut rig);
    rig.remote.change(|state| state.end_every_run())?;
    told
}

impl<'a> Rig<'a> {
    fn open(stage: &'a mut Stage) -> Story<Self> {
        let section = stage.manifest.retained.clone();
        let section = section
            .ok_or_else(|| Halt::new(Cause::Mismatch, "the manifest has no `[retained]`"))?;
        let (admissions, journal) = (
            crate::verbs::place(stage, &section.admission_folder)?,
            crate::verbs::place(stage, &section.journal_file)?,
        );
        let set_aside = admissions.with_added_extension("aside");
        let (provider, recorder) = (stage.provider.clone(), stage.coordinator.recorder.clone());
        let remote = Remote::serve(
            &provider,
            Launcher {
                reaper: stage.own.reaper.clone(),
                probe: stage.own.probe.clone(),
                patience: stage.coordinator.step_limit(),
            },
            &recorder,
        );
        let folders = [admissions.clone(), set_aside.clone()];
        provider.observe(move |call| {
            if call.is(CREATE) || call.is(DISPATCH) {
                let records = folders.iter().flat_map(|folder| read_admissions(folder)).collect();
                recorder.record(&AdmissionsSeen { call: call.number, records });
            }
        });
        Ok(Self { stage, provider, remote, admissions, set_aside, journal, section })
    }

    /// Runs a verb, and gives its reply if that fits the contract.
    pub fn ask<R: Request>(
        &mut self,
        label: &str,
        request: &R,
        due: ExpectedReply,
    ) -> Story<Option<R::Reply>> {
        let pending = self.begin(label, request, due)?;
        Ok(R::Reply::deserialize(self.end(pending)?).ok())
    }

    /// The same while the provider goes wrong.
    pub fn ask_despite<R: Request>(
        &mut self,
        rule: Rule,
        label: &str,
        request: &R,
        due: ExpectedReply,
    ) -> Story {
        self.provider.inject(rule);
        self.ask(label, request, due)?;
        self.provider.heal();
        Ok(())
    }

    /// A start that the rest of the story rests on.
    pub fn start(
        &mut self,
        label: &str,
        material: &Start,
        due: ExpectedReply,
    ) -> Story<ControlRef> {
        let started = self.ask(label, material, due)?.map(|started| started.control_ref);
        let world = self.remote.world();
        let started =
            started.filter(|run| world.run(&run.environment_id, &run.ids.execution_id).is_some());
        started
            .ok_or_else(|| Halt::new(Cause::RunnerEnded, format!("`start` gave no run: {label}")))
    }

    pub fn fresh_run(&mut self, mode: Mode) -> Story<(Start, ControlRef)> {
        let material = self.material(mode);
        let run = self.start("a fresh start", &material, ExpectedReply::Started)?;
        Ok((material, run))
    }

    pub fn begin<R: Request>(
        &mut self,
        label: &str,
        request: &R,
        due: ExpectedReply,
    ) -> Story<Pending> {
        let before = self.remote.world();
        let (program, request) = (&self.stage.program, json!(request));
        let mut verb = program.begin_verb(label, R::NAME, R::verb(&self.section), &request)?;
        verb.allowance = super::requests::time_granted(&request);
        Ok(Pending { verb, due, before })
    }

    /// A verb that hangs halts the story, and its case is recorded all the same.
    pub fn end(&mut self, Pending { verb, due, before }: Pending) -> Story<Value> {
        let command = verb.command.number;
        let reply = self.stage.program.end_verb(verb);
        let admissions =
            [&self.admissions, &self.set_aside].map(|folder| read_admissions(folder)).concat();
        let (after, journal) = (self.remote.world(), read_journal(&self.journal));
        self.stage.coordinator.record(&Case { command, due, before, after, admissions, journal });
        Ok(reply?.json.unwrap_or_default())
    }

    /// Runs a verb up to a point in one of its calls to the provider, and does `meanwhile` there.
    /// The call then goes on, unless the hold was cut.
    pub fn ask_through<R: Request>(
        &mut self,
        (route, side): (Route, Side),
        label: &str,
        request: &R,
        due: ExpectedReply,
        meanwhile: impl FnOnce(&mut Self, &Pending, &Hold) -> Story,
    ) -> Story {
        let hold = self.provider.hold(route, side);
        let pending = self.begin(label, request, due)?;
        if let Err(halt) = crate::verbs::await_held(self.stage, &hold, &pending.verb, route) {
            // What was due at the hold never was.
            return self.end(Pending { due: ExpectedReply::Unsettled, ..pending }).and(Err(halt));
        }
        meanwhile(self, &pending, &hold)?;
        hold.open();
        self.end(pending).map(drop)
    }

    pub fn kill_at(&mut self, point: (Route, Side), label: &str, request: &impl Request) -> Story {
        self.ask_through(point, label, request, ExpectedReply::Unsettled, |rig, pending, hold| {
            rig.stage.program.kill_verb(&pending.verb)?;
            hold.cut();
            rig.stage.watch.inspect(Moment::AfterKill)
        })
    }

    /// Moves away whatever stands in the place of the admission folder, and so deletes nothing.
    pub fn clear_admissions(&self) -> Story {
        match fs::rename(&self.admissions, self.admissions.with_added_extension(token(8))) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            moved => Ok(moved?),
        }
    }
}
