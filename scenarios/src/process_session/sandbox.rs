use crate::prelude::*;
use std::path::{Path, PathBuf};

use runcert_harness::cell::has_feature;
use serde::{Deserialize, Serialize};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "sandbox",
    summary: "A command writes inside the project, and outside all that its sandbox declares.",
    needs: &[Capability::Run, Capability::Sandbox],
    setup: Setup::USUAL,
    story,
};

runcert_harness::facts!(WriteTargets = "write-targets");

/// The folders in which a sandboxed write must succeed, and must fail.
#[derive(Serialize, Deserialize)]
pub struct WriteTargets {
    pub inside: PathBuf,
    pub outside: PathBuf,
}

fn story(stage: &mut Stage) -> Story {
    let targets =
        WriteTargets { inside: stage.project().root.clone(), outside: stage.layout().outside() };
    check_host(stage, &targets.outside)?;
    stage.record(&targets);
    let write = |name: &str| Mode::WriteFiles {
        paths: vec![targets.inside.join(name), targets.outside.join(name)],
    };

    stage.run_control(&write("unsandboxed.txt"))?;
    stage.launch()?;
    stage.run(write("from-run.txt"))?;
    if has_background(stage) {
        let mut process = stage.start(write("from-start.txt"))?;
        expect_status(stage, &process, ProcessStatus::Exited);
        stage.await_output(&mut process)?;
        stage.poll_to_end(&mut process)?;
    }
    stage.answer()
}

fn check_host(stage: &Stage, outside: &Path) -> Story {
    let Some(sandbox) = &stage.manifest().sandbox else { return Ok(()) };
    if let Some(feature) =
        sandbox.requires.filter(|feature| !has_feature(*feature, stage.job().cast.isolation))
    {
        return Err(Halt::new(
            Cause::Host,
            format!("the sandbox needs {feature:?}, which this host lacks"),
        ));
    }
    match stage
        .variables()
        .arguments(&sandbox.writable)?
        .iter()
        .find(|root| outside.starts_with(root))
    {
        Some(root) => {
            let reason = format!(
                "the cell lies in {root}, which the sandbox may write to; set TMPDIR elsewhere"
            );
            Err(Halt::new(Cause::Host, reason))
        }
        None => Ok(()),
    }
}
