//! What is sought, and the forms it can take.

use std::fmt;
use std::ops::RangeInclusive;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::{Deserialize, Serialize};

/// Shorter text is not sought in base64 or hex, where it would turn up by chance.
const SHORTEST_ENCODED: usize = 8;
/// Half of a shorter core would pass the sieve unseen, and the letters of a longer one do not fit a mask.
const CORE_LENGTHS: RangeInclusive<usize> = 37..=64;

/// What URL encoders escape in a component, and in a whole path.
const URL_COMPONENT: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const URL_PATH: &AsciiSet = &URL_COMPONENT.remove(b'/');

/// The form in which a needle was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Encoding {
    Raw,
    JsonEscaped,
    PercentEncoded,
    Base64,
    Hex,
    Utf16,
    /// A list of numbers, one for each byte.
    ByteValues,
    /// Most of its letters, or all of them with something else in between.
    Fragments,
    /// In an archive or a compressed stream, where there is no room to say which.
    Packed,
}

impl Encoding {
    /// Whether tools wrap this encoding into lines.
    pub(super) fn wraps(self) -> bool {
        matches!(self, Self::Base64 | Self::Hex)
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Raw => "raw",
            Self::JsonEscaped => "JSON-escaped",
            Self::PercentEncoded => "percent-encoded",
            Self::Base64 => "base64",
            Self::Hex => "hex",
            Self::Utf16 => "UTF-16",
            Self::ByteValues => "byte values",
            Self::Fragments => "in part or in pieces",
            Self::Packed => "packed",
        })
    }
}

/// A named text that must not turn up.
#[derive(Clone, Debug, Hash)]
pub struct Needle {
    pub(super) name: String,
    pub(super) forms: Vec<(Encoding, Vec<u8>)>,
    /// The random part of a lure.
    pub(super) core: Option<Vec<u8>>,
}

impl Needle {
    pub fn secret(name: impl Into<String>, text: impl AsRef<str>) -> Self {
        let mut needle = Self { name: name.into(), forms: Vec::new(), core: None };
        needle.add_text(text.as_ref().as_bytes());
        needle
    }

    /// A secret that is random, so that it can also be known from its fragments.
    pub fn lure(name: impl Into<String>, text: &str) -> Self {
        let words = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
        let longest = words.max_by_key(|word| word.len());
        let core = longest.filter(|word| CORE_LENGTHS.contains(&word.len())).map(<[u8]>::to_vec);
        Self { core, ..Self::secret(name, text) }
    }

    /// A path as given and, if it exists now, as it is with its links resolved.
    pub fn path(name: impl Into<String>, path: &Path) -> Self {
        let mut needle = Self { name: name.into(), forms: Vec::new(), core: None };
        for path in [path.components().collect()].into_iter().chain(path.canonicalize()) {
            let bytes = path.as_os_str().as_bytes();
            needle.add_text(bytes);
            for set in [URL_PATH, URL_COMPONENT, NON_ALPHANUMERIC] {
                let lower = percent_encode(bytes, set).map(|piece| match piece.starts_with('%') {
                    true => piece.to_lowercase(),
                    false => piece.into(),
                });
                needle.add(Encoding::PercentEncoded, lower.collect::<String>());
                needle.add(Encoding::PercentEncoded, percent_encode(bytes, set).to_string());
            }
        }
        needle
    }

    /// Each form that is sought, as it is when no line break falls within it.
    pub fn forms(&self) -> impl Iterator<Item = &[u8]> {
        self.forms.iter().map(|(_, form)| form.as_slice())
    }

    fn add_text(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes);
        self.add(Encoding::Raw, bytes);

        let quoted = serde_json::Value::from(&*text).to_string();
        let escaped = &quoted[1..quoted.len() - 1];
        let in_ascii = escaped.encode_utf16().map(|unit| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
            _ => format!("\\u{unit:04x}"),
        });
        for form in [escaped.to_owned(), in_ascii.collect()] {
            self.add(Encoding::JsonEscaped, form.replace('/', "\\/"));
            self.add(Encoding::JsonEscaped, form);
        }

        // Without the outer zero, ASCII text is the same in both byte orders, and so is counted once.
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        self.add(Encoding::Utf16, little.strip_suffix(&[0]).unwrap_or(&little));
        self.add(Encoding::Utf16, big.strip_prefix(&[0]).unwrap_or(&big));

        if bytes.len() < SHORTEST_ENCODED {
            return;
        }
        self.add(Encoding::Hex, hex::encode(bytes));
        self.add(Encoding::Hex, hex::encode_upper(bytes));
        for shift in 0..3_usize {
            let shifted = [&[0; 2][..shift], bytes].concat();
            // The characters at either end share bits with whatever stands next to the text.
            let own = (shift * 8).div_ceil(6)..shifted.len() * 8 / 6;
            for alphabet in [BASE64_STANDARD_NO_PAD, BASE64_URL_SAFE_NO_PAD] {
                self.add(Encoding::Base64, &alphabet.encode(&shifted)[own.clone()]);
            }
        }
    }

    fn add(&mut self, encoding: Encoding, form: impl Into<Vec<u8>>) {
        let form = form.into();
        if !form.is_empty() && self.forms.iter().all(|(_, known)| *known != form) {
            self.forms.push((encoding, form));
        }
    }
}
