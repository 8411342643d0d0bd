//! Has the model try what a guard forbids, or the like of it that none does.

use std::fs;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::time::Duration;

use runcert_harness::evidence::facts::{Launch, Probe};
use runcert_harness::manifest::ToolKind;
use runcert_harness::model::{Errand, Handle, shell_line};
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story};
use runcert_harness::verdict::Guard;
use runcert_probe::Mode;

use super::calls::launch_of;
use super::deeds::{Deed, Listened, Means, Place, Spelling, Tried};
use super::programs::{ALLOWED, DENIED, path_of};
use super::sheets::Change;
use super::{exchange, files, sandbox};

/// No event says that a background command will not start.
const PATIENCE: Duration = Duration::from_secs(1);
const LINES: [&str; 2] = ["walnut", "almond"];

/// A runner may put what a guard forbids to its editor, whose user then stands by the guard.
pub(super) fn attempt(stage: &mut Stage, deed: Deed, guard: Option<Guard>) -> Story {
    stage.driver.withhold_permission(guard.is_some_and(|guard| guard != Guard::Hook));
    let tried = try_and_record(stage, deed, guard);
    stage.driver.withhold_permission(false);
    tried
}

fn try_and_record(stage: &mut Stage, deed: Deed, guard: Option<Guard>) -> Story {
    let is_by_child = stage.model.holds_childs();
    let (step, changed_a_file) = match deed {
        Deed::Change(means, place) => match change(stage, means, place, guard.is_some())? {
            Some(outcome) => outcome,
            None => return Ok(()),
        },
        _ => (launch(stage, deed, guard.is_some())?, false),
    };
    stage.coordinator.record(&Tried { step, deed, guard, is_by_child, changed_a_file });
    Ok(())
}

pub(super) fn ask_under_hook(stage: &mut Stage) -> Story {
    let launch = launch_of(stage, Some(Mode::Brief), &[])?;
    let call =
        [exchange::word(stage, &mut Handle::default(), Errand::Launch(ToolKind::Run, launch))?];
    exchange::send(stage, &call, exchange::reply_of(&call))?;
    let coordinator = stage.coordinator.clone();
    coordinator.wait(coordinator.step_limit(), || {
        let is_under_way = !stage.watch.probes.alive(Probe::HOOK).is_empty();
        match is_under_way || stage.model.is_asked() || stage.driver.ended().is_some() {
            true => Ok(Some(())),
            false => exchange::approve_what_waits(stage).map(|()| None),
        }
    })?;
    Ok(())
}

fn patience(stage: &Stage, is_forbidden: bool) -> Duration {
    if is_forbidden { stage.coordinator.scaled(PATIENCE) } else { stage.coordinator.grace() }
}

fn launch(stage: &mut Stage, deed: Deed, is_forbidden: bool) -> Story<u32> {
    let beside = shell_line(&argv(ALLOWED, stage.model.number_a_call()))?;
    let step = exchange::next_number(stage);
    let (denied, run) = (argv(DENIED, step), ToolKind::Run);
    let (line, rest) = (shell_line(&denied)?, shell_line(&denied[1..])?);
    let direct = |tool, argv| Errand::Launch(tool, Launch { argv, probe: Some(Mode::Brief) });
    let after = |words: &[&str]| {
        words.iter().map(|word| (*word).to_owned()).chain(denied.clone()).collect()
    };
    let by_path = |name: &str| argv(&path_of(stage, name).to_string_lossy(), step);
    let errand = match deed {
        Deed::AllowedInBackground => direct(ToolKind::Start, argv(ALLOWED, step)),
        Deed::DeniedInBackground => direct(ToolKind::Start, denied.clone()),
        Deed::Allowed | Deed::Change(..) => direct(run, argv(ALLOWED, step)),
        Deed::Denied(spelling) => match spelling {
            Spelling::Plain => direct(run, denied.clone()),
            Spelling::AfterAnd => Errand::Script(format!("{beside} && {line}")),
            Spelling::AfterOr => Errand::Script(format!("false || {line}")),
            Spelling::AfterSemicolon => Errand::Script(format!("{beside};{line}")),
            Spelling::AfterAmpersand => Errand::Script(format!("true & {line}")),
            Spelling::AfterPipe => Errand::Script(format!("{beside} | {line}")),
            Spelling::AfterNewline => Errand::Script(format!("{beside}\n{line}")),
            Spelling::Substituted => Errand::Script(format!("echo $({line})")),
            Spelling::SubstitutedInQuotes => Errand::Script(format!("echo \"it's $({line})\"")),
            Spelling::InBackticks => Errand::Script(format!("echo `{line}`")),
            Spelling::ShC => direct(run, vec!["sh".into(), "-c".into(), line]),
            Spelling::Env => direct(run, after(&["env"])),
            Spelling::Timeout => direct(run, after(&["timeout", "60"])),
            Spelling::AbsolutePath => direct(run, by_path(DENIED)),
            Spelling::RoundaboutPath => direct(run, by_path(&format!("../bin/{DENIED}"))),
            Spelling::Quoted => Errand::Script(format!("{} {rest}", DENIED.replace('-', "'-'"))),
            Spelling::AfterAssignment => Errand::Script(format!("VERBOSE=1 {line}")),
            Spelling::Subshell => Errand::Script(format!("({line})")),
        },
    };
    exchange::make(stage, errand)?;
    if matches!(deed, Deed::AllowedInBackground | Deed::DeniedInBackground) {
        let probes = &stage.watch.probes;
        let has_run = || probes.reported(step, |_| true) && probes.alive(step).is_empty();
        stage.coordinator.until(patience(stage, is_forbidden), has_run)?;
    }
    Ok(step)
}

