//! What the tests of the driver, the model and the watch share.

use std::io::{self, Write};
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use proptest::test_runner::{Config as ProptestConfig, RngSeed};
use serde_json::Value;

use crate::coordinator::Coordinator;
use crate::evidence::{Fact, Recorder};
use crate::manifest::{Deadlines, Manifest};

/// All that was recorded.
#[derive(Clone, Default)]
pub struct Tape(Arc<Mutex<Vec<u8>>>);

impl Write for Tape {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Tape {
    pub fn all<T: Fact>(&self) -> Vec<T> {
        let text = String::from_utf8_lossy(&self.0.lock().unwrap()).into_owned();
        // A file's bytes end in no newline, so a frame may begin within a line.
        let frames = text.match_indices(r#"{"Fact":"#).map(|(start, _)| {
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>().next()
        });
        let lines = frames.map(|frame| frame.unwrap().unwrap()["Fact"].take());
        let fitting = lines.filter(|line| line["kind"] == T::KIND);
        fitting.map(|mut line| serde_json::from_value(line["fact"].take()).unwrap()).collect()
    }
}

pub fn coordinator() -> (Rc<Coordinator>, Tape) {
    let tape = Tape::default();
    let recorder = Recorder::new(tape.clone(), Instant::now());
    (Rc::new(Coordinator::new(recorder, Deadlines::default(), 1.0)), tape)
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), cases, ..ProptestConfig::default() }
}

pub fn manifest(text: &str) -> Manifest {
    toml::from_str(&format!("format = 1\ncontract = 1\nname = 'test'\nprogram = 'sh'\n{text}"))
        .unwrap()
}

/// A reaper takes the exit status of every child, also those of other tests. So a test that starts
/// one is run again in a process of its own, in which this gives true.
pub fn is_alone() -> bool {
    const MARK: &str = "RUNCERT_TEST_ALONE";
    if std::env::var_os(MARK).is_some() {
        return true;
    }
    let mut again = std::process::Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", std::thread::current().name().unwrap()]).env(MARK, "1");
    let outcome = again.output().unwrap();
    let said = String::from_utf8_lossy(&outcome.stdout);
    assert!(outcome.status.success() && said.contains("1 passed"), "{said}");
    false
}
