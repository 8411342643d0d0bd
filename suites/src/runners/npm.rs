//! Copies from npm. A lock is npm's own.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::manager::Manager;
use super::registry::Order;

const NPM: Manager = Manager { name: "npm", origin: "it comes with Node.js 20 or later" };
const LOCK_FILE: &str = "package-lock.json";
/// All that an install puts in a runner's folder.
pub(super) const INSTALLED: [&str; 3] = ["node_modules", "package.json", LOCK_FILE];

pub(super) fn fetch(order: &Order) -> io::Result<()> {
    let Order { package, version, lock, copy, .. } = *order;
    fs::create_dir(copy)?;
    fs::set_permissions(copy, Permissions::from_mode(0o755))?;
    let wanted = json!({ "dependencies": { package: version } });
    fs::write(copy.join("package.json"), format!("{wanted:#}\n"))?;
    lock.iter().try_for_each(|text| fs::write(copy.join(LOCK_FILE), text))?;

    let day = if lock.is_some() { None } else { day_of_release(order)? };
    match install(order, day.as_deref()) {
        // What it depends on came out after midnight, or a mirror has only later releases of that.
        Err(error) if day.is_some() && error.to_string().contains("ETARGET") => {
            install(order, None)
        }
        done => done,
    }?;
    find_native_packages(copy, package)
}

fn install(order: &Order, as_of: Option<&str>) -> io::Result<()> {
    let mut npm = Command::new(NPM.name);
    npm.arg(if order.lock.is_some() { "ci" } else { "install" }).current_dir(order.copy);
    npm.args(["--ignore-scripts", "--include=optional", "--no-audit", "--no-fund"]);
    npm.args(["--omit-lockfile-registry-resolved", "--loglevel=error", "--prefix", "."]);
    NPM.run(npm.args(as_of.map(|day| format!("--before={day}T23:59:59Z"))), order)
}

/// Later releases of its dependencies can keep an old runner from starting, or mend its bugs.
/// A mirror may not know the day.
fn day_of_release(order: &Order) -> io::Result<Option<String>> {
    let mut npm = Command::new(NPM.name);
    npm.args(["view", order.package, "time", "--json", "--loglevel=error"]).current_dir(order.copy);
    let times: Value = serde_json::from_str(&NPM.ask(&mut npm, order)?).unwrap_or_default();
    let time = times[order.version].as_str();
    Ok(time.and_then(|time| time.split_once('T')).map(|(day, _)| day.to_owned()))
}

/// npm passes over an optional package that fails its digest or is missing, and a runner's native
/// program often lies in one.
fn find_native_packages(copy: &Path, runner: &str) -> io::Result<()> {
    let lock: Value = serde_json::from_slice(&fs::read(copy.join(LOCK_FILE))?)?;
    let cpu = if cfg!(target_arch = "x86_64") { "x64" } else { "arm64" };
    let is_for_this_host = |(path, package): &(&String, &Value)| {
        package["os"] == json!(["linux"])
            && package["cpu"] == json!([cpu])
            && package["libc"] != json!(["musl"])
            && !path.contains("musl")
    };
    let mut native = lock["packages"].as_object().into_iter().flatten().filter(is_for_this_host);
    match native.find(|(path, _)| !copy.join(path).exists()) {
        None => Ok(()),
        Some((path, _)) => Err(io::Error::other(format!(
            "npm left out {path}, a part of {runner}: its digest is wrong, or it could not be fetched"
        ))),
    }
}

pub(super) fn version_in(copy: &Path, package: &str) -> Option<String> {
    // npm writes this record last.
    let record = fs::read(copy.join("node_modules/.package-lock.json")).ok()?;
    let record: Value = serde_json::from_slice(&record).ok()?;
    record["packages"][format!("node_modules/{package}")]["version"].as_str().map(str::to_owned)
}
