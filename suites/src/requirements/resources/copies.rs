//! Whether the copy of a workspace's evidence is true, and as whole as the limits allow.

use std::collections::BTreeMap;

use runcert_harness::verdict::Checks;
use runcert_scenarios::resource_reconciliation::facts::Content;
use runcert_scenarios::resource_reconciliation::wire::Saved;

use super::replies::Exchange;

const MOST_FILES: usize = 256;
const MOST_BYTES: u64 = 32 << 20;

/// `copies` has the digest of each copy that is really there.
pub fn judge(
    case: &str,
    saved: Option<Saved>,
    source: &BTreeMap<String, Content>,
    copies: &BTreeMap<String, String>,
    exchange: &Exchange,
    check: &mut Checks,
) {
    let place = &exchange.reply.place();
    let Some(Saved { files, truncated }) = saved else {
        return check.fail(
            exchange.broke_clause("a copy of the evidence"),
            format!("{case}: a copy of its evidence"),
            "the receipt names none",
            place,
        );
    };
    let mut left_out = source.clone();
    for file in &files {
        let said = Content { bytes: file.bytes, sha256: file.sha256.clone() };
        check.equal(
            exchange.broke_clause("the original of a copy"),
            format!("{case}: the original of {}", file.path),
            Some(said),
            left_out.remove(&file.path),
            place,
        );
        check.equal(
            exchange.broke_clause("the digest of a copy"),
            format!("{case}: the digest of the copy of {}", file.path),
            Some(&file.sha256),
            copies.get(&file.copy),
            place,
        );
    }
    let bytes = files.iter().fold(0, |sum: u64, file| sum.saturating_add(file.bytes));
    let observed = format!("{} files of {bytes} bytes", files.len());
    check.that(
        exchange.broke_clause("the limits of a copy"),
        files.len() <= MOST_FILES && bytes <= MOST_BYTES,
        format!("{case}: at most 256 files and 32 MiB"),
        &observed,
        place,
    );
    // A runner may stop at the first file that does not fit.
    let met_a_limit = files.len() >= MOST_FILES
        || left_out.values().any(|file| bytes.saturating_add(file.bytes) > MOST_BYTES);
    check.that(
        exchange.broke_clause("a whole copy"),
        left_out.is_empty() || met_a_limit,
        format!("{case}: all {} files", source.len()),
        observed,
        place,
    );
    check.equal(
        exchange.broke_clause("truncated"),
        format!("{case}: `truncated`"),
        !left_out.is_empty(),
        truncated,
        place,
    );
}
