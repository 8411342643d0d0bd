//! Says that a long run has passed, and with what, so that a measurement can go on where it stopped.

use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;

pub struct Receipt {
    file: PathBuf,
    /// It holds for as long as these stay as they were.
    inputs: Vec<PathBuf>,
    flags: Vec<OsString>,
}

impl Receipt {
    pub fn beside(out: &Path, inputs: impl Into<Vec<PathBuf>>, flags: &[OsString]) -> Self {
        let mut file = out.as_os_str().to_owned();
        file.push(".passed");
        Self { file: file.into(), inputs: inputs.into(), flags: flags.to_vec() }
    }

    fn digest(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.inputs.iter().for_each(|file| fs::read(file).ok().hash(&mut hasher));
        self.flags.hash(&mut hasher);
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
        let input = folder.path().join("report.json");
        let of = |run: &str, flags: &[OsString]| {
            Receipt::beside(&folder.path().join(run), [input.clone()], flags)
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
}
