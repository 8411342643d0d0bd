//! `diff`: the findings of two runs, side by side.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use runcert_harness::report::{Diff, Report, printable};

use super::runs::{merged, output_folders};
use crate::Error;
use crate::run::REPORT;

#[derive(Args)]
pub(super) struct Options {
    /// The earlier run: an output folder, its report.json, or a folder of its shards
    #[arg(value_name = "A")]
    earlier: PathBuf,
    /// The later run
    #[arg(value_name = "B")]
    later: PathBuf,
    /// What to call A; given again, what to call B [default: the runner and its version]
    #[arg(long = "label", value_name = "TEXT")]
    labels: Vec<String>,
    /// Print Markdown, for a pull request
    #[arg(long)]
    markdown: bool,
    /// Exit with 1 if a new finding breaks a `must`
    #[arg(long)]
    gate: bool,
}

pub(super) fn diff(options: &Options) -> Result<ExitCode, Error> {
    if options.labels.len() > 2 {
        return Err(Error::Usage("give --label at most twice: for A, and then for B".into()));
    }
    let (earlier, later) = (read(&options.earlier)?, read(&options.later)?);
    let mut labels =
        [&earlier, &later].map(|run| format!("{} ({})", run.runner.name, run.runner.version));
    if labels[0] == labels[1] {
        labels = [&options.earlier, &options.later].map(|path| path.display().to_string());
    }
    labels.iter_mut().zip(&options.labels).for_each(|(label, given)| label.clone_from(given));
    let diff = Diff::between(&earlier, &later, labels.map(|label| printable(&label)));
    super::print(|out| match options.markdown {
        true => out.write_all(diff.markdown().as_bytes()),
        false => diff.write(out),
    })?;
    Ok(ExitCode::from(u8::from(options.gate && diff.breaks_a_further_must())))
}

fn read(path: &Path) -> Result<Report, Error> {
    let folder = match path.ends_with(REPORT) {
        true => Path::new(".").join(path).with_file_name(""),
        false => path.to_owned(),
    };
    let run = merged(&output_folders(&[folder], None)?, true)?.remove(0);
    if !run.names_causes() {
        let problem = "comes from runcert 0.1.0 without its evidence, and so names no causes";
        return Err(Error::Usage(format!("{} {problem}", path.display())));
    }
    Ok(run)
}
