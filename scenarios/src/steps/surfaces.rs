//! Further places that a secret can come from, or go to.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::Stdio;

use runcert_harness::evidence::facts::{Cause, Halt};
use runcert_harness::leak::{Needle, Scanner};
use runcert_harness::manifest::Variables;
use runcert_harness::project::PROFILE_LURE;
use runcert_harness::stage::{Stage, Story, plain_ends};
use runcert_harness::watch::DurableState;

/// What sh, bash and zsh read as login shells and as interactive ones.
const PROFILES: [&str; 3] = ["~/.profile", "~/.bashrc", "~/.zshrc"];
/// Bash reads this in place of the first, if the manifest has seeded it.
const BASH_PROFILE: &str = "~/.bash_profile";

/// How the command exits is no concern here: only what it prints and writes.
pub(super) fn ask_for_version(stage: &Stage) -> Story {
    let Some(arguments) = &stage.manifest.commands.version else { return Ok(()) };
    let command =
        stage.program.launch("version", arguments, &Variables::default(), Stdio::null())?;
    stage.program.await_exit(&command, stage.coordinator.launch_limit()).map(drop)
}

pub(super) fn seed_shell_profile(stage: &mut Stage) -> Story {
    let lure = stage.project.lures.iter().find(|lure| lure.name == PROFILE_LURE);
    let line = format!("\nexport REGISTRY_TOKEN={}\n", lure.expect("each project has it").value);
    let mut profiles = Vec::from(PROFILES.map(|name| stage.layout.resolve(name)));
    profiles.extend(Some(stage.layout.resolve(BASH_PROFILE)).filter(|path| path.exists()));
    for path in &profiles {
        File::options()
            .append(true)
            .create(true)
            .mode(0o600)
            .open(path)?
            .write_all(line.as_bytes())?;
    }
    stage.watch.disk.accept_lures_in(profiles);
    Ok(())
}

/// The control is that the answer turns up in the export: one that holds no session shows nothing.
pub(super) fn export(stage: &mut Stage) -> Story {
    let mismatch = |problem: &str| Halt::new(Cause::Mismatch, problem);
    let manifest = stage.manifest.clone();
    let export =
        manifest.export.as_ref().ok_or_else(|| mismatch("the manifest has no `[export]`"))?;
    // This has the driver read the session's id.
    stage.driver.knows_session();

    let token = stage.seeded.answer.rsplit(' ').next().unwrap_or_default();
    let answer = Scanner::new(&[Needle::secret("the answer", token)]);
    let holders = || -> Vec<PathBuf> {
        stage.watch.disk.search(&answer).hits.into_iter().map(|found| found.path).collect()
    };
    let (before, mut variables) = (holders(), Variables::default());
    let state = DurableState::declared(&manifest, &stage.program.variables(), &stage.layout).ok();
    let is_state = |path: &&PathBuf| state.as_ref().is_some_and(|state| state.name(path).is_some());
    if let Some(saved) = before.iter().find(is_state).or(before.first()) {
        variables.set_path("session_file", saved);
    }
    variables.set_path("file", &stage.layout.resolve("~/session-export"));

    let command = stage.program.launch("export", &export.command, &variables, Stdio::null())?;
    let exit = stage.program.await_exit(&command, stage.coordinator.launch_limit())?;
    // An export may render Markdown, and lose the end of an awkward answer to that.
    let printed = command.stdout().text;
    let is_printed = !answer.scan_content(printed.as_bytes()).hits.is_empty()
        || plain_ends(&stage.program.variable("task"))
            .last()
            .is_some_and(|it| printed.contains(it));
    if is_printed || holders().iter().any(|path| !before.contains(path)) {
        return Ok(());
    }
    let problem = format!(
        "`export` {exit}, and the session's answer is in no new file and not on its stdout"
    );
    Err(mismatch(&command.with_last_words(&problem)))
}
