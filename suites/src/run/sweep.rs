//! Plays the crash points of a sweep.

use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{io, thread};

use runcert_harness::evidence::Evidence;
use runcert_harness::manifest::Capability;
use runcert_harness::stage::Scenario;
use runcert_harness::trace::Sweep;
use runcert_scenarios::crash_recovery::whereabouts;

use super::{Options, Session};
use crate::sweep::{WHEREABOUTS, plan};

/// Plays a scenario, and if it is swept, each chosen point in a folder of its own.
pub(super) fn play(
    session: &Session,
    scenario: &Scenario,
    options: &Options,
    out: &Path,
    folder: &str,
) -> io::Result<()> {
    if !scenario.setup.swept {
        return session.play(scenario, out, folder);
    }
    session.play_as(scenario, options.sweep.sweep(), out, folder)?;
    let survey = Evidence::open(&out.join(folder)).map_err(io::Error::other)?;
    let planned = plan(&survey, folder).1;
    let sweeps_declared_state = !planned.is_empty() && scenario.needs.contains(&Capability::State);
    let queue = Mutex::new(planned.into_iter());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        let mut points =
            std::iter::from_fn(next).take_while(|_| session.interrupt.signal().is_none());
        points.try_for_each(|(point, folder)| {
            session.play_as(scenario, Sweep::At(point), out, &folder)
        })
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs()).map(|_| scope.spawn(work)).collect();
        if sweeps_declared_state && session.interrupt.signal().is_none() {
            session.play(&whereabouts::SCENARIO, out, &format!("{folder}/{WHEREABOUTS}"))?;
        }
        workers.into_iter().try_for_each(|worker| worker.join().expect("a play does not panic"))
    })
}
