//! What a terminal shows and remembers of all that a program writes to it.

use std::collections::BTreeSet;
use std::num::NonZeroU16;
use std::os::fd::OwnedFd;
use std::sync::{Arc, Mutex, Weak};

use vt100::{Callbacks, MouseProtocolMode, Parser, Screen};

use super::pty::{COLUMNS, ROWS};
use crate::evidence::facts::{self, Setting};
use crate::lock::locked;

#[derive(Clone)]
pub(super) struct Emulator(Arc<Mutex<Parser<Window>>>);

/// The terminal beyond its screen.
struct Window {
    /// Where the answers to a program's questions go.
    keyboard: Weak<OwnedFd>,
    titles: BTreeSet<String>,
    clipboard: BTreeSet<String>,
}

impl Emulator {
    pub(super) fn new(keyboard: Weak<OwnedFd>) -> Self {
        let window = Window { keyboard, titles: BTreeSet::new(), clipboard: BTreeSet::new() };
        let [rows, columns] = [ROWS, COLUMNS].map(|it| NonZeroU16::new(it).expect("it has a size"));
        Self(Arc::new(Mutex::new(Parser::new_with_callbacks(rows, columns, 0, window))))
    }

    pub(super) fn feed(&self, bytes: &[u8]) {
        locked(&self.0).process(bytes);
    }

    pub(super) fn text(&self) -> String {
        locked(&self.0).screen().contents()
    }

    /// The modes that are otherwise than in a new terminal.
    pub(super) fn changed_modes(&self) -> Vec<Setting> {
        let parser = locked(&self.0);
        let screen = parser.screen();
        let modes = [
            (Setting::Screen, screen.alternate_screen()),
            (Setting::Cursor, screen.hide_cursor()),
            (Setting::Mouse, screen.mouse_protocol_mode() != MouseProtocolMode::None),
            (Setting::Paste, screen.bracketed_paste()),
        ];
        modes.into_iter().filter_map(|(mode, is_on)| is_on.then_some(mode)).collect()
    }

    pub(super) fn titles_and_clipboard(&self) -> (BTreeSet<String>, BTreeSet<String>) {
        let parser = locked(&self.0);
        (parser.callbacks().titles.clone(), parser.callbacks().clipboard.clone())
    }
}

impl Window {
    fn answer(&self, text: &str) {
        // A program that asks and never reads loses the answer, as at any terminal.
        let _ = self.keyboard.upgrade().map(|keys| nix::unistd::write(&*keys, text.as_bytes()));
    }
}

fn keep(all: &mut BTreeSet<String>, text: &[u8]) {
    if all.len() < facts::Screen::TEXTS_KEPT {
        all.insert(String::from_utf8_lossy(text).into_owned());
    }
}

impl Callbacks for Window {
    fn set_window_title(&mut self, _: &mut Screen, title: &[u8]) {
        keep(&mut self.titles, title);
    }

    fn copy_to_clipboard(&mut self, _: &mut Screen, _: &[u8], base64: &[u8]) {
        keep(&mut self.clipboard, base64);
    }

    /// Programs wait for the cursor's place, and for what kind of terminal this is.
    fn unhandled_csi(
        &mut self,
        screen: &mut Screen,
        prefix: Option<u8>,
        _: Option<u8>,
        parameters: &[&[u16]],
        action: char,
    ) {
        let (row, column) = screen.cursor_position();
        match (prefix, parameters, action) {
            (None, [[6]], 'n') => self.answer(&format!("\x1b[{};{}R", row + 1, column + 1)),
            (None, [[5]], 'n') => self.answer("\x1b[0n"),
            (None, _, 'c') => self.answer("\x1b[?62;22c"),
            _ => {}
        }
    }

    /// And for its colours.
    fn unhandled_osc(&mut self, _: &mut Screen, parameters: &[&[u8]]) {
        match parameters {
            [b"10", b"?"] => self.answer("\x1b]10;rgb:ffff/ffff/ffff\x1b\\"),
            [b"11", b"?"] => self.answer("\x1b]11;rgb:0000/0000/0000\x1b\\"),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use proptest::prelude::*;

    use super::*;

    #[test]
    fn it_answers_questions_and_keeps_modes_titles_and_the_clipboard() {
        let (mut answers, keyboard) = std::io::pipe().unwrap();
        let keyboard = Arc::new(OwnedFd::from(keyboard));
        let emulator = Emulator::new(Arc::downgrade(&keyboard));
        emulator.feed(b"ab\x1b[6n\x1b[?25l\x1b[?1002h\x1b]2;name\x07\x1b]52;c;aGk=\x1b\\");
        assert_eq!(emulator.text(), "ab");
        assert_eq!(emulator.changed_modes(), [Setting::Cursor, Setting::Mouse]);
        assert_eq!(
            emulator.titles_and_clipboard(),
            (["name".into()].into(), ["aGk=".into()].into())
        );
        emulator.feed(b"\x1b[?25h\x1b[?1002l");
        assert_eq!(emulator.changed_modes(), []);
        drop(keyboard);
        let mut answered = String::new();
        answers.read_to_string(&mut answered).unwrap();
        assert_eq!(answered, "\x1b[1;3R");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(64))]

        #[test]
        fn no_output_leaves_more_than_a_screenful(
            output in r"(\x1b\[[?>]?[0-9;]{0,7}[@-~]|\x1b[\]P78DMc]|[\x00-\x1f]|[ -~日🦀\u{301}]{0,40}){0,200}"
        ) {
            let emulator = Emulator::new(Weak::new());
            emulator.feed(output.as_bytes());
            prop_assert!(emulator.text().lines().count() <= ROWS.into());
        }
    }
}
