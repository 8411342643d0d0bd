use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;

use nix::sys::inotify::{AddWatchFlags as On, InitFlags, Inotify};
use walkdir::WalkDir;

use super::facts::{Modes, Writes};
use super::prelude::*;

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
    let mut watched = Vec::new();
    for file in [files.record, files.registry] {
        let kernel = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC)?;
        let changes = On::IN_MODIFY | On::IN_DELETE | On::IN_MOVED_FROM | On::IN_MOVED_TO;
        kernel.add_watch(file.parent().unwrap_or(&file), changes)?;
        watched.push((file, kernel));
    }
    rig.register(OPERATION, &things[1..], false)?;
    rig.set_status(OPERATION, Status::Succeeded)?;
    rig.reconcile(OPERATION, &[(Topic::Durable, Fate::Released, &things)])?;
    for (file, kernel) in watched {
        let events = std::iter::from_fn(|| kernel.read_events().ok()).flatten();
        let (renames, others): (Vec<_>, Vec<_>) = events
            .filter(|event| event.name.as_deref() == file.file_name())
            .partition(|event| event.mask.contains(On::IN_MOVED_TO));
        rig.stage.coordinator.record(&Writes {
            file: file.display().to_string(),
            renamed_over: renames.len(),
            other: others.len(),
        });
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
