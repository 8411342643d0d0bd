//! The text of the files to edit, drawn from the seed.
//!
//! No line holds a word that tells of success or failure, since a result may repeat any of them.

use rand::distr::{Alphanumeric, SampleString};
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::steps::{Change, Player};

const WORDS: [&str; 12] = [
    "amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "heron", "islet", "larch",
    "maple", "otter",
];

/// What editors, formatters, decoders and splitters of lines like to tidy.
const DELICATE: [&str; 20] = [
    "two spaces end this line  ",
    "a tab ends this line\t",
    "\tindented by a tab",
    "  \t indented by both",
    "   ",
    "\n\n",
    "a\u{a0}fixed space and a\u{202f}narrow one",
    "composed caf\u{e9}, decomposed cafe\u{301}",
    "\u{201c}curly\u{201d} \u{2018}quotes\u{2019} \u{2014} dash \u{2026}",
    "\u{fb01}ve \u{ff21}\u{ff22} \u{2126} \u{212a} x\u{b2}",
    "zero\u{200b}width, soft\u{ad}hyphen, inner\u{feff}mark",
    "\u{1f980} \u{1f469}\u{200d}\u{1f4bb} \u{20bb7} \u{65e5}\u{672c}\u{8a9e}",
    "form\u{c}feed and vertical\u{b}tab",
    "line\u{2028}separator and next\u{85}line",
    "colour \u{1b}[31mred\u{1b}[0m",
    r"backslashes C:\new\table \u00e9 \\ \",
    "$& $1 $$ ${HOME} %s {{name}} &amp; <b>",
    "a replacement character \u{fffd} of its own",
    "<<<<<<< ours",
    "    12\u{2192}looks like a numbered line",
];

pub(crate) struct Material(StdRng);

impl Material {
    pub(crate) fn of(player: &Player) -> Self {
        Self(StdRng::seed_from_u64(player.stage().job.conditions.seed))
    }

    pub(crate) fn word(&mut self) -> String {
        let word = WORDS.choose(&mut self.0).expect("there are words");
        format!("{word}_{}", Alphanumeric.sample_string(&mut self.0, 6).to_lowercase())
    }

    pub(crate) fn name(&mut self, extension: &str) -> String {
        format!("{}.{extension}", self.word())
    }

    /// Unlike any other, so that no matcher can take one for another.
    pub(crate) fn line(&mut self) -> String {
        format!("{} = {} + {}", self.word(), self.word(), self.0.random_range(100..1000))
    }

    pub(crate) fn plain(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.line()).collect()
    }

    /// Plain lines with all the delicate ones among them, and a very long one.
    pub(crate) fn rich(&mut self) -> Vec<String> {
        let long = Vec::from_iter((0..400).map(|_| self.word())).join(" ");
        let delicate = DELICATE.map(str::to_owned).into_iter().chain([long]);
        let mut lines = Vec::from_iter(delicate.chain(self.plain(12)));
        lines.shuffle(&mut self.0);
        lines
    }

    /// Puts a line among `lines`, at neither end, and gives the edit of it.
    pub(crate) fn target(&mut self, lines: &mut Vec<String>) -> Change {
        let (old, new) = (self.line(), self.line());
        self.insert(lines, &old);
        Change::Edit { old, new }
    }

    pub(crate) fn insert(&mut self, lines: &mut Vec<String>, line: &str) {
        lines.insert(self.0.random_range(1..lines.len()), line.to_owned());
    }
}

pub(crate) fn text_of(lines: &[String], ending: &str) -> String {
    lines.iter().map(|line| format!("{}{ending}", line.replace('\n', ending))).collect()
}
