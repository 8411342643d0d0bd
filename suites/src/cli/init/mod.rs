//! `init`: a manifest to start from.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::PossibleValuesParser;
use clap::{Args, ValueHint};
use runcert_harness::manifest::{CONTRACT, FORMAT};
use runcert_harness::report::printable;
use runcert_manifests::MANIFESTS;

use crate::Error;

#[derive(Args)]
pub(super) struct Options {
    /// The file to write; one that exists is never overwritten
    #[arg(default_value = "runcert.toml", value_hint = ValueHint::FilePath)]
    file: PathBuf,
    /// Start from a built-in manifest, for a runner that is a fork or another build of it
    #[arg(long, value_name = "NAME", value_parser = built_in_names())]
    extends: Option<String>,
}

fn built_in_names() -> PossibleValuesParser {
    PossibleValuesParser::new(MANIFESTS.iter().map(|(name, _)| *name))
}

fn manifest(extends: Option<&str>) -> String {
    let body = match extends {
        Some(parent) => format!("extends = \"{parent}\"\n{}", include_str!("extending.toml")),
        None => include_str!("whole.toml").to_owned(),
    };
    format!(
        "# Describes a runner to runcert. `runcert doctor --runner THIS_FILE` tries it step by step.\n\
         # A line that starts with # and no space is a setting that you can switch on.\n\
         format = {FORMAT}\ncontract = {CONTRACT}\n{body}"
    )
}

pub(super) fn init(Options { file, extends }: &Options) -> Result<ExitCode, Error> {
    let name = file.to_string_lossy();
    let mut created = File::create_new(file).map_err(|error| {
        Error::Usage(match error.kind() {
            io::ErrorKind::AlreadyExists => format!("{name} exists; name another file"),
            _ => format!("cannot create {name}: {error}"),
        })
    })?;
    let text = manifest(extends.as_deref());
    // Half a manifest would be in the way of the next try.
    let written = created.write_all(text.as_bytes()).inspect_err(|_| _ = fs::remove_file(file));
    written.map_err(Error::doing(format!("write {name}")))?;
    let quoted = printable(&shlex::try_quote(&name).unwrap_or_default());
    super::print(|out| {
        writeln!(out, "wrote {quoted}; describe your runner in it, then:")?;
        writeln!(out, "  runcert doctor --runner {quoted}\n  runcert run --runner {quoted}")
    })
}

#[cfg(test)]
mod tests {
    use runcert_harness::manifest::{Capability, Manifest, Source};

    use super::*;

    fn load(text: String) -> Manifest {
        let source =
            Source { origin: "init".into(), text, sha256: String::new(), folder: ".".into() };
        source.load(MANIFESTS).unwrap_or_else(|error| panic!("{error}"))
    }

    fn switched_on(text: &str) -> String {
        let setting = |line: &str| {
            line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line).to_owned()
        };
        text.lines().map(|line| setting(line) + "\n").collect()
    }

    #[test]
    fn it_loads_as_written_and_with_every_setting_switched_on() {
        let text = manifest(None);
        assert_eq!(Vec::from_iter(load(text.clone()).capabilities()), [Capability::Run]);
        let all = [Capability::Resume, Capability::Stdin, Capability::Approval, Capability::Ledger];
        assert_eq!(load(switched_on(&text)).lacks(&all), None);
    }

    #[test]
    fn it_extends_each_built_in_manifest() {
        for (parent, text) in MANIFESTS {
            let own = load(manifest(Some(parent)));
            assert_eq!(own.name, "my-runner");
            assert_eq!(own.capabilities(), load((*text).to_owned()).capabilities());
        }
        let trimmed = load(switched_on(&manifest(Some("reference"))));
        assert!(!trimmed.can(Capability::Sandbox));
    }
}
