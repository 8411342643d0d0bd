//! One play, and many recoveries: each begins with the files as they were at a crash point.

use std::collections::VecDeque;

use runcert_harness::evidence::facts::{
    Cause, Crashed, Halt, Moment, Point, PointMissed, PowerCut, PowerWasCut, RecoveryOver, Rewound,
};
use runcert_harness::manifest::{SessionIn, Variables};
use runcert_harness::picture::{Camera, Fingerprints, Picture};
use runcert_harness::stage::{Stage, Story, look_at_the_end};
use runcert_harness::trace::Sweep;
use runcert_harness::watch::{Album, Page};

use super::crash::{declared_state, under_way};
use super::shortage::abandon;

pub(super) struct Rewinder {
    camera: Camera,
    /// As they were when the play was over.
    variables: Variables,
    left: VecDeque<Start>,
    /// For a cell that is kept: the files after the first recovery.
    to_show: Option<Picture>,
}

/// One state, and all the crashes that leave it.
struct Start {
    picture: Picture,
    knows_session: bool,
    crashes: Vec<(Point, Option<PowerCut>)>,
}

pub(super) fn keep_states(stage: &Stage) -> Story {
    let conditions = &stage.job.conditions;
    let wanted =
        if let Sweep::Replay(points) = &conditions.sweep { points.clone() } else { Vec::new() };
    let state = declared_state(stage)?;
    let camera = Camera::new(stage.layout.writable(), move |path| state.name(path).is_some());
    let (flush, printed) = (stage.watch.probes.flusher()?, stage.program.printed_by_runs());
    let catch_up = move || {
        flush();
        printed()
    };
    let (power_cuts, recorder) =
        (conditions.power_cuts.clone(), stage.coordinator.recorder.clone());
    let album = Album::open(camera, wanted, power_cuts.unwrap_or_default(), recorder, catch_up)?;
    under_way(stage)?.keep_in(album);
    Ok(())
}

/// False once each state has had its recovery. After a real kill, the first begins with what that left.
pub(super) fn rewind(stage: &mut Stage, rewinder: &mut Option<Rewinder>) -> Story<bool> {
    let is_real = rewinder.is_none() && matches!(stage.job.conditions.sweep, Sweep::At(_));
    let rewinder = match rewinder {
        Some(rewinder) => rewinder,
        None => rewinder.insert(Rewinder::open(stage)?),
    };
    let Some(Start { picture, knows_session, crashes }) = rewinder.left.pop_front() else {
        rewinder.to_show.iter().try_for_each(|picture| rewinder.camera.restore(picture))?;
        return Ok(false);
    };
    let (point, has_power_cut) =
        (crashes[0].0.clone(), crashes.iter().any(|(_, cut)| cut.is_some()));
    if !is_real {
        if stage.job.keep && rewinder.to_show.is_none() {
            rewinder.to_show = Some(rewinder.camera.take()?);
        }
        rewinder.camera.restore(&picture)?;
        let mut variables = rewinder.variables.clone();
        if !knows_session {
            variables.unset("session");
        }
        stage.program.swap_variables(&mut variables);
        stage.driver = stage.another_driver();
    }
    stage.coordinator.record(&Rewound { crashes });
    if has_power_cut {
        stage.coordinator.record(&PowerWasCut {});
    }
    if !is_real {
        stage.coordinator.record(&Crashed { file: point.file.clone(), point, pids: Vec::new() });
        stage.watch.inspect(Moment::AfterKill)?;
    }
    Ok(true)
}

/// Makes the checks that end a scenario, and leaves no process for the next recovery to meet.
pub(super) fn end_recovery(stage: &mut Stage, halt: Option<Halt>) -> Story {
    let is_the_runners = |halt: &Halt| !matches!(halt.cause, Cause::Host | Cause::NotOffered);
    let is_whole = halt.is_none();
    match halt {
        Some(halt) if !is_the_runners(&halt) => return Err(halt),
        halt => halt.iter().for_each(|halt| stage.coordinator.record(halt)),
    }
    look_at_the_end(stage, is_whole).err().inspect(|halt| stage.coordinator.record(halt));
    abandon(stage)?;
    stage.program.close_output();
    stage.watch.probes.catch_up()?;
    stage.coordinator.record(&RecoveryOver {});
    Ok(())
}

impl Rewinder {
    fn open(stage: &mut Stage) -> Story<Self> {
        let unkept = || Halt::new(Cause::Harness, "the story has no `keep-states` step");
        let mut album = under_way(stage)?.take_album().ok_or_else(unkept)?;
        stage.driver.take_note();
        match stage.job.conditions.sweep.clone() {
            Sweep::At(point) => album.keep(point)?,
            _ => abandon(stage)?,
        }
        for point in album.missed() {
            stage.coordinator.record(&PointMissed { point: point.clone() });
        }
        let (commands, id) = (&stage.manifest.commands, stage.program.variable("session"));
        let (mut prints, mut known, mut left) =
            (Fingerprints::default(), Vec::new(), VecDeque::new());
        for Page { point, pictures, printed } in album.pages {
            for (cut, picture) in pictures {
                let knows_session = match commands.session_in {
                    _ if commands.choose_session() => true,
                    SessionIn::FileName => picture.has_in_a_name(&id),
                    SessionIn::Stdout | SessionIn::Stderr => printed.contains(&id),
                };
                let key = (prints.of(&picture), knows_session);
                let place = known.iter().position(|other| *other == key).unwrap_or_else(|| {
                    left.push_back(Start { picture, knows_session, crashes: Vec::new() });
                    known.push(key);
                    known.len() - 1
                });
                left[place].crashes.push((point.clone(), cut));
            }
        }
        Ok(Self { camera: album.camera, variables: stage.program.variables(), left, to_show: None })
    }
}
