use std::fs;

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use rusqlite::{Connection, ToSql};
use tempfile::TempDir;

use super::*;

const DATABASE: &str = "SQLite database";

struct Database {
    connection: Connection,
    folder: TempDir,
}

impl Database {
    fn with(pragmas: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let connection = Connection::open(folder.path().join("db")).unwrap();
        let schema = "CREATE TABLE t (n DEFAULT 300, value, note DEFAULT 'a note')";
        let setup =
            format!("PRAGMA page_size = 512; PRAGMA synchronous = OFF; {pragmas}; {schema}");
        connection.execute_batch(&setup).unwrap();
        Self { connection, folder }
    }

    fn holding(self, value: impl ToSql) -> Self {
        self.connection.execute("INSERT INTO t (value) VALUES (?1)", [value]).unwrap();
        self
    }

    fn after(self, statements: &str) -> Self {
        self.connection.execute_batch(statements).unwrap();
        self
    }

    fn file(&self, suffix: &str) -> Vec<u8> {
        fs::read(self.folder.path().join(format!("db{suffix}"))).unwrap()
    }
}

/// It takes several pages, and the secret comes last.
fn long_blob() -> Vec<u8> {
    gzip(&[hex::encode(noise(1, 2000)).as_bytes(), &document()].concat())
}

#[test]
fn a_text_is_found_wherever_a_page_cuts_it() {
    for encoding in ["UTF-8", "UTF-16le", "UTF-16be"] {
        let mut database = Database::with(&format!("PRAGMA encoding = '{encoding}'"));
        for padding in (0..520).step_by(13) {
            database =
                database.holding(format!("{}{SECRET}{}", ".".repeat(padding), ".".repeat(700)));
        }
        let found = scanner().scan_content(&database.file(""));
        assert_eq!(
            found.hits[0],
            (Some(DATABASE.into()), hit("key", Encoding::Raw, 40)),
            "{encoding}"
        );
    }
}

#[test]
fn compressed_values_are_opened_across_pages() {
    assert_found(&Database::with("").holding(long_blob()).file(""), "SQLite database, gzip");
    let encoded = BASE64_STANDARD.encode(long_blob());
    let database = Database::with("PRAGMA encoding = 'UTF-16le'").holding(encoded);
    assert_found(&gzip(&database.file("")), "gzip, SQLite database, base64, gzip");

    let keyed = Database::with("").holding(long_blob()).after(
        "CREATE TABLE k (value PRIMARY KEY) WITHOUT ROWID; INSERT INTO k SELECT value FROM t;
         PRAGMA secure_delete = ON; DROP TABLE t",
    );
    assert_found(&keyed.file(""), "SQLite database, gzip");
}

#[test]
fn a_stream_that_is_saved_a_piece_to_a_row_is_joined() {
    let pieces = SECRET.as_bytes().chunks(3).map(|piece| str::from_utf8(piece).unwrap());
    let events = pieces.map(|piece| format!("{{\"delta\":\"{piece}\"}}"));
    assert_found(&events.fold(Database::with(""), Database::holding).file(""), DATABASE);
}

#[test]
fn what_was_deleted_is_found_in_free_pages_logs_and_journals() {
    let filled = |pragmas| {
        let database = Database::with(&format!("PRAGMA secure_delete = OFF; {pragmas}"));
        (0..6).fold(database, |database, _| database.holding("filler ".repeat(60)))
    };
    let small = gzip(format!("{SECRET} {SECRET}").as_bytes());
    let freed = filled("").holding(small).after("DELETE FROM t WHERE rowid = 7");
    assert_found(&freed.file(""), "gzip");
    let dropped = filled("").holding(long_blob()).after("DELETE FROM t");
    assert_found(&dropped.file(""), "SQLite database, gzip");

    let wiped = "PRAGMA secure_delete = ON; DELETE FROM t";
    let logged = filled("PRAGMA journal_mode = WAL")
        .holding(long_blob())
        .after(wiped)
        .holding(noise(2, 3000));
    assert_clean(&logged.file(""));
    assert_found(&logged.file("-wal"), "SQLite write-ahead log, gzip");

    for synchronous in ["OFF", "FULL"] {
        let unfinished = format!("PRAGMA synchronous = {synchronous}; BEGIN; {wiped}");
        let journal = filled("").holding(long_blob()).after(&unfinished).file("-journal");
        assert_found(&journal, "SQLite journal, gzip");
    }
    let kept = filled("PRAGMA journal_mode = PERSIST").holding(long_blob()).after(wiped);
    assert_clean(&kept.file(""));
    assert_found(&kept.file("-journal"), "SQLite journal, gzip");
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_torn_database_is_no_obstacle(mode in "WAL|PERSIST", share in 0.0..1.0, seed: u64) {
        let database = Database::with(&format!("PRAGMA journal_mode = {mode}"))
            .holding(gzip(&noise(1, 1500)))
            .holding("text ".repeat(300))
            .after("UPDATE t SET n = 1");
        for mut bytes in [database.file(""), database.file(if mode == "WAL" { "-wal" } else { "-journal" })] {
            assert_clean(&bytes[..(bytes.len() as f64 * share) as usize]);
            for &[low, high, byte] in noise(seed, 90).as_chunks().0 {
                let at = usize::from(u16::from_le_bytes([low, high])) % bytes.len();
                bytes[at] = byte;
            }
            assert_clean(&bytes);
        }
    }
}
