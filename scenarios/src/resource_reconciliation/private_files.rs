use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;

use walkdir::WalkDir;

use super::facts::Modes;
use super::prelude::*;
use super::replacements::Replacements;

const OPERATION: &str = "op-private";

pub static SCENARIO: Scenario = super::scenario(
    "private-files",
    "Watch an operation's files being changed, and read their modes.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let evidence = rig.stage.layout.outside().join("evidence");
    write(&evidence.join("logs/readable-by-all.log"), "passed")?;
    let things = [
        rig.remote_with(Kind::Workspace, "with-evidence", |item| item.evidence = Some(evidence)),
        rig.remote(Kind::Agent, "second"),
    ];
    rig.begin(OPERATION, &things[..1])?;

    let files = rig.files(OPERATION)?;
    let mut watched = [Replacements::watch(files.record)?, Replacements::watch(files.registry)?];
    rig.register(OPERATION, &things[1..], false)?;
    watched.iter_mut().try_for_each(Replacements::look)?;
    rig.set_status(OPERATION, Status::Succeeded)?;
    watched.iter_mut().try_for_each(Replacements::look)?;
    rig.reconcile(OPERATION, &[(Topic::Durable, Fate::Released, &things)])?;
    for file in watched {
        rig.stage.coordinator.record(&file.finish()?);
    }

    let (mut files, mut folders) = (BTreeMap::new(), BTreeMap::new());
    for entry in WalkDir::new(rig.state()?) {
        let entry = entry?;
        let modes = match entry.file_type() {
            kind if kind.is_dir() => &mut folders,
            kind if kind.is_file() => &mut files,
            _ => continue,
        };
        modes.insert(
            entry.path().display().to_string(),
            entry.metadata()?.permissions().mode() & 0o777,
        );
    }
    rig.stage.coordinator.record(&Modes { files, folders });
    Ok(())
}
