//! A story as a TOML file. Whatever keeps it from being played is named with its line.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use runcert_harness::input::{DEPTH_LIMIT, Text, line_at, line_too_deep, shortened};
use runcert_harness::manifest::{Door, Manifest, suggest};
use runcert_scenarios::stories::{Standing, Step, needs_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use toml::{Spanned, Table, Value};

use crate::Error;

const FORMAT: u32 = 1;
const SIZE_LIMIT: u64 = 1 << 20;
/// More would run into the limits of a scenario.
const STEPS_LIMIT: usize = 200;
/// A problem quotes the file, and is cut to this many bytes.
const SHOWN: usize = 400;

/// A story for `runcert run --story`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Story")]
pub(crate) struct StoryFile<S = Step> {
    /// The version of this format, which is 1.
    #[serde(default = "first_format")]
    pub format: u32,
    /// Chooses the awkward text and the launch, unless `--seed` is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The driver to play it through, unless `--driver` is given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<Door>,
    pub step: Vec<S>,
}

fn first_format() -> u32 {
    1
}

type Keys = BTreeMap<Spanned<String>, Value>;

/// A file whose steps can follow each other.
pub(crate) struct Read {
    pub file: StoryFile,
    path: PathBuf,
    /// Of each step.
    lines: Vec<usize>,
}

impl StoryFile {
    pub(crate) fn new(step: Vec<Step>, seed: u64, driver: Door) -> Self {
        let driver = Some(driver).filter(|driver| !driver.is_headless());
        Self { format: FORMAT, seed: Some(seed), driver, step }
    }

    /// `comments` must be printable.
    pub(crate) fn to_toml(&self, comments: &[String]) -> String {
        let head = String::from_iter(comments.iter().map(|line| format!("# {line}\n")));
        head + &toml::to_string(self).expect("a story is plain data")
    }
}

pub(crate) fn flag_for(path: &Path) -> String {
    shlex::try_join(["--story", &path.to_string_lossy()]).unwrap_or_default()
}

pub(crate) fn read(path: &Path) -> Result<Read, Error> {
    let unreadable =
        |error| Error::Usage(format!("cannot read the story {}: {error}", path.display()));
    let text = Text::read(path, SIZE_LIMIT).map_err(unreadable)?.text;
    let (file, lines) = parse(&text).map_err(|(line, problem)| mistake(path, line, &problem))?;
    Ok(Read { file, path: path.to_owned(), lines })
}

fn mistake(path: &Path, line: usize, problem: &str) -> Error {
    Error::Usage(format!("{}:{line}: {}", path.display(), shortened(problem, SHOWN)))
}

impl Read {
    pub(crate) fn fits(&self, manifest: &Manifest) -> Result<(), Error> {
        for (step, line) in self.file.step.iter().zip(&self.lines) {
            let needs = needs_of(std::slice::from_ref(step));
            if let Some(why) = manifest.obstacle(manifest.driver, &needs) {
                let problem = format!("`{}` cannot be played: {why}", step.kind());
                return Err(mistake(&self.path, *line, &problem));
            }
        }
        Ok(())
    }
}

/// Gives the line of each step, or that of the first mistake.
fn parse(text: &str) -> Result<(StoryFile, Vec<usize>), (usize, String)> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<Spanned<u32>>,
    }
    if let Some(line) = line_too_deep(text) {
        return Err((line, format!("it is nested deeper than the limit of {DEPTH_LIMIT} levels")));
    }
    let placed = |error: toml::de::Error| {
        (line_at(text, error.span().map_or(0, |span| span.start)), reworded(error.message()))
    };
    let Versioned { format } = toml::from_str(text).map_err(placed)?;
    if let Some(format) = format.filter(|format| *format.get_ref() != FORMAT) {
        let problem =
            format!("its format is {}, and this runcert reads {FORMAT}", format.get_ref());
        return Err((line_at(text, format.span().start), problem));
    }
    let StoryFile::<Spanned<Keys>> { format, seed, driver, step } =
        toml::from_str(text).map_err(placed)?;
    match step.get(STEPS_LIMIT) {
        _ if step.is_empty() => return Err((1, "it has no `[[step]]`".to_owned())),
        Some(excess) => {
            let problem = format!("a story has at most {STEPS_LIMIT} steps");
            return Err((line_at(text, excess.span().start), problem));
        }
        None => {}
    }
    let (mut steps, mut lines, mut standing) = (Vec::new(), Vec::new(), Standing::default());
    for written in &step {
        let line_of = |name: &str| {
            let key = written.get_ref().keys().find(|key| key.get_ref() == name);
            line_at(text, key.map_or(written.span(), Spanned::span).start)
        };
        let step = step_of(written.get_ref()).map_err(|(key, problem)| (line_of(&key), problem))?;
        let refused = |why| (line_of("do"), format!("`{}` cannot be played: {why}", step.kind()));
        standing = standing.after(&step).map_err(refused)?;
        lines.push(line_of("do"));
        steps.push(step);
    }
    Ok((StoryFile { format, seed, driver, step: steps }, lines))
}

