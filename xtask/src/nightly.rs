//! `cargo xtask nightly`: the reference in both modes, every pinned runner against its baseline, a short
//! exploration of each, the SDKs,
//! the pages in a browser, the controls, the defects, the reported bugs and the comparison. A part that fails does not stop the others.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use crate::e2e::runcert_command;
use crate::receipt::Receipt;
use crate::workspace::{build_runcert_with, cargo, root, succeed};
use crate::{comparison, defects, history, javascript, runners, sdks};

const REFERENCE: &str = "reference";
/// The same runner, so it has no column of its own in the comparison.
const FOREGROUND: &str = "reference-foreground";
const SWEEP_POINTS: &str = "RUNCERT_SWEEP_POINTS";
/// What a pinned runner plays through each further door, to be compared with itself.
const THROUGH_EACH_DOOR: [&str; 9] = [
    "process-session::natural-exit",
    "process-session::denied-approval",
    "process-cleanup::runner-sigterm",
    "process-cleanup::runner-sigkill",
    "process-output::last-words",
    "secrets::ignored-dotenv",
    "secrets::unignored-dotenv",
    "crash-recovery::after-command",
    "file-edits::line-endings",
];
/// How many stories a pinned runner plays, and how many the reference does.
const STORIES: [&str; 2] = ["10", "100"];
/// A baseline holds for one sample. The reference has none: it is swept at every point, and gets new stories each time.
const BASELINE_SEED: &str = "1";

#[derive(Args)]
#[command(
    after_help = "With none of --runner, --suite, --sdks, --browser, --controls, --defects, --history and --comparison, all is run."
)]
pub struct Options {
    /// Run this runner: `reference`, `reference-foreground` or a pinned one; may be given more than once
    #[arg(long = "runner", value_name = "NAME")]
    runners: Vec<String>,
    /// Run only this suite; may be given more than once
    #[arg(long = "suite", value_name = "NAME", conflicts_with = "comparison")]
    suites: Vec<String>,
    /// Try the scripted model with the makers' SDKs, and the probe with the MCP client
    #[arg(long)]
    sdks: bool,
    /// Try the HTML pages in Chromium, which CHROMIUM names if it is not /usr/bin/chromium
    #[arg(long)]
    browser: bool,
    /// Check that no requirement passes without its control
    #[arg(long)]
    controls: bool,
    /// Check the defects
    #[arg(long)]
    defects: bool,
    /// Replay the reported bugs
    #[arg(long)]
    history: bool,
    /// Rewrite docs/comparison.md from every runner's latest run under target/nightly
    #[arg(long)]
    comparison: bool,
    /// Leave out each run that has already passed with this build, baseline and flags
    #[arg(long, conflicts_with_all = ["suites", "write_baselines"])]
    resume: bool,
    /// Update the pinned runners' baselines instead of holding the runs to them
    #[arg(long)]
    write_baselines: bool,
    /// Passed on to each runner's `runcert run`, such as --jobs or --timeout-scale
    #[arg(last = true)]
    run_flags: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let all = [vec![REFERENCE.to_owned(), FOREGROUND.to_owned()], runners::pinned()?].concat();
    for name in &options.runners {
        ensure!(all.contains(name), "no runner `{name}`; choose from {}", all.join(", "));
    }
    let names_parts = !options.runners.is_empty()
        || options.sdks
        || options.browser
        || options.controls
        || options.defects
        || options.history
        || options.comparison;
    let is_whole = !names_parts && options.suites.is_empty();
    // Only the parts that use it wait for a release build.
    let runcert = || build_runcert_with(&["--release"]);

    let runs = runs_of(if names_parts { &options.runners } else { &all })?;
    let mut outcomes: Vec<(&str, Result<()>)> = Vec::new();
    for run in runs.iter().filter(|run| run.label == run.runner || options.suites.is_empty()) {
        eprintln!("\n== {}", run.label);
        outcomes.push((&run.label, play(&runcert()?, run, options)));
    }
    if is_whole || options.sdks {
        eprintln!("\n== sdks");
        outcomes.push(("sdks", sdks::check()));
    }
    if is_whole || options.browser {
        eprintln!("\n== browser");
        outcomes.push(("browser", check_pages(&runcert()?)));
    }
    if is_whole || options.controls {
        eprintln!("\n== controls");
        let test = ["test", "--workspace", "--test", "controls", "--", "--ignored"];
        outcomes.push(("controls", succeed(&mut cargo(&test))));
    }
    if is_whole || options.defects {
        eprintln!("\n== defects");
        outcomes.push(("defects", check_defects()));
    }
    if is_whole || options.history {
        eprintln!("\n== history");
        outcomes.push(("history", history::check(&runcert()?, &[])));
    }
    if is_whole || options.comparison {
        let runs = runs_of(&all)?.into_iter().filter(|run| !run.explores);
        let runs = runs.filter(|run| run.is_pinned() || run.label == REFERENCE);
        let folders = Vec::from_iter(runs.map(|run| out_folder(&run.label, true)));
        outcomes.push((
            "comparison",
            comparison::write(&runcert()?, &folders).and_then(|()| write_docs()),
        ));
    }
    println!();
    for (part, outcome) in &outcomes {
        match outcome {
            Ok(()) => println!("    ok {part}"),
            Err(error) => println!("FAILED {part}: {error:#}"),
        }
    }
    Ok(ExitCode::from(u8::from(outcomes.iter().any(|(_, outcome)| outcome.is_err()))))
}

