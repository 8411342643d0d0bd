//! A stack of reftables, read block by block. Their indexes only speed up a search, and are passed over.

use std::collections::BTreeMap;
use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::cursor::{Cursor, ID_BYTES};

const HEADER: usize = 24;
const FOOTER: usize = 68;
/// A block's type and length.
const BLOCK_HEADER: usize = 4;
/// No file system takes a longer name, and each record may repeat it for a few bytes.
const KEY_LIMIT: usize = 4096;
const RECORD_LIMIT: usize = 100_000;

#[derive(Default)]
pub(super) struct Tables {
    pub targets: BTreeMap<String, String>,
    /// The new id of each update, by the ref and the update's number.
    pub logs: BTreeMap<(String, u64), String>,
}

impl Tables {
    /// Lays a newer table over those before it.
    pub fn add(&mut self, table: &[u8]) -> Option<()> {
        table.strip_prefix(b"REFT\x01")?;
        let blocks = table.get(..table.len().checked_sub(FOOTER)?)?;
        let mut rest = Cursor(blocks.get(HEADER..)?);
        // The first block's length counts the file's header too.
        let mut counted = HEADER + BLOCK_HEADER;
        while let Some(kind) = rest.take(1) {
            if kind == [0] {
                continue;
            }
            let length = rest.size(3)?.checked_sub(counted)?;
            counted = BLOCK_HEADER;
            match kind {
                b"r" => self.each_record(rest.take(length)?, Self::add_ref)?,
                b"g" => {
                    let (mut packed, mut block) = (ZlibDecoder::new(rest.0), Vec::new());
                    (&mut packed).take(length as u64 + 1).read_to_end(&mut block).ok()?;
                    rest.take(packed.total_in().try_into().ok()?)?;
                    self.each_record(&block, Self::add_log)?;
                }
                _ => drop(rest.take(length)?),
            }
        }
        Some(())
    }

    /// `add` gets a record's key and the type of its value, and reads that value.
    fn each_record(
        &mut self,
        block: &[u8],
        add: fn(&mut Self, &[u8], usize, &mut Cursor) -> Option<()>,
    ) -> Option<()> {
        let (body, restarts) = block.split_last_chunk()?;
        let end = body.len().checked_sub(3 * usize::from(u16::from_be_bytes(*restarts)))?;
        let (mut records, mut key) = (Cursor(&body[..end]), Vec::new());
        while !records.0.is_empty() {
            let (shared, length_and_type) = (records.varint()?, records.varint()?);
            key.truncate(shared);
            key.extend(records.take(length_and_type >> 3)?);
            if key.len() > KEY_LIMIT || self.targets.len() + self.logs.len() > RECORD_LIMIT {
                return None;
            }
            add(self, &key, length_and_type & 7, &mut records)?;
        }
        Some(())
    }

    fn add_ref(&mut self, key: &[u8], kind: usize, value: &mut Cursor) -> Option<()> {
        let (name, _update) = (String::from_utf8_lossy(key).into_owned(), value.varint()?);
        match kind {
            0 => self.targets.remove(&name),
            1 => self.targets.insert(name, value.id()?),
            2 => {
                let (tag, _peeled) = (value.id()?, value.id()?);
                self.targets.insert(name, tag)
            }
            3 => {
                let other = String::from_utf8_lossy(value.counted()?);
                self.targets.insert(name, format!("ref: {other}"))
            }
            _ => return None,
        };
        Some(())
    }

    fn add_log(&mut self, key: &[u8], kind: usize, value: &mut Cursor) -> Option<()> {
        let mut key = Cursor(key);
        // The number is stored inverted, so that the latest update comes first.
        let update = (String::from_utf8_lossy(key.until(0)?).into_owned(), !key.number(8)?);
        if kind == 0 {
            self.logs.remove(&update);
            return Some(());
        }
        let (_old, new) = (value.take(ID_BYTES)?, value.id()?);
        let (_name, _email, _time) = (value.counted()?, value.counted()?, value.varint()?);
        let (_zone, _message) = (value.take(2)?, value.counted()?);
        self.logs.insert(update, new);
        Some(())
    }
}
