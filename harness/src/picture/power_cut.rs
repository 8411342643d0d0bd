//! What is sure to be on the disk, and what a power cut may make of the rest. Names are taken to
//! last, since a file system with a journal saves them along with any sync.

use std::collections::HashMap;

use super::{Body, Content, Picture, SIZE_LIMIT};
use crate::evidence::facts::{Call, PowerCut};
use crate::syscall::Inode;
use crate::syscall::changes::Change;

/// A disk writes no less at a time.
const SECTOR: usize = 512;

/// Each file's content as of its latest sync. One that is not listed was empty then.
#[derive(Clone)]
pub struct Synced(HashMap<Inode, Option<Content>>);

impl Synced {
    pub fn all_of(picture: &Picture) -> Self {
        let files = picture.entries.values();
        Self(
            files
                .filter_map(|it| Some((Inode::of(&it.found), Some(it.content()?.clone()))))
                .collect(),
        )
    }

    /// Takes in a call on one file that is about to be made.
    pub fn follow(&mut self, Change { call, file, writes_through, .. }: &Change) {
        let Some(file) = file.as_ref().filter(|file| file.found.is_file()) else { return };
        // With no content, a file is as synced as it is.
        let synced = match call {
            Call::Write if *writes_through => None,
            Call::Write | Call::Truncate if file.found.len() == 0 => Some(Content::default()),
            Call::Fsync => {
                let earlier = self.0.get(&file.inode()).and_then(Option::as_ref);
                let bytes = crate::input::read(&file.route(), SIZE_LIMIT).ok();
                bytes.map(|bytes| Content::sharing(&bytes, earlier).0)
            }
            _ => return,
        };
        self.0.insert(file.inode(), synced);
    }

    /// The picture as a power cut may leave the files of the state.
    pub fn after(&self, cut: PowerCut, picture: &Picture) -> Picture {
        let (mut left, empty) = (picture.clone(), Some(Content::default()));
        for entry in left.entries.values_mut().filter(|entry| entry.is_state) {
            let synced = self.0.get(&Inode::of(&entry.found)).unwrap_or(&empty);
            if let (Body::File(now), Some(synced)) = (&mut entry.body, synced)
                && now != synced
            {
                *now = match cut {
                    PowerCut::Loses => synced.clone(),
                    PowerCut::Tears => {
                        Content::sharing(&torn(&synced.bytes(), &now.bytes()), Some(now)).0
                    }
                };
            }
        }
        left
    }
}

/// Half of what has changed has reached the disk.
pub(super) fn torn(synced: &[u8], now: &[u8]) -> Vec<u8> {
    let same = synced.iter().zip(now).take_while(|(old, new)| old == new).count();
    let middle = same + (now.len() - same) / 2;
    if middle >= synced.len() {
        return now[..middle].to_vec();
    }
    let middle = middle - middle % SECTOR;
    [&now[..middle], &synced[middle..]].concat()
}
