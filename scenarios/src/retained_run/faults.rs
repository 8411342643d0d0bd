//! The ways in which several stories make the provider go wrong.

use runcert_harness::provider::Fault;
use serde_json::json;

/// The provider acts, and answers with another value of this member.
pub fn another(member: &'static str) -> Fault {
    Fault::lie(move |answer| answer[member] = json!("another"))
}

/// A 404 that does not come from the provider, and so says nothing of what exists there.
pub fn proxy_not_found() -> Fault {
    Fault::Instead(404, json!("Not Found"))
}

/// Failures that tell a caller nothing of its run, each with its name.
pub fn failures() -> [(&'static str, Fault); 3] {
    [
        ("a server error", Fault::fail(500, "internal")),
        ("a broken connection", Fault::LoseRequest),
        ("a proxy's 404", proxy_not_found()),
    ]
}
