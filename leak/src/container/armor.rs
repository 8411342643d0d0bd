//! Containers written as text: in base64, in hex, or as a list of byte values.

use std::io::{self, BufRead, Read};
use std::mem;

use super::{Format, ends_early, is_text};
use crate::Encoding;
use crate::content::{Content, Layers};
use crate::span::{Reader, Span};
use crate::survey::{BINARY, LETTER, NOT_BASE64, Surveyed, WORDY};

/// Nothing shorter holds a compressed secret.
pub const SHORTEST_PAYLOAD: usize = 32;
/// The shortest run, and the shortest line of a wrapped one.
const SHORTEST: usize = SHORTEST_PAYLOAD * 3 / 2;
const SAMPLE: usize = 16;
/// How much of a run is decoded to see what it holds.
const PEEK: usize = 36;

const NO_DIGIT: u8 = 0xff;
/// The digits of both alphabets of base64.
static VALUES: [u8; 256] = {
    let alphabet = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut values, mut value) = ([NO_DIGIT; 256], 0);
    while value < alphabet.len() {
        values[alphabet[value] as usize] = value as u8;
        value += 1;
    }
    (values[b'-' as usize], values[b'_' as usize]) = (62, 63);
    values
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Armor {
    Base64,
    Hex,
    ByteValues,
}

fn is_digit(byte: u8) -> bool {
    VALUES[byte as usize] != NO_DIGIT
}

fn is_of_list(byte: &u8) -> bool {
    matches!(byte, b'0'..=b'9' | b',' | b' ' | b'\n')
}

/// Where runs begin that are worth decoding.
pub fn runs(block: Surveyed) -> Vec<(usize, Armor)> {
    let (text, mut found, mut at, mut done) = (block.bytes, Vec::new(), 0, 0);
    while at + SAMPLE <= text.len() {
        let flags = block.sixteen(at);
        if !flags.any(NOT_BASE64) {
            let (start, end) = run_around(block, done, at);
            if end - start >= SHORTEST {
                found.extend(armor_of(text, start, end).map(|armor| (start, armor)));
            }
            (at, done) = (end, end);
        } else if !flags.any(WORDY | BINARY)
            && flags.any(LETTER)
            && text[at..][..SAMPLE].iter().all(is_of_list)
        {
            let start = at - text[done..at].iter().rev().take_while(|it| is_of_list(it)).count();
            let end = at + text[at..].iter().take_while(|it| is_of_list(it)).count();
            let may_be_list = end - start >= 2 * SHORTEST_PAYLOAD;
            if may_be_list
                && Format::of(Armor::ByteValues.peek(&text[start..end], &mut [0; PEEK])).is_some()
            {
                found.push((start, Armor::ByteValues));
            }
            (at, done) = (end, end);
        }
        at += SHORTEST - SAMPLE;
    }
    found
}

/// JSON may have a backslash before each slash.
fn run_around(block: Surveyed, earliest: usize, at: usize) -> (usize, usize) {
    let (text, mut start, mut end) = (block.bytes, at, block.next(at, NOT_BASE64));
    while text[end..].starts_with(b"\\/") {
        end = block.next(end + 1, NOT_BASE64);
    }
    while start >= earliest + SAMPLE && !block.sixteen(start - SAMPLE).any(NOT_BASE64) {
        start -= SAMPLE;
    }
    while start > earliest && (is_digit(text[start - 1]) || text[start - 1..].starts_with(b"\\/")) {
        start -= 1;
    }
    // The letter of an escaped line break.
    (start + usize::from(start > 0 && text[start - 1] == b'\\'), end)
}

/// Most runs are names and digests, so each is judged by its start.
fn armor_of(text: &[u8], start: usize, end: usize) -> Option<Armor> {
    let run = &text[start..end];
    let is_hex = run[..SHORTEST].iter().all(u8::is_ascii_hexdigit);
    let armor = if is_hex { Armor::Hex } else { Armor::Base64 };
    let mut head = [0; PEEK];
    let head = armor.peek(run, &mut head);
    // What has no signature can only be tried, and that is done where a whole string may be it.
    let may_be_bare = || {
        let has = |symbols: &[u8; 2]| memchr::memchr2(symbols[0], symbols[1], run).is_some();
        let is_mixed = [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit]
            .iter()
            .all(|class| run.iter().take(4 * SHORTEST).any(class));
        !is_hex && is_mixed && !(has(b"+/") && has(b"-_"))
    };
    let is_string = start == 0 || text[start - 1] == b'"';
    let is_known = Format::of(head).is_some() || is_text(head) && head.first() != Some(&0);
    (is_known || is_string && may_be_bare()).then_some(armor)
}

