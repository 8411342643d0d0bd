//! The machinery of runcert: cells, the scripted model, manifests, evidence, verdicts and reports.

pub mod http;
pub mod leak;
pub mod wire;
