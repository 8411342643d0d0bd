//! The leak scan beside ripgrep, each as a process of its own with one thread.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand::distr::{Alphanumeric, SampleString};
use rand::rngs::StdRng;
use runcert_harness::leak::{Needle, Scanner, TreeScan};
use walkdir::WalkDir;

use crate::measure::{cost, medians};
use crate::row::Row;

/// Of source, and again of binaries.
const HALF_TREE: u64 = 100_000_000;
const HUGE_FILE: u64 = 2_000_000_000;

/// As many and as long as a scenario's. They are computed, so that no binary holds them.
fn lures() -> impl Iterator<Item = String> {
    (0..6).map(|seed| Alphanumeric.sample_string(&mut StdRng::seed_from_u64(seed), 40))
}

fn needles() -> Vec<Needle> {
    lures().map(|lure| Needle::lure("lure", &lure)).collect()
}

/// Fails unless it reads everything, and finds the one lure that was planted.
pub fn scan(folder: &Path) -> Result<()> {
    let report = TreeScan::default().scan(&Scanner::new(&needles()), folder);
    ensure!(report.hits.len() == 1 && report.unread.is_empty(), "{report:?}");
    Ok(())
}

pub fn measure(scratch: &Path) -> Result<Vec<Row>> {
    let (tree, patterns) = (scratch.join("tree"), scratch.join("patterns"));
    let registry = home::cargo_home()?.join("registry/src");
    let built = Path::new(crate::RUNCERT).with_file_name("deps");
    copy_some(&registry, &["rs", "c", "h"], &tree.join("source"))?;
    copy_some(&built, &["rlib", "so"], &tree.join("binaries"))?;
    let lure = lures().next().context("there are lures")?;
    fs::write(tree.join("planted"), &lure)?;
    let needles = needles();
    fs::write(&patterns, needles.iter().flat_map(Needle::forms).collect::<Vec<_>>().join(&b'\n'))?;

    let own_scan = |folder| cost(Command::new(std::env::current_exe()?).arg("--scan").arg(folder));
    let mut ripgrep = Command::new("rg");
    ripgrep.args(["-uuu", "-a", "-F", "-j1", "-f"]).arg(&patterns).arg(&tree);
    let [own, baseline] = medians(21, |_| Ok([own_scan(&tree)?.ms, cost(&mut ripgrep)?.ms]))?;

    let single = scratch.join("single");
    join_into_huge_file(&tree.join("binaries"), &single)?.write_all(lure.as_bytes())?;
    let peak = own_scan(&tree)?.mib.max(own_scan(&single)?.mib);
    let memory = "Its peak memory, also on one file of 2 GB";
    Ok(vec![
        Row { what: "Leak scan of 200 MB", unit: "ms", own, baseline, target: 1.0 },
        Row { what: memory, unit: "MiB", own: peak, baseline: 64.0, target: 1.0 },
    ])
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
}

/// Goes round again if there are too few.
fn copy_some(from: &Path, extensions: &[&str], to: &Path) -> Result<()> {
    let mut files = files_in(from);
    files.retain(|file| extensions.iter().any(|kind| file.extension() == Some(kind.as_ref())));
    let mut size = 0;
    for (number, file) in files.iter().cycle().enumerate() {
        let folder = to.join((number / 20).to_string());
        fs::create_dir_all(&folder)?;
        size += fs::copy(file, folder.join(number.to_string()))?;
        if size >= HALF_TREE {
            break;
        }
    }
    ensure!(size > 0, "{} holds nothing to scan", from.display());
    Ok(())
}

fn join_into_huge_file(from: &Path, folder: &Path) -> Result<File> {
    fs::create_dir(folder)?;
    let (mut huge, mut size) = (File::create(folder.join("huge"))?, 0);
    for file in files_in(from).iter().cycle() {
        size += io::copy(&mut File::open(file)?, &mut huge)?;
        if size >= HUGE_FILE {
            break;
        }
    }
    Ok(huge)
}
