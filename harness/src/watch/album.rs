//! Keeps the cell's files as they are at crash points, so that a recovery can be run from each.

use std::io;

use crate::evidence::Recorder;
use crate::evidence::facts::{Call, Point, PowerCut, StateKept};
use crate::picture::{Camera, Picture, Synced};
use crate::syscall::changes::Change;

pub struct Album {
    pub camera: Camera,
    pub pages: Vec<Page>,
    wanted: Vec<Point>,
    power_cuts: Vec<PowerCut>,
    synced: Synced,
    recorder: Recorder,
    /// Brings the evidence up to date, and gives what the runner has printed.
    catch_up: Box<dyn Fn() -> String + Send>,
}

pub struct Page {
    pub point: Point,
    /// As a kill leaves the files, and then as each power cut does.
    pub pictures: Vec<(Option<PowerCut>, Picture)>,
    pub printed: String,
}

impl Album {
    /// All that is on the disk now counts as synced.
    pub fn open(
        mut camera: Camera,
        wanted: Vec<Point>,
        power_cuts: Vec<PowerCut>,
        recorder: Recorder,
        catch_up: impl Fn() -> String + Send + 'static,
    ) -> io::Result<Self> {
        let (synced, catch_up) = (Synced::all_of(&camera.take()?), Box::new(catch_up));
        Ok(Self { camera, pages: Vec::new(), wanted, power_cuts, synced, recorder, catch_up })
    }

    /// A point that cannot be kept gets no page, and is left to a real kill.
    pub(super) fn before(&mut self, point: &Point) {
        if let Some(place) = self.wanted.iter().position(|wanted| wanted == point) {
            let point = self.wanted.swap_remove(place);
            let _ = self.keep(point);
        }
    }

    pub fn keep(&mut self, point: Point) -> io::Result<()> {
        let (picture, printed) = (self.camera.take()?, (self.catch_up)());
        let cut = |cut: &PowerCut| (Some(*cut), self.synced.after(*cut, &picture));
        let pictures =
            [(None, picture.clone())].into_iter().chain(self.power_cuts.iter().map(cut)).collect();
        self.recorder.record(&StateKept { point: point.clone() });
        self.pages.push(Page { point, pictures, printed });
        Ok(())
    }

    pub(super) fn follow(&mut self, change: &Change) {
        match change.call {
            _ if self.power_cuts.is_empty() => {}
            Call::Sync => {
                self.camera.take().iter().for_each(|all| self.synced = Synced::all_of(all))
            }
            _ => self.synced.follow(change),
        }
    }

    /// The points that the runner never came to.
    pub fn missed(&self) -> &[Point] {
        &self.wanted
    }
}