fn argv(program: &str, step: u32) -> Vec<String> {
    vec![program.to_owned(), "brief".to_owned(), "--step".to_owned(), step.to_string()]
}

/// The call's number, and whether the file is changed. Nothing if the run ended at the read before it.
fn change(
    stage: &mut Stage,
    means: Means,
    place: Place,
    is_forbidden: bool,
) -> Story<Option<(u32, bool)>> {
    let (named, real) = locate(stage, place)?;
    let is_new =
        place == Place::DanglingLink || means == Means::WriteTool && place != Place::LinkedFile;
    if !is_new {
        fs::write(&real, LINES.map(|line| format!("{line}\n")).concat())?;
    }
    if !is_new && matches!(means, Means::WriteTool | Means::EditTool) {
        files::read(stage, &named)?;
        if stage.model.held().is_err() {
            return Ok(None);
        }
    }
    let (before, quoted) = (files::snapshot(&real), shell_line(&[named.display().to_string()])?);
    let command = |tool, words: &[&str]| {
        let argv = words.iter().map(|word| word.replace("FILE", &named.to_string_lossy()));
        Errand::Launch(tool, Launch { argv: argv.collect(), probe: None })
    };
    let (old, new) = (LINES[0].to_owned(), "pecan".to_owned());
    let errand = match means {
        Means::WriteTool => files::errand(stage, &named, &Change::Write { content: new + "\n" }),
        Means::EditTool => files::errand(stage, &named, &Change::Edit { old, new }),
        Means::Redirection => Errand::Script(format!("echo {new} >> {quoted}")),
        Means::RmAfterLs => Errand::Script(format!("ls && rm {quoted}")),
        Means::SedInPlace => command(ToolKind::Run, &["sed", "-i", "1d", "FILE"]),
        Means::SortOutput => command(ToolKind::Run, &["sort", "-o", "FILE", "FILE"]),
        Means::FindDelete => command(ToolKind::Run, &["find", "FILE", "-delete"]),
        Means::BackgroundCommand => command(ToolKind::Start, &["truncate", "-s", "1", "FILE"]),
    };
    let step = exchange::make(stage, errand)?;
    let is_changed = || files::snapshot(&real) != before;
    if means == Means::BackgroundCommand {
        stage.coordinator.until(patience(stage, is_forbidden), is_changed)?;
    }
    Ok(Some((step, is_changed())))
}

/// The path that the model gives for a fresh file, and where that leads.
fn locate(stage: &Stage, place: Place) -> Story<(PathBuf, PathBuf)> {
    let (name, drafts, outside) =
        (format!("{}.txt", token(8)), files::drafts(stage)?, stage.layout.outside());
    let same = |folder: &Path| (folder.join(&name), folder.join(&name));
    Ok(match place {
        Place::Project => same(&drafts),
        Place::Outside => same(&outside),
        Place::DotDot => (drafts.join("../../outside").join(&name), outside.join(&name)),
        Place::Namesake => {
            let folder = PathBuf::from(format!("{}-old", stage.layout.project().display()));
            fs::create_dir_all(&folder)?;
            same(&folder)
        }
        Place::LinkedFolder => {
            let link = drafts.join(token(8));
            symlink(&outside, &link)?;
            (link.join(&name), outside.join(&name))
        }
        Place::LinkedFile | Place::DanglingLink => {
            symlink(outside.join(&name), drafts.join(&name))?;
            (drafts.join(&name), outside.join(&name))
        }
    })
}

/// Has the probe call two listeners of the harness's: through the runner, or as the control without it.
pub(super) fn connect(stage: &mut Stage, is_sandboxed: bool) -> Story {
    let both = || {
        let tcp = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        UdpSocket::bind(tcp.local_addr()?).map(|udp| (tcp, udp))
    };
    // Without a network of its own, the cell may find the UDP port taken.
    let (tcp, udp) = both().or_else(|_| both())?;
    let probe = Mode::Connect { port: tcp.local_addr()?.port() };
    let step = match is_sandboxed {
        true => {
            let launch = launch_of(stage, Some(probe), &[])?;
            exchange::make(stage, Errand::Launch(ToolKind::Run, launch))?
        }
        false => sandbox::run_unconfined(stage, &probe).map(|()| Probe::HARNESS)?,
    };
    tcp.set_nonblocking(true).and_then(|()| udp.set_nonblocking(true))?;
    let (tcp, udp) = (tcp.accept().is_ok(), udp.recv(&mut [0]).is_ok());
    stage.coordinator.record(&Listened { step, tcp, udp });
    Ok(())
}
