//! `cargo xtask ci`: all that a change must pass.

use anyhow::Result;

use crate::workspace::{cargo, root, succeed};

pub fn run() -> Result<()> {
    succeed(&mut cargo(&["fmt", "--all", "--check"]))?;
    succeed(&mut cargo(&[
        "clippy",
        "--workspace",
        "--all-targets",
        "--locked",
        "--",
        "--deny",
        "warnings",
    ]))?;
    succeed(&mut cargo(&["test", "--workspace"]))?;
    crate::python::check()?;
    crate::runners::install(root(), &["codex".to_owned()])
}
