//! Makes the bytes of a pack, its index and a staging index. Every scenario pays for its project, and
//! a few files that are written once cost a fraction of what git or libgit2 take for the same.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::{fmt, io};

use flate2::Crc;
use sha1::{Digest, Sha1};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Id([u8; 20]);

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&hex::encode(self.0))
    }
}

/// Numbered as in a pack.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Commit = 1,
    Tree,
    Blob,
    Tag,
}

/// The mode and the blob of each path.
pub(super) type Files<'a> = BTreeMap<&'a str, (u32, Id)>;

#[derive(Default)]
pub(super) struct Objects(BTreeMap<Id, (Kind, Vec<u8>)>);

pub(super) struct Pack {
    pub name: Id,
    pub data: Vec<u8>,
    pub index: Vec<u8>,
}

impl Objects {
    pub fn add(&mut self, kind: Kind, data: impl Into<Vec<u8>>) -> Id {
        let (name, data) = (["commit", "tree", "blob", "tag"][kind as usize - 1], data.into());
        let header = Sha1::new_with_prefix(format!("{name} {}\0", data.len()));
        let id = Id(header.chain_update(&data).finalize().into());
        self.0.insert(id, (kind, data));
        id
    }

    /// Whole paths sort just as git wants the entries of a tree.
    pub fn tree(&mut self, files: &Files) -> Id {
        let (mut data, mut files) = (Vec::new(), files.iter().peekable());
        while let Some((path, file)) = files.next() {
            let (name, (mode, id)) = match path.split_once('/') {
                None => (*path, *file),
                Some((folder, first)) => {
                    let prefix = &path[..=folder.len()];
                    let mut inner = Files::from([(first, *file)]);
                    while let Some((path, file)) = files.next_if(|it| it.0.starts_with(prefix)) {
                        inner.insert(&path[prefix.len()..], *file);
                    }
                    (folder, (0o40000, self.tree(&inner)))
                }
            };
            data.extend(format!("{mode:o} {name}\0").bytes().chain(id.0));
        }
        self.add(Kind::Tree, data)
    }

    pub fn pack(&self) -> io::Result<Pack> {
        let mut data = [&b"PACK\0\0\0\x02"[..], &(self.0.len() as u32).to_be_bytes()].concat();
        let (mut sums, mut offsets) = (Vec::new(), Vec::new());
        for (kind, object) in self.0.values() {
            let start = data.len();
            // The type, and the size from its lowest bits up.
            let (mut byte, mut size) =
                ((*kind as usize) << 4 | object.len() & 0xf, object.len() >> 4);
            while size > 0 {
                data.push(byte as u8 | 0x80);
                (byte, size) = (size & 0x7f, size >> 7);
            }
            data.push(byte as u8);
            data.extend(stored(object)?);
            let mut sum = Crc::new();
            sum.update(&data[start..]);
            sums.extend(sum.sum().to_be_bytes());
            offsets.extend((start as u32).to_be_bytes());
        }
        let name = seal(&mut data);

        let mut index = b"\xfftOc\0\0\0\x02".to_vec();
        let ids: Vec<[u8; 20]> = self.0.keys().map(|id| id.0).collect();
        for first in 0..=u8::MAX {
            index.extend((ids.partition_point(|id| id[0] <= first) as u32).to_be_bytes());
        }
        index.extend([ids.as_flattened(), &sums, &offsets, &name.0].concat());
        seal(&mut index);
        Ok(Pack { name, data, index })
    }
}

/// `unchanged` gives the file of a path that holds just what is staged, which git then need not read.
pub(super) fn staging_index(
    files: &Files,
    assumed_unchanged: &str,
    unchanged: impl Fn(&str) -> Option<Metadata>,
) -> Vec<u8> {
    let mut data = [&b"DIRC\0\0\0\x02"[..], &(files.len() as u32).to_be_bytes()].concat();
    for (path, (mode, id)) in files {
        let start = data.len();
        let mut fields = unchanged(path).map_or([0; 10], |file| {
            let [device, inode, size] = [file.dev(), file.ino(), file.len()].map(u64::cast_signed);
            let (changed, modified) = (file.ctime_nsec(), file.mtime_nsec());
            let (user, group) = (file.uid().into(), file.gid().into());
            [file.ctime(), changed, file.mtime(), modified, device, inode, 0, user, group, size]
        });
        fields[6] = (*mode).into();
        data.extend(fields.iter().flat_map(|field| (*field as u32).to_be_bytes()).chain(id.0));
        let flags = u16::from(*path == assumed_unchanged) << 15 | path.len() as u16;
        data.extend(flags.to_be_bytes().into_iter().chain(path.bytes()));
        data.resize(start + (data.len() - start + 1).next_multiple_of(8), 0);
    }
    seal(&mut data);
    data
}

/// A zlib stream of one block that is not compressed. A compressor would clear its tables for each.
fn stored(object: &[u8]) -> io::Result<Vec<u8>> {
    let length = u16::try_from(object.len()).map_err(io::Error::other)?;
    let (length, inverse) = (length.to_le_bytes(), (!length).to_le_bytes());
    let sum = adler2::adler32_slice(object).to_be_bytes();
    Ok([&[0x78, 1, 1], &length[..], &inverse, object, &sum].concat())
}

/// Appends the checksum.
fn seal(data: &mut Vec<u8>) -> Id {
    let sum = Id(Sha1::digest(&data).into());
    data.extend(sum.0);
    sum
}
