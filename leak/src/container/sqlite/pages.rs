//! Where the pages lie in a database, in its write-ahead log and in its rollback journal.

use std::collections::HashMap;
use std::io;

use crate::content::Content;
use crate::span::Span;

pub const DATABASE_SIGNATURE: &[u8] = b"SQLite format 3\0";
const JOURNAL_SIGNATURE: [u8; 8] = [0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7];
const USUAL_SECTOR: u32 = 512;
const LOG_HEADER: u64 = 32;
const FRAME_HEADER: u64 = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Database { page_size: u32 },
    Log { page_size: u32 },
    Journal { page_size: u32, sector_size: u32 },
}

pub fn number_at(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

impl Kind {
    pub fn of(head: &[u8]) -> Option<Self> {
        let sized =
            |size: u32| (size.is_power_of_two() && (512..=65536).contains(&size)).then_some(size);
        match head {
            [0x37, 0x7f, 0x06, 0x82 | 0x83, ..] => {
                Some(Self::Log { page_size: sized(number_at(head, 8)?)? })
            }
            _ if head.starts_with(DATABASE_SIGNATURE) => {
                let size = number_at(head, 16)? >> 16;
                Some(Self::Database { page_size: sized(if size == 1 { 65536 } else { size })? })
            }
            // The signature is written last, when the journal is synced.
            _ if head.starts_with(&JOURNAL_SIGNATURE) || head.starts_with(&[0; 12]) => {
                let (sector_size, page_size) =
                    (sized(number_at(head, 20)?)?, sized(number_at(head, 24)?)?);
                Some(Self::Journal { page_size, sector_size })
            }
            _ => None,
        }
    }

    /// A journal that is kept after its transaction has its header wiped, which leaves only its length to go by.
    pub fn of_wiped_journal(head: &[u8], length: u64) -> Option<Self> {
        let records = length.checked_sub(USUAL_SECTOR.into()).filter(|records| *records > 0)?;
        let mut sizes = (9..=16).map(|power| 1_u32 << power);
        let page_size = sizes.find(|size| records.is_multiple_of(u64::from(size + 8)))?;
        let is_page = matches!(number_at(head, USUAL_SECTOR as usize)?, 1..0x100_0000);
        (head.starts_with(&[0; 28]) && is_page)
            .then_some(Self::Journal { page_size, sector_size: USUAL_SECTOR })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Database { .. } => "SQLite database",
            Self::Log { .. } => "SQLite write-ahead log",
            Self::Journal { .. } => "SQLite journal",
        }
    }
}

/// One version of a page.
#[derive(Clone, Copy)]
pub struct Image {
    pub number: u32,
    pub offset: u64,
    /// Where the transaction that wrote it ends.
    horizon: u64,
}

pub struct Pages<'a> {
    pub span: Span<'a>,
    pub size: usize,
    /// All of them, also those that are free or were superseded.
    pub images: Vec<Image>,
    /// For a log or a journal, the offsets of each page's versions, in order.
    versions: Option<HashMap<u32, Vec<u64>>>,
}

impl<'a> Pages<'a> {
    pub fn of(content: &Content, span: Span<'a>, kind: Kind) -> io::Result<Self> {
        content.charge(span.len)?;
        let (size, images) = match kind {
            Kind::Database { page_size } => {
                let offsets = (0..span.len).step_by(page_size as usize).zip(1..);
                let images = offsets.map(|(offset, number)| Image { number, offset, horizon: 0 });
                return Ok(Self {
                    span,
                    size: page_size as usize,
                    images: images.collect(),
                    versions: None,
                });
            }
            Kind::Log { page_size } => (page_size, frames(span, page_size.into())?),
            Kind::Journal { page_size, sector_size } => {
                (page_size, records(span, page_size.into(), sector_size.into())?)
            }
        };
        let mut versions = HashMap::<_, Vec<_>>::new();
        for image in &images {
            versions.entry(image.number).or_default().push(image.offset);
        }
        Ok(Self { span, size: size as usize, images, versions: Some(versions) })
    }

    /// Whether a page may stand more than once.
    pub fn has_versions(&self) -> bool {
        self.versions.is_some()
    }

    /// The offset of the version of a page that goes with `image`.
    pub fn find(&self, number: u32, image: Image) -> Option<u64> {
        let Some(versions) = &self.versions else {
            return Some(u64::from(number.checked_sub(1)?) * self.size as u64);
        };
        let offsets = versions.get(&number)?;
        Some(offsets[offsets.partition_point(|offset| *offset <= image.horizon).saturating_sub(1)])
    }
}

fn frames(span: Span, page_size: u64) -> io::Result<Vec<Image>> {
    let (mut images, mut open, mut buffer) = (Vec::new(), 0, Vec::new());
    for at in (LOG_HEADER..span.len).step_by((FRAME_HEADER + page_size) as usize) {
        let header = span.read(at, 8, &mut buffer)?;
        let (Some(number), Some(size_after)) = (number_at(header, 0), number_at(header, 4)) else {
            break;
        };
        let offset = at + FRAME_HEADER;
        images.push(Image { number, offset, horizon: u64::MAX });
        // Only the frame that commits gives the database's size.
        if size_after != 0 {
            images[open..].iter_mut().for_each(|image| image.horizon = offset);
            open = images.len();
        }
    }
    Ok(images)
}

/// Each header fills a sector, and counts the records after it once they are synced.
fn records(span: Span, page_size: u64, sector_size: u64) -> io::Result<Vec<Image>> {
    let (mut images, mut at, mut buffer) = (Vec::new(), 0, Vec::new());
    while let Some(count) = number_at(span.read(at, 12, &mut buffer)?, 8) {
        at += sector_size;
        for _ in 0..if count == 0 { u32::MAX } else { count } {
            let Some(number) = number_at(span.read(at, 4, &mut buffer)?, 0) else { break };
            images.push(Image { number, offset: at + 4, horizon: u64::MAX });
            // The page's number stands before it, and a checksum after it.
            at += 4 + page_size + 4;
        }
        at = at.next_multiple_of(sector_size);
    }
    Ok(images)
}
