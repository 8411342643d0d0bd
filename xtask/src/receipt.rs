//! Says that a long run has passed, and with what, so that a measurement can go on where it stopped.

use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;

pub struct Receipt {
    file: PathBuf,
    report: PathBuf,
    /// Has read what the run is given. That may be built anew while it goes on.
    given: DefaultHasher,
}

impl Receipt {
    /// It holds for as long as `inputs` and `flags` are as they are now, and the report as it was written.
    pub fn beside(out: &Path, inputs: &[&Path], flags: &[OsString]) -> Self {
        let mut file = out.as_os_str().to_owned();
        file.push(".passed");
        let mut given = DefaultHasher::new();
        inputs.iter().for_each(|file| fs::read(file).ok().hash(&mut given));
        flags.hash(&mut given);
        Self { file: file.into(), report: out.join("report.json"), given }
    }

    fn digest(&self) -> String {
        let mut hasher = self.given.clone();
        fs::read(&self.report).ok().hash(&mut hasher);
        format!("{:x}\n", hasher.finish())
    }

    pub fn holds(&self) -> bool {
        fs::read_to_string(&self.file).is_ok_and(|text| text == self.digest())
    }

    pub fn write(&self) -> Result<()> {
        Ok(fs::write(&self.file, self.digest())?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_for_one_run_until_an_input_or_a_flag_changes() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("runcert");
        let of = |run: &str, flags: &[OsString]| {
            Receipt::beside(&folder.path().join(run), &[&input], flags)
        };
        fs::write(&input, "one").unwrap();
        assert!(!of("pi", &[]).holds());
        of("pi", &[]).write().unwrap();
        assert!(of("pi", &[]).holds());
        assert!(!of("pi.acp", &[]).holds());
        assert!(!of("pi", &["--jobs=1".into()]).holds());
        fs::write(&input, "two").unwrap();
        assert!(!of("pi", &[]).holds());
        fs::remove_file(&input).unwrap();
        assert!(!of("pi", &[]).holds());
    }

    #[test]
    fn it_is_for_the_build_that_began_the_run_and_the_report_that_ended_it() {
        let folder = tempfile::tempdir().unwrap();
        let [build, out] = ["runcert", "pi"].map(|name| folder.path().join(name));
        let now = || Receipt::beside(&out, &[&build], &[]);
        fs::write(&build, "one").unwrap();
        let at_the_start = now();
        fs::write(&build, "two").unwrap();
        fs::create_dir(&out).unwrap();
        fs::write(out.join("report.json"), "passed").unwrap();
        at_the_start.write().unwrap();
        assert!(!now().holds());
        fs::write(&build, "one").unwrap();
        assert!(now().holds());
        fs::write(out.join("report.json"), "failed").unwrap();
        assert!(!now().holds());
    }
}