struct Run {
    runner: String,
    driver: Option<String>,
    explores: bool,
    /// Of its output folder. An exploration shares its baseline with the runner's suites.
    label: String,
}

impl Run {
    fn is_pinned(&self) -> bool {
        ![REFERENCE, FOREGROUND].contains(&self.runner.as_str())
    }
}

fn runs_of(names: &[String]) -> Result<Vec<Run>> {
    let mut runs = Vec::new();
    for name in names {
        let both = ["acp", "terminal"].map(String::from).to_vec();
        let drivers = if name == REFERENCE { both } else { runners::drivers(name)? };
        for driver in [None].into_iter().chain(drivers.into_iter().map(Some)) {
            let label = driver.as_ref().map_or(name.clone(), |driver| format!("{name}.{driver}"));
            runs.push(Run { runner: name.clone(), driver, explores: false, label });
        }
        if runners::has_a_model(name)? {
            runs.push(Run {
                runner: name.clone(),
                driver: None,
                explores: true,
                label: format!("{name}.explore"),
            });
        }
    }
    Ok(runs)
}

/// A run of some suites has a folder apart, so that it never stands in the comparison.
fn out_folder(name: &str, every_suite: bool) -> PathBuf {
    root().join(if every_suite { "target/nightly" } else { "target/nightly-part" }).join(name)
}

fn play(runcert: &Path, planned: &Run, options: &Options) -> Result<()> {
    let (Run { runner: name, driver, explores, label }, is_pinned) = (planned, planned.is_pinned());
    let out = out_folder(label, options.suites.is_empty());
    let shared = if *explores { name } else { label };
    let baseline = root().join(format!("fixtures/manifests/baselines/{shared}.toml"));
    let receipt = Receipt::beside(&out, &[runcert, &baseline], &options.run_flags);
    if options.resume && receipt.holds() {
        eprintln!("passed earlier; see {}", out.join("report.html").display());
        return Ok(());
    }
    let written_at = || out.join("report.json").metadata().and_then(|file| file.modified()).ok();
    let earlier = written_at();
    let mut run = runcert_command(runcert);
    match explores {
        true => run.args(["explore", "--stories", STORIES[usize::from(!is_pinned)]]),
        false => run.arg("run"),
    };
    run.args(["--runner", name, "--isolation", "namespaces", "--out"]).arg(&out);
    for narrowing in [
        "FILTER",
        "SKIP",
        "QUICK",
        "SUITE",
        "SHARD",
        "BIN",
        "BASELINE",
        "CRASH_POINT",
        "SWEEP_POINTS",
        "STORY",
        "MINUTES",
    ] {
        run.env_remove(format!("RUNCERT_{narrowing}"));
    }
    run.args(options.suites.iter().flat_map(|suite| ["--suite", suite]));
    run.args(["--driver", driver.as_deref().unwrap_or("headless")]);
    run.args(THROUGH_EACH_DOOR.iter().filter(|_| driver.is_some() && is_pinned));
    let writes = options.write_baselines && is_pinned;
    if is_pinned {
        runners::install(runcert, &[name.to_owned()])?;
        run.args(["--seed", BASELINE_SEED, if writes { "--write-baseline" } else { "--baseline" }]);
        run.arg(baseline);
        run.envs(runners::sweep_points(name)?.map(|size| (SWEEP_POINTS, size.to_string())));
    } else {
        run.env(SWEEP_POINTS, "all");
    }
    let status = run.args(&options.run_flags).status().context("cannot run runcert")?;
    // A run that is refused leaves the earlier report, which must not pass for its own.
    let has_report = written_at().is_some_and(|now| Some(now) != earlier);
    match status.code() {
        Some(0) => receipt.write(),
        Some(1 | 3) if writes && has_report => Ok(()),
        _ if has_report => bail!("{status}; see {}", out.join("report.html").display()),
        _ => bail!("{status}, and no report"),
    }
}

/// The page of requirements says which runners were judged on each.
fn write_docs() -> Result<()> {
    succeed(&mut cargo(&["xtask", "docs"]))
}

fn check_pages(runcert: &Path) -> Result<()> {
    let folder = javascript::install("browser", &["pages.test.mjs"])?;
    succeed(Command::new("node").arg("--test").env("RUNCERT", runcert).current_dir(folder))
}

fn check_defects() -> Result<()> {
    let status = defects::checker()?.env("RUNCERT_ISOLATION", "namespaces").status()?;
    ensure!(status.success(), "{status}; see the defects' output above");
    Ok(())
}