impl Armor {
    /// Searches what the run that `span` begins with stands for, and gives the run's length.
    pub fn open(self, content: &Content, span: Span, outer: Layers) -> u64 {
        let name = match self {
            Self::Base64 => "base64",
            Self::Hex => "hex",
            Self::ByteValues => "byte values",
        };
        let (layers, mark) = (&[outer, &[name]].concat(), content.mark());
        let mut decoder = Decoder { input: span.reader(), digits: Digits::new(self) };
        // An excerpt in a log may be cut anywhere, and go on with anything.
        content.overlooking_damage(|| {
            content.note(layers, content.search_stream(&mut decoder, layers))
        });
        if decoder.input.ran_out {
            content.note(layers, ends_early(span));
        }
        // The search of the text itself finds these, and names the encoding.
        let here = layers.join(", ");
        content.forget(mark, |inside, hit| inside == here && hit.encoding == Encoding::Raw);
        decoder.digits.length
    }

    fn peek<'a>(self, run: &[u8], head: &'a mut [u8]) -> &'a [u8] {
        let length = Digits::new(self).decode(run, head).1;
        &head[..length]
    }
}

struct Decoder<'a> {
    input: Reader<'a>,
    digits: Digits,
}

impl Read for Decoder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.digits.is_over && !buffer.is_empty() {
            let (used, filled) = self.digits.decode(self.input.fill_buf()?, buffer);
            self.input.consume(used);
            if filled > 0 || used == 0 {
                return Ok(filled);
            }
        }
        Ok(0)
    }
}

/// A decoder that stops where its run does. Those of libraries want to be told that, and take no escapes.
struct Digits {
    armor: Armor,
    /// What has been read of the next byte.
    value: u32,
    bits: u32,
    column: usize,
    is_escaped: bool,
    is_over: bool,
    /// How much text it has taken, and how much of that ends in a digit.
    taken: u64,
    length: u64,
}

impl Digits {
    fn new(armor: Armor) -> Self {
        let (value, bits, column, is_escaped, is_over, taken, length) = Default::default();
        Self { armor, value, bits, column, is_escaped, is_over, taken, length }
    }

    /// How much of `text` it used, and of `bytes` it filled.
    fn decode(&mut self, text: &[u8], bytes: &mut [u8]) -> (usize, usize) {
        let (mut used, mut filled) = (0, 0);
        while used < text.len() && filled < bytes.len() && !self.is_over {
            self.taken += 1;
            let byte = match self.armor {
                Armor::ByteValues => self.take_of_list(text[used]),
                Armor::Base64 | Armor::Hex => self.take_of_run(text[used]),
            };
            if let Some(byte) = byte {
                bytes[filled] = byte;
                filled += 1;
            }
            used += 1;
        }
        (used, filled)
    }

    fn take_of_list(&mut self, letter: u8) -> Option<u8> {
        if letter.is_ascii_digit() && self.value < 256 {
            self.value = self.value * 10 + u32::from(letter - b'0');
            (self.bits, self.length) = (8, self.taken);
            return None;
        }
        self.is_over = !is_of_list(&letter) || self.value > 255;
        let number = mem::take(&mut self.value) as u8;
        (mem::take(&mut self.bits) > 0).then_some(number)
    }

    fn take_of_run(&mut self, letter: u8) -> Option<u8> {
        let is_escaped = mem::replace(&mut self.is_escaped, letter == b'\\');
        let (digit, width) = match self.armor {
            Armor::Hex => (char::from(letter).to_digit(16), 4),
            _ => (is_digit(letter).then(|| VALUES[usize::from(letter)].into()), 6),
        };
        let is_escaped_break = is_escaped && matches!(letter, b'n' | b'r');
        let Some(digit) = digit.filter(|_| !is_escaped_break) else {
            self.is_over = match letter {
                b'\\' => false,
                b' ' => self.column > 0,
                // Only after a full line does the run go on in the next.
                _ if is_escaped_break || matches!(letter, b'\n' | b'\r') => {
                    let column = mem::take(&mut self.column);
                    column > 0 && (column < SHORTEST || !column.is_multiple_of(4))
                }
                _ => true,
            };
            return None;
        };
        (self.value, self.bits) = (self.value << width | digit, self.bits + width);
        (self.column, self.length) = (self.column + 1, self.taken);
        self.bits = self.bits.checked_sub(8)?;
        Some((self.value >> self.bits) as u8)
    }
}
