//! The folder `stories/` of an exploration. A file that someone has added or edited there is left alone.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use runcert_harness::evidence::sha256_file;

use crate::judge::RunRecord;
use crate::run::EARLIER;

const FOLDER: &str = "stories";
const NAME_LIMIT: usize = 80;

/// The stories of the earlier exploration go with its report and its evidence.
pub(super) fn make_way(out: &Path) -> io::Result<()> {
    let (own, earlier) = (out.join(FOLDER), out.join(EARLIER));
    fs::create_dir_all(&own)?;
    let explored = RunRecord::read(&earlier).ok().and_then(|run| run.explored);
    for saved in explored.unwrap_or_default().saved {
        let Some(name) = Path::new(&saved.file).file_name() else { continue };
        if sha256_file(&own.join(name)).is_ok_and(|found| found == saved.sha256) {
            fs::create_dir_all(earlier.join(FOLDER))?;
            fs::rename(own.join(name), earlier.join(FOLDER).join(name))?;
        }
    }
    Ok(())
}

/// Makes an empty file for a finding, and gives its path in `out`.
pub(super) fn claim(out: &Path, finding: Option<&str>) -> io::Result<String> {
    let words =
        finding.unwrap_or("broke-off").split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut stem = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    stem.truncate(NAME_LIMIT);
    let mut file = format!("{FOLDER}/{stem}.toml");
    for number in 2.. {
        match File::create_new(out.join(&file)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                file = format!("{FOLDER}/{stem}-{number}.toml");
            }
            made => return made.map(|_| file),
        }
    }
    Err(ErrorKind::AlreadyExists.into())
}

/// In one step, so that the file holds a story whenever runcert is ended.
pub(super) fn replace(path: &Path, text: &str) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(path.metadata()?.permissions())?;
    Ok(draft.persist(path).map(drop)?)
}
