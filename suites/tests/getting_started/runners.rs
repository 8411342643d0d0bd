//! `runners install`, with package managers of the test's own.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use assert_cmd::assert::{Assert, OutputAssertExt};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use predicates::str::{contains, is_match};
use tempfile::TempDir;

use crate::programs::{REFERENCE, RUNCERT, command_in, write_script};

/// All that npm leaves of `codex@1.2.3`, but for its program.
const RECORDS: &str = r#"test $1 = view && exec echo '{"1.2.3": "2025-04-16T08:00:00Z"}'
own=node_modules/@openai/codex; mkdir -p $own node_modules/.bin
echo {} > package-lock.json
echo "{\"packages\": {\"$own\": {\"version\": \"1.2.3\"}}}" > node_modules/.package-lock.json"#;
const WITHOUT_ITS_BINARY: &str = r#"cpu=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
echo "{\"packages\": {\"node_modules/binary\": {\"os\": [\"linux\"], \"cpu\": [\"$cpu\"]}}}" > package-lock.json"#;
/// Records each package that is asked for, with `$digest` if that is set.
const MICROMAMBA: &str = r#"for word; do
  test "$last" = --prefix && prefix=$word && mkdir -p "$prefix/conda-meta" "$prefix/bin"
  last=$word
  case $word in *==*)
    set -- $(echo "$word" | sed 's/\[sha256=/=/; s/[]=]/ /g')
    echo "{\"name\": \"$1\", \"version\": \"$2\", \"build\": \"$3\", \"sha256\": \"${digest:-$4}\"}" > "$prefix/conda-meta/$1.json"
  esac
done
: > "$prefix/bin/crush""#;

struct Machine(TempDir);

impl Machine {
    fn with(manager: &str, script: &str) -> Self {
        let machine = Self(tempfile::tempdir().unwrap());
        write_script(&machine.path("bin").join(manager), script);
        machine
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, line: &str) -> Command {
        let path = format!("{}:{}", self.path("bin").display(), env::var("PATH").unwrap());
        let mut command = command_in(self.0.path(), RUNCERT);
        command.args(line.split(' ')).env("PATH", path).env("HOME", self.0.path());
        command
    }

    fn runcert(&self, line: &str) -> Assert {
        self.command(line).assert()
    }

    fn copies(&self) -> Vec<String> {
        let held = fs::read_dir(self.path(".cache/runcert/runners")).unwrap();
        held.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
    }
}

#[test]
fn a_release_goes_to_the_cache_once_and_is_listed() {
    let npm = format!("{RECORDS}\n: > node_modules/.bin/codex; echo \"$*\" >> ~/calls");
    let machine = Machine::with("npm", &npm);
    for _ in 0..2 {
        machine
            .runcert("runners install codex@1.2.3")
            .success()
            .stdout(contains("--runner codex@1.2.3"));
    }
    assert_eq!(machine.copies(), ["codex@1.2.3"]);
    let calls = fs::read_to_string(machine.path("calls")).unwrap();
    assert_eq!(calls.lines().count(), 1);
    assert!(calls.ends_with(" --before=2025-04-16T23:59:59Z\n"), "{calls}");
    machine.runcert("runners list").stdout(is_match(r"(?m)^ *codex .* 1\.2\.3$").unwrap());
    machine.runcert("runners install codx").code(2).stderr(contains("did you mean `codex`"));
}

#[test]
fn a_release_whose_dependencies_are_younger_than_itself_is_installed_too() {
    let too_early = r#"case $* in *--before=*) echo 'npm error code ETARGET' >&2; exit 1; esac"#;
    let npm = format!("{too_early}\n{RECORDS}\n: > node_modules/.bin/codex");
    let machine = Machine::with("npm", &npm);
    machine.runcert("runners install codex@1.2.3").success();
    assert_eq!(machine.copies(), ["codex@1.2.3"]);
}

#[test]
fn a_failed_install_says_why_and_leaves_nothing() {
    let failures = [
        ("echo 'npm error code EINTEGRITY' >&2; exit 1", "EINTEGRITY"),
        (WITHOUT_ITS_BINARY, "npm left out node_modules/binary"),
        (":", "this release has no node_modules/.bin/codex"),
    ];
    for (ending, cause) in failures {
        let machine = Machine::with("npm", &format!("{RECORDS}\n{ending}"));
        machine.runcert("runners install codex@1.2.3").code(3).stderr(contains(cause));
        assert_eq!(machine.copies(), [""; 0]);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_copy_from_conda_forge_is_kept_only_if_it_has_the_digest_of_the_lock() {
    let machine = Machine::with("micromamba", MICROMAMBA);
    let other = machine.command("runners install crush").env("digest", "0".repeat(64)).assert();
    other.code(3).stderr(contains("crush is not as runcert's lock has it"));
    assert_eq!(machine.copies(), [""; 0]);
    machine.runcert("runners install crush").success();
    assert_eq!(machine.copies(), ["crush"]);
}

#[test]
fn an_interrupted_install_ends_npm_and_leaves_nothing() {
    let machine = Machine::with(
        "npm",
        &format!("{RECORDS}\necho $$ > ~/new; mv ~/new ~/pid; exec sleep 600"),
    );
    let install =
        machine.command("runners install codex@1.2.3").stderr(Stdio::piped()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(60);
    while !machine.path("pid").exists() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    kill(Pid::from_raw(install.id().cast_signed()), Signal::SIGTERM).unwrap();
    install.wait_with_output().unwrap().assert().code(143).stderr(contains("interrupted"));
    assert_eq!(machine.copies(), [""; 0]);
    let npm = fs::read_to_string(machine.path("pid")).unwrap().trim().parse().unwrap();
    assert!(kill(Pid::from_raw(npm), None).is_err());
}

#[test]
fn a_runner_that_is_not_installed_is_never_taken_from_path_and_bin_needs_no_copy() {
    let machine = Machine::with("npm", "exit 1");
    write_script(&machine.path("bin/codex"), ": > ~/ran");
    for runner in ["codex", "codex@1.2.3"] {
        let refused = machine.runcert(&format!("run secrets --runner {runner}")).code(2);
        refused.stderr(contains(format!("runcert runners install {runner}")));
    }
    assert!(!machine.path("ran").exists());
    // It is no Claude Code, so it is played and never reaches the model.
    let run = format!("run spawn-failure --runner claude-code --bin {REFERENCE} --out out");
    machine.runcert(&run).code(3);
    assert!(machine.path("out/report.json").exists());
}

#[test]
fn a_program_that_comes_compressed_is_unpacked_and_a_damaged_one_leaves_no_copy() {
    let npm = |packed: &str| {
        let records = RECORDS.replace("@openai/codex", "@xai-official/grok");
        format!(
            "{records}\nmkdir -p $own-linux-x64/bin; printf '{packed}' > $own-linux-x64/bin/grok.br"
        )
    };
    let machine = Machine::with("npm", &npm(r"\213\000\200hi\003"));
    machine.runcert("runners install grok@1.2.3").success();
    let program = "grok@1.2.3/grok/node_modules/@xai-official/grok-linux-x64/bin/grok";
    assert_eq!(fs::read(machine.path(".cache/runcert/runners").join(program)).unwrap(), b"hi");

    let machine = Machine::with("npm", &npm(r"\213\000\200h"));
    machine.runcert("runners install grok@1.2.3").failure();
    assert!(machine.copies().is_empty());
}