/// A mistake comes with its key. That is the one without which the step has another mistake, or none.
fn step_of(written: &Keys) -> Result<Step, (String, String)> {
    let without = |left_out: Option<&String>| {
        let kept = written.iter().filter(|(key, _)| Some(key.get_ref()) != left_out);
        let table =
            Table::from_iter(kept.map(|(key, value)| (key.get_ref().clone(), value.clone())));
        table.try_into::<Step>().map_err(|error| error.message().to_owned())
    };
    without(None).map_err(|problem| {
        let keys = written.keys().map(Spanned::get_ref).filter(|key| *key != "do");
        let mut suspects = keys.take(STEPS_LIMIT).filter(|_| !problem.starts_with("missing"));
        let culprit = suspects.find(|key| without(Some(key)).err().as_ref() != Some(&problem));
        (culprit.map_or("do".to_owned(), String::clone), reworded(&problem))
    })
}

/// In the terms of TOML, and with what a misspelt name may have been meant to be.
fn reworded(problem: &str) -> String {
    let quoted: Vec<&str> = problem.split('`').skip(1).step_by(2).collect();
    let problem = match (problem.split_once(", expected "), &quoted[..]) {
        (Some((start, _)), [wrong, choices @ ..]) if start.starts_with("unknown") => {
            format!("{start}; {}", suggest(wrong, choices))
        }
        _ => problem.to_owned(),
    };
    let terms =
        [("unknown variant", "unknown choice"), ("no fields", "no keys"), (" field `", " key `")];
    let problem = terms.iter().fold(problem, |text, (serdes, own)| text.replace(serdes, own));
    problem.replace("expected u32", "expected a whole number")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explore::Generator;

    #[test]
    fn a_mistake_is_named_with_its_line() {
        let cases = [
            ("[[step]]\ndo = 'run'\n[[step]]\n\ndo = 'anser'", 5, "did you mean `answer`?"),
            (
                "[[step]]\ndo = 'kill'\nsignal = 'SIGKILL'\nat = 'comand'",
                4,
                "did you mean `command`?",
            ),
            ("[[step]]\ndo = 'run'\ncomand = 'fails'", 3, "unknown key `comand`"),
            ("[[step]]\ndo = 'answer'\nat = 1", 3, "unknown key `at`"),
            ("[[step]]\ndo = 'kill-at-write'\nfrom = 'answer'\nnth = 'two'", 4, "a whole number"),
            ("[[step]]\ndo = 'run'\n\n[[step]]\ndo = 'stop'", 5, "missing key `name`"),
            ("[[step]]\ndo = 'run'\n\n[[step]]\ncommand = 'fails'", 4, "missing key `do`"),
            ("[[step]]\ndo = 'stop'\nname = 'a'", 2, "no command of that name"),
            ("[[step]]\ndo = 'kill'\n[[step]]\ndo = 'run'", 4, "put `resume`"),
            ("[[step]]\ndo = 'resume'", 2, "no session has begun"),
            (
                "step = [\n{ do = 'answer' },\n{ do = 'damage', damage = 'torn-tail' }]",
                3,
                "only a crash",
            ),
            ("\nformat = 2\nnews = 1", 2, "its format is 2"),
            ("seed = 1\n[[steps]]\ndo = 'run'", 2, "did you mean `step`?"),
            ("step = []", 1, "no `[[step]]`"),
            ("[[step]]\ndo = run", 2, "quoted"),
        ];
        for (text, line, words) in cases {
            let (found, problem) = parse(text).unwrap_err();
            assert!(found == line && problem.contains(words), "{text}\n{found}: {problem}");
        }
        let long = "[[step]]\ndo = 'run'\n".repeat(STEPS_LIMIT + 1);
        assert_eq!(parse(&long).unwrap_err().0, 2 * STEPS_LIMIT + 1);
    }

    #[test]
    fn every_story_that_is_made_up_can_be_played_and_reads_back_as_it_was_saved() {
        for story in Generator::new(runcert_scenarios::stories::Kind::all(), true, 7).take(300) {
            let file = StoryFile::new(story.steps, story.seed, Door::Acp);
            let text = file.to_toml(&["a comment".to_owned()]);
            assert_eq!(parse(&text).map(|(read, _)| read), Ok(file), "{text}");
        }
    }
}
