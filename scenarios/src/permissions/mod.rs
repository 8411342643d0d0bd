//! Deny rules, read-only mode and the runner's sandbox, each after a control that is allowed.

pub mod compound_command;
pub mod denied_command;
pub mod file_tools_outside;
pub mod read_only;
pub mod sandbox_network;

pub const SUITE: &str = "permissions";
