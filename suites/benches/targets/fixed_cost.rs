//! A scenario with no story: the project, the cell, the model, the closing checks and the teardown.

use std::path::Path;
use std::process::Command;

use anyhow::{Result, anyhow};
use runcert_harness::evidence::Evidence;
use runcert_scenarios::version;

use crate::measure::{cost, medians, milliseconds};
use crate::row::Row;

const BASELINE: &str = r#"set -e
mkdir "$1"; cd "$1"; mkdir tools
for file in .gitignore AGENTS.md package.json tools/fixture; do echo "$file" > "$file"; done
git init --quiet --initial-branch main
git add --all
git -c user.name=runcert -c user.email=runcert@example.invalid commit --quiet --message seed
unshare --user --map-root-user --mount --pid --net --ipc --fork --mount-proc true
cd ..; rm -rf "$1""#;

pub fn measure(scratch: &Path) -> Result<Vec<Row>> {
    // With no such command, asking for the version is a story in which nothing happens.
    let session =
        crate::playing::session(scratch, "extends = 'reference'\nwithout = ['commands.version']")?;
    let mut script = Command::new("sh");
    script.args(["-c", BASELINE, "sh"]).arg(scratch.join("project"));
    script.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null");

    let [own, baseline] = medians(101, |round| {
        let folder = format!("evidence/{round}");
        let own = milliseconds(|| Ok(session.play(&version::SCENARIO, scratch, &folder)?))?;
        let whole = Evidence::open(&scratch.join(folder))?.story_is_whole();
        whole.map_err(|why| anyhow!("the empty scenario broke off: {why:?}"))?;
        Ok([own, cost(&mut script)?.ms])
    })?;
    Ok(vec![Row { what: "Fixed cost of a scenario", unit: "ms", own, baseline, target: 0.5 }])
}
