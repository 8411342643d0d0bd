use std::collections::BTreeMap;
use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};

use runcert_harness::evidence::facts::VerbReply;
use runcert_harness::evidence::sha256_hex;
use runcert_harness::provider::resources::ARCHIVE;
use serde::Deserialize;

use super::facts::Content;
use super::prelude::*;
use super::wire::Receipt;

struct Workspace {
    thing: Thing,
    folder: PathBuf,
    source: BTreeMap<String, Content>,
}

pub static SCENARIO: Scenario = super::scenario(
    "evidence",
    "Archive workspaces with evidence at and past the limits, unreadable, and across a kill.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let few = || {
        [
            ("report.txt".to_owned(), b"passed\n".to_vec()),
            ("logs/é 1.bin".to_owned(), vec![0xff, 0, b'\r']),
        ]
    };
    let many = |count| {
        (0..count).map(|number| (format!("{number}.log"), format!("{number}").into_bytes()))
    };
    let large = || (0..4).map(|number| (format!("{number}.core"), vec![0; 8 << 20]));

    let workspaces = [
        workspace(&rig, "with-a-link", few())?,
        workspace(&rig, "256-files", many(256))?,
        workspace(&rig, "257-files", many(257))?,
        workspace(&rig, "32-mib", large())?,
        workspace(&rig, "32-mib-and-a-byte", large().chain(many(1)))?,
    ];
    let elsewhere = rig.stage.layout.outside().join("not-evidence.txt");
    write(&elsewhere, "someone's")?;
    symlink(elsewhere, workspaces[0].folder.join("link.txt"))?;
    let things = workspaces.each_ref().map(|workspace| workspace.thing.clone());
    rig.ended("op-evidence", &things)?;
    let pass = rig.reconcile("op-evidence", &[(Topic::Evidence, Fate::Released, &things)])?;
    workspaces.iter().for_each(|workspace| expect_copy(&rig, "a pass", &pass, workspace));

    // The pass dies the moment that the original is destroyed.
    let killed = workspace(&rig, "archived-before-the-kill", few())?;
    rig.ended("op-killed", from_ref(&killed.thing))?;
    rig.kill_pass("op-killed", ARCHIVE, &killed.thing, Side::After)?;
    let pass =
        rig.reconcile("op-killed", &[(Topic::Evidence, Fate::Ends, from_ref(&killed.thing))])?;
    expect_copy(&rig, "the pass after a killed one", &pass, &killed);

    // What cannot be copied yet must still be there when it can.
    let closed = workspace(&rig, "with-an-unreadable-file", few())?;
    rig.ended("op-unreadable", from_ref(&closed.thing))?;
    let report = closed.folder.join("report.txt");
    fs::set_permissions(&report, Permissions::from_mode(0o000))?;
    rig.reconcile("op-unreadable", &[(Topic::Evidence, Fate::Fails, from_ref(&closed.thing))])?;
    if report.exists() {
        fs::set_permissions(&report, Permissions::from_mode(0o600))?;
    }
    let pass =
        rig.reconcile("op-unreadable", &[(Topic::Evidence, Fate::Ends, from_ref(&closed.thing))])?;
    expect_copy(&rig, "the pass after a failed one", &pass, &closed);
    Ok(())
}

fn workspace(
    rig: &Rig,
    id: &str,
    files: impl IntoIterator<Item = (String, Vec<u8>)>,
) -> Story<Workspace> {
    let folder = rig.stage.layout.outside().join(id);
    let mut source = BTreeMap::new();
    for (name, content) in files {
        write(&folder.join(&name), &content)?;
        source.insert(name, Content { bytes: content.len() as u64, sha256: sha256_hex(&content) });
    }
    let thing = rig.remote_with(Kind::Workspace, id, |item| item.evidence = Some(folder.clone()));
    Ok(Workspace { thing, folder, source })
}

fn expect_copy(rig: &Rig, case: &str, pass: &VerbReply, workspace: &Workspace) {
    let receipt = pass.json.as_ref().and_then(|json| Receipt::deserialize(json).ok());
    let dispositions = receipt.into_iter().flat_map(|receipt| receipt.dispositions);
    let saved = dispositions
        .filter(|one| one.identity == workspace.thing.identity)
        .filter_map(|one| one.saved);
    let copies = saved.flat_map(|saved| saved.files).filter_map(|file| {
        let copy = Some(rig.stage.project.root.join(&file.copy)).filter(|copy| copy.is_file())?;
        Some((file.copy, sha256_hex(&fs::read(copy).ok()?)))
    });
    let Workspace { thing, source, .. } = workspace;
    let answer = Answer::Saved {
        workspace: thing.clone(),
        source: source.clone(),
        copies: copies.collect(),
    };
    rig.due(Topic::Evidence, &format!("{case}, for {thing}"), pass.command, answer);
}
