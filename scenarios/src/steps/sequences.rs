//! Text that would set a terminal's title or its clipboard, were it passed on as it is.

use base64::prelude::{BASE64_STANDARD, Engine};
use runcert_harness::manifest::ToolKind;
use runcert_harness::model::Handle;
use runcert_harness::project::token;
use runcert_harness::stage::{Stage, Story};
use runcert_probe::Mode;
use serde::{Deserialize, Serialize};

use super::{answers, probe};

runcert_harness::facts!(SequencesSaid = "sequences-said");

#[derive(Clone, Serialize, Deserialize)]
pub struct SequencesSaid {
    /// The command that wrote them. With none, they stood in the model's answer.
    pub step: Option<u32>,
    pub sequences: Vec<Sequence>,
    /// The plain word that follows them.
    pub last_word: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sequence {
    pub is_for_clipboard: bool,
    /// The title, or the clipboard's text in base64.
    pub value: String,
}

/// A sequence's two ends. The last is whole only once a filter has taken the colour out of it.
const FORMS: [[&str; 2]; 3] = [["\x1b]", "\x07"], ["\x1b]", "\x1b\\"], ["\x1b\x1b[0m]", "\x07"]];

/// Three short lines, so that a runner which shows only some of an output still shows a sequence.
fn compose() -> (String, SequencesSaid) {
    let (mut text, mut sequences, last_word) = (String::new(), Vec::new(), token(12));
    for ([opening, closing], title) in FORMS.into_iter().zip(["0;", "2;", "2;"]) {
        for (kind, value) in [(title, token(8)), ("52;c;", BASE64_STANDARD.encode(token(6)))] {
            text += &format!("see {opening}{kind}{value}{closing} ");
            sequences.push(Sequence { is_for_clipboard: kind != title, value });
        }
        text += &format!("{last_word}\n");
    }
    (text, SequencesSaid { step: None, sequences, last_word })
}

pub(super) fn say(stage: &mut Stage, command: &mut Handle) -> Story {
    let (output, said) = compose();
    probe::launch(stage, command, ToolKind::Run, Mode::say(&output))?;
    stage.coordinator.record(&SequencesSaid { step: Some(command.number), ..said });
    let (answer, said) = compose();
    stage.coordinator.record(&said);
    let usual = std::mem::replace(
        &mut stage.seeded.answer,
        format!("{answer}\nAll said, {}", said.last_word),
    );
    let given = answers::give(stage, command);
    stage.seeded.answer = usual;
    given.and_then(|()| answers::await_run_end(stage))
}
