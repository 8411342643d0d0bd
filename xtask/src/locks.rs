//! `cargo xtask runners lock`: resolves a pin, and writes down the digest of every package.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::runners::{Pin, any_pin};
use crate::workspace::{root, succeed};

pub fn write(name: &str) -> Result<()> {
    let (pin, scratch) = (any_pin(name)?, root().join("target/locks").join(name));
    if scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    fs::create_dir_all(&scratch)?;
    let lock = match pin.registry.as_deref() {
        None | Some("npm") => npm(&pin, &scratch),
        Some("pypi") => pypi(&pin, &scratch),
        Some("conda-forge") => conda(&pin, &scratch),
        Some(other) => bail!("there is no registry `{other}`"),
    }?;
    Ok(fs::write(root().join(format!("fixtures/manifests/locks/{name}.lock")), lock)?)
}

fn json_from(command: &mut Command) -> Result<Value> {
    let output = command.stderr(Stdio::inherit()).output().context("cannot run the resolver")?;
    ensure!(output.status.success(), "the resolver ended with {}", output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}

fn text<'a>(json: &'a Value, pointer: &str) -> Result<&'a str> {
    json.pointer(pointer).and_then(Value::as_str).with_context(|| format!("no {pointer} is given"))
}

/// What resolves for each kind of machine. A package need not be published for Arm.
fn for_both<T>(kinds: [&str; 2], resolve: impl Fn(&str) -> Result<Vec<T>>) -> Result<Vec<T>> {
    let mut both = resolve(kinds[0])?;
    match resolve(kinds[1]) {
        Ok(more) => both.extend(more),
        Err(error) => eprintln!("the lock has nothing for {}: {error}", kinds[1]),
    }
    Ok(both)
}

fn npm(pin: &Pin, scratch: &Path) -> Result<String> {
    let wanted = json!({ "dependencies": { &pin.package: pin.version } });
    fs::write(scratch.join("package.json"), wanted.to_string())?;
    let mut npm = Command::new("npm");
    npm.args(["install", "--package-lock-only", "--ignore-scripts", "--no-audit", "--no-fund"]);
    succeed(npm.args(["--omit-lockfile-registry-resolved", "--prefix", "."]).current_dir(scratch))?;
    let mut lock: Value = serde_json::from_slice(&fs::read(scratch.join("package-lock.json"))?)?;
    let packages = lock["packages"].as_object_mut().context("the lock has no packages")?;
    let is_for_linux = |package: &Value| {
        package["os"]
            .as_array()
            .is_none_or(|all| all.iter().any(|os| os == "linux" || os == "!win32"))
    };
    let is_left_out = |path: &str| pin.without.iter().any(|name| path.contains(name));
    packages.retain(|path, package| {
        package["optional"] != true
            || is_for_linux(package) && package["integrity"].is_string() && !is_left_out(path)
    });
    let held = Vec::from_iter(packages.keys().cloned());
    for package in packages.values_mut().filter_map(Value::as_object_mut) {
        package.retain(|key, _| !["funding", "deprecated", "resolved"].contains(&key.as_str()));
        // `npm ci` refuses a lock that names a package and does not hold it.
        if let Some(Value::Object(options)) = package.get_mut("optionalDependencies") {
            let is_held =
                |name| held.iter().any(|it| it.ends_with(&format!("node_modules/{name}")));
            options.retain(|name, _| is_held(name.clone()));
        }
    }
    let lines = packages.iter().map(|(path, package)| format!("{}:{package}", json!(path)));
    let lines = Vec::from_iter(lines).join(",\n");
    Ok(format!("{{\"lockfileVersion\":3,\"requires\":true,\"packages\":{{\n{lines}\n}}}}\n"))
}

fn pypi(pin: &Pin, scratch: &Path) -> Result<String> {
    let runtime = pin.runtime.as_ref().context("a pin from PyPI names its `runtime`")?;
    let python = root().join("target/runners").join(runtime).join("bin/python");
    ensure!(python.exists(), "run `cargo xtask runners install {runtime}` first");
    let wheels = for_both(["x86_64", "aarch64"], |cpu| {
        let mut pip = Command::new(&python);
        pip.args(["-I", "-m", "pip", "install", "--quiet", "--dry-run", "--ignore-installed"]);
        // A wheel from a folder on this machine is one that nobody else has.
        pip.args(["--only-binary=:all:", "--report=-"]).env_remove("PIP_FIND_LINKS");
        // Those that work with glibc 2.28, as the runtimes do.
        pip.args((17..=28).rev().map(|glibc| format!("--platform=manylinux_2_{glibc}_{cpu}")));
        pip.arg(format!("--platform=manylinux2014_{cpu}")).arg("--target").arg(scratch);
        let wanted = format!("{}[{}]=={}", pin.package, pin.extras.join(","), pin.version);
        let report = json_from(pip.arg(wanted))?;
        let wheel = |wheel: &Value| {
            let name = text(wheel, "/metadata/name")?.to_lowercase().replace(['_', '.'], "-");
            let digest = text(wheel, "/download_info/archive_info/hashes/sha256")?.to_owned();
            Ok((name, text(wheel, "/metadata/version")?.to_owned(), digest))
        };
        report["install"].as_array().into_iter().flatten().map(wheel).collect()
    })?;
    let mut packages = BTreeMap::<String, (String, BTreeSet<String>)>::new();
    for (name, version, digest) in wheels {
        let (first, digests) = packages.entry(name.clone()).or_insert((version.clone(), [].into()));
        if *first == version {
            digests.insert(format!(" --hash=sha256:{digest}"));
        } else {
            eprintln!("the lock will not install on Arm, which has {name} {version}, not {first}");
        }
    }
    let line =
        |(name, (version, digests))| format!("{name}=={version}{}\n", String::from_iter(digests));
    Ok(packages.into_iter().map(line).collect())
}

fn conda(pin: &Pin, scratch: &Path) -> Result<String> {
    let mut lines = for_both(["linux-64", "linux-aarch64"], |platform| {
        let mut create = Command::new("micromamba");
        create.args(["create", "--dry-run", "--json", "--yes", "--override-channels"]);
        create.args(["--channel=conda-forge", "--platform", platform, "--prefix"]);
        create.arg(scratch.join("unmade")).env("CONDA_OVERRIDE_GLIBC", "2.28");
        let plan = json_from(create.arg(format!("{}=={}", pin.package, pin.version)))?;
        let line = |package: &Value| {
            let words = ["/name", "/version", "/build", "/sha256"].map(|key| text(package, key));
            Ok(format!("{platform} {}\n", words.into_iter().collect::<Result<Vec<_>>>()?.join(" ")))
        };
        plan["actions"]["LINK"].as_array().into_iter().flatten().map(line).collect()
    })?;
    lines.sort();
    Ok(lines.concat())
}
