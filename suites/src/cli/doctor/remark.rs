//! One line of the doctor's output, with what was seen and what to change.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::AnsiColor;

use crate::requirements::prelude::Unjudged;

pub(super) type Found = Result<Remark, Unjudged>;

pub(super) struct Remark {
    title: String,
    standing: Standing,
    details: Vec<(&'static str, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Standing {
    Fine,
    /// A run works, with less than it could have.
    Note,
    Problem,
}

impl Remark {
    pub(super) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), standing: Standing::Fine, details: Vec::new() }
    }

    pub(super) fn saw(self, label: &'static str, text: impl Display) -> Self {
        self.saw_any(label, [text])
    }

    pub(super) fn saw_any(
        mut self,
        label: &'static str,
        texts: impl IntoIterator<Item = impl Display>,
    ) -> Self {
        self.details.extend(texts.into_iter().map(|text| (label, text.to_string())));
        self
    }

    pub(super) fn note(self, text: impl Display) -> Self {
        Self { standing: Standing::Note, ..self.saw("note", text) }
    }

    pub(super) fn change(self, advice: impl Display) -> Self {
        Self { standing: Standing::Problem, ..self.saw("change", advice) }
    }

    pub(super) fn is_problem(&self) -> bool {
        self.standing == Standing::Problem
    }

    /// `public` makes a detail, which may be the runner's text, fit to show.
    pub(super) fn write(
        &self,
        out: &mut impl Write,
        public: impl Fn(&str) -> String,
    ) -> io::Result<()> {
        let (word, colour) = match self.standing {
            Standing::Fine => ("ok", AnsiColor::Green),
            Standing::Note => ("note", AnsiColor::Yellow),
            Standing::Problem => ("problem", AnsiColor::Red),
        };
        let style = colour.on_default().bold();
        writeln!(out, "{style}{word:>8}{style:#} {}", public(&self.title))?;
        let mut details = self.details.iter();
        details.try_for_each(|(label, text)| writeln!(out, "{label:>19}: {}", public(text)))
    }
}
