use runcert_harness::project::new_repository;
use runcert_harness::provider::resources::STOP;

use super::prelude::*;

const CHANGED: [&str; 4] = ["deleted.txt", "modified.txt", "new/untracked é.txt", "staged.txt"];

pub static SCENARIO: Scenario = super::scenario(
    "forensics",
    "Reconcile failed operations whose changed files go with their resources.",
    story,
);

fn story(stage: &mut Stage) -> Story {
    let mut rig = Rig::open(stage);
    let changed = || Answer::Forensics(Some(CHANGED.map(String::from).into()));

    // Releasing either of these destroys what there is to record.
    let folder = rig.staging("with-the-checkout")?;
    let checkout = edited_checkout(Path::new(&folder.identity).join("checkout"))?;
    let undo = r#"printf seeded > "$0""#;
    let things = [
        rig.group_with_last_act("that undoes its edit", undo, &checkout.join("modified.txt"))?,
        folder,
    ];
    fail(&mut rig, "op-failed", &things, checkout)?;
    for (case, fate) in [("the first pass", Fate::Released), ("a second pass", Fate::Ends)] {
        let pass = rig.reconcile("op-failed", &[(Topic::Forensics, fate, &things)])?;
        rig.due(Topic::Forensics, case, pass.command, changed());
    }

    // The pass dies at its first release, and the checkout goes with the agent.
    let agent = [rig.remote(Kind::Agent, "with-the-checkout")];
    let checkout = edited_checkout(rig.stage.layout.outside().join("checkout"))?;
    fail(&mut rig, "op-killed", &agent, checkout.clone())?;
    rig.kill_pass("op-killed", STOP, &agent[0], Side::After)?;
    fs::remove_dir_all(&checkout)?;
    let pass = rig.reconcile("op-killed", &[(Topic::Forensics, Fate::Ends, &agent)])?;
    rig.due(Topic::Forensics, "the pass after a killed one", pass.command, changed());

    let things = rig.one_of_each("uncaptured")?;
    fail(&mut rig, "op-uncaptured", &things, checkout)?;
    let pass = rig.reconcile("op-uncaptured", &[(Topic::Forensics, Fate::Released, &things)])?;
    rig.due(Topic::Forensics, "a pass without the checkout", pass.command, Answer::Forensics(None));
    Ok(())
}

fn fail(rig: &mut Rig, operation: &str, things: &[Thing], checkout: PathBuf) -> Story {
    rig.begin(operation, things)?;
    rig.record(
        operation,
        Record { status: Some(Status::Failed), checkout: Some(checkout), ..Record::default() },
    )
}

/// A repository with one commit, and the [`CHANGED`] files.
fn edited_checkout(root: PathBuf) -> Story<PathBuf> {
    let seeded = ["untouched.txt", "deleted.txt", "modified.txt", "staged.txt"];
    seeded.iter().try_for_each(|name| write(&root.join(name), "seeded"))?;
    let repository = new_repository(&root, &seeded)?;

    let [deleted, written @ ..] = CHANGED;
    fs::remove_file(root.join(deleted))?;
    written.iter().try_for_each(|name| write(&root.join(name), "the operation's work"))?;
    let mut index = repository.index()?;
    index.add_path(Path::new("staged.txt"))?;
    index.write()?;
    Ok(root)
}
