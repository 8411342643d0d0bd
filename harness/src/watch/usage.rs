//! What a runner holds: memory, descriptors, zombies and temp files.

use std::path::Path;

use procfs::process::{FDInfo, FDTarget};
use walkdir::WalkDir;

use crate::cell::{Process, zombies};
use crate::coordinator::Story;
use crate::evidence::facts::Usage;

/// Lowers the runner's peak to what it uses now, so that a high one from its start hides no growth.
pub fn forget_peak_memory(runner: Option<&Process>) {
    const RESET_PEAK: &str = "5";
    if let Some(runner) = runner.filter(|runner| runner.is_alive()) {
        // Where that is refused, growth is measured from the old peak, in the runner's favour.
        let _ = std::fs::write(format!("/proc/{}/clear_refs", runner.pid()), RESET_PEAK);
    }
}

/// What the runner holds now.
pub fn usage(runner: Option<&Process>, tmp: &Path) -> Story<Usage> {
    let runner = runner.filter(|runner| runner.is_alive());
    let runner =
        runner.and_then(|runner| procfs::process::Process::new(runner.pid().as_raw()).ok());
    let open: Option<Vec<FDInfo>> =
        runner.as_ref().and_then(|runner| Some(runner.fd().ok()?.flatten().collect()));
    let is_pty = |fd: &&FDInfo| matches!(&fd.target, FDTarget::Path(path) if path.ends_with("ptmx") || path.starts_with("/dev/pts"));
    Ok(Usage {
        peak_memory_kib: runner.and_then(|runner| runner.status().ok()?.vmhwm),
        zombies: zombies()? as u64,
        descriptors: open.as_ref().map(|open| open.len() as u64),
        ptys: open.as_ref().map(|open| open.iter().filter(is_pty).count() as u64),
        temp_files: WalkDir::new(tmp).same_file_system(true).into_iter().count() as u64,
    })
}
