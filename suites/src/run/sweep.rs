//! Plays the crash points of a sweep.

use std::path::Path;
use std::sync::Mutex;
use std::{io, thread};

use runcert_harness::evidence::Evidence;
use runcert_harness::evidence::facts::PowerCut;
use runcert_harness::lock::locked;
use runcert_harness::manifest::Capability;
use runcert_harness::stage::Scenario;
use runcert_harness::trace::Sweep;
use runcert_scenarios::crash_recovery::whereabouts;

use super::Session;
use crate::sweep::{Anyway, Plan, Screening, Try, WHEREABOUTS};

impl Session {
    /// The play that lists a sweep's points, or tries the one that `sweep` names.
    pub fn first_try(&self, scenario: &Scenario, sweep: Sweep, folder: &str) -> Try {
        let rewinds = scenario.setup.rewinds && self.manifest().driver.is_headless();
        Try {
            sweep,
            power_cuts: rewinds.then(|| PowerCut::ALL.to_vec()),
            folder: folder.to_owned(),
        }
    }

    /// Makes the `first` play of a swept scenario, and each that follows from it in a folder of its own.
    pub fn sweep(&self, scenario: &Scenario, first: &Try, out: &Path) -> io::Result<()> {
        self.play_as(scenario, first, out)?;
        let open = |folder: &str| Evidence::open(&out.join(folder)).map_err(io::Error::other);
        let survey = open(&first.folder)?;
        let plan = Plan::of(&survey, &first.folder);
        let tries = [&plan.replays[..], &plan.kills].concat();
        let sweeps_declared_state =
            !tries.is_empty() && scenario.needs.contains(&Capability::State);
        self.play_each(scenario, tries, out, || match sweeps_declared_state {
            true => {
                self.play(&whereabouts::SCENARIO, out, &format!("{}/{WHEREABOUTS}", first.folder))
            }
            false => Ok(()),
        })?;
        if self.interrupt.signal().is_some() || plan.replays.is_empty() {
            return Ok(());
        }
        let (anyway, mut screening) = (Anyway::of(&survey), Screening::default());
        for replay in &plan.replays {
            screening.add(&plan, &anyway, &open(&replay.folder)?, &replay.folder);
        }
        self.play_each(scenario, screening.kills(&plan), out, || Ok(()))
    }

    fn play_each(
        &self,
        scenario: &Scenario,
        tries: Vec<Try>,
        out: &Path,
        meanwhile: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        self.progress.expect(tries.len());
        let (workers, queue) = (tries.len().min(self.slots.most()), Mutex::new(tries.into_iter()));
        let goes_on = || self.interrupt.signal().is_none();
        let work = || {
            let mut own = std::iter::from_fn(|| locked(&queue).next()).take_while(|_| goes_on());
            own.try_for_each(|one| {
                self.play_as(scenario, &one, out).map(|()| self.progress.count())
            })
        };
        thread::scope(|scope| {
            let workers = Vec::from_iter((0..workers).map(|_| scope.spawn(work)));
            if goes_on() {
                meanwhile()?;
            }
            workers.into_iter().try_for_each(|worker| worker.join().expect("a play does not panic"))
        })
    }
}
