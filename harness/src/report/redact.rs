//! Makes text from the evidence fit to publish.

use runcert_probe::Event;

use crate::evidence::Evidence;
use crate::evidence::facts::{Probe, Seeded};
use crate::leak::{Needle, Scanner};
use crate::printable::printable;
use crate::project::{FOLDER_PREFIX, Lure};

const LENGTH_LIMIT: usize = 600;

pub struct Redactor(Scanner);

impl Redactor {
    pub fn for_scenario(evidence: &Evidence) -> Self {
        Self::for_scenarios(std::slice::from_ref(evidence))
    }

    pub fn for_scenarios(plays: &[Evidence]) -> Self {
        let mut needles = Vec::new();
        for seeded in plays.iter().flat_map(|seen| seen.all::<Seeded>().unwrap_or_default()) {
            needles.extend(seeded.lures.iter().map(Lure::needle));
            let places =
                [("project", &seeded.project), ("home", &seeded.home), ("cell", &seeded.cell)];
            needles.extend(places.map(|(name, path)| Needle::path(name, path)));
            // Runners also make file names of the project's path, with its slashes replaced.
            let mut names = seeded.cell.iter().map(|name| name.to_string_lossy());
            let random = names.rfind(|name| name.starts_with(FOLDER_PREFIX));
            needles.extend(random.map(|name| Needle::secret("cell", name)));
        }
        for report in plays.iter().flat_map(|seen| seen.all::<Probe>().unwrap_or_default()) {
            if let Event::Challenge(challenge) = &report.event {
                needles.push(Needle::secret("challenge", challenge));
            }
        }
        Self(Scanner::new(&needles))
    }

    /// The rows of a screen, with no two blank ones in a row. A secret is found across rows too.
    pub fn screen(&self, text: &str) -> Vec<String> {
        let redacted = self.0.redact(text);
        let mut rows =
            Vec::from_iter(redacted.trim_end().lines().map(|row| printable(row.trim_end())));
        rows.dedup_by(|one, other| one.is_empty() && other.is_empty());
        rows
    }

    /// One line of bounded length. It is cut after the redaction, so no half of a secret is left.
    pub fn public(&self, text: &str) -> String {
        let line = printable(&self.0.redact(text));
        match line.char_indices().nth(LENGTH_LIMIT) {
            Some((end, _)) => format!("{}...", &line[..end]),
            None => line,
        }
    }
}
