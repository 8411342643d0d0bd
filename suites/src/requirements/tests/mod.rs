//! The core requirements on made-up histories. In each, only the second event is at fault.

mod commands;
mod log;
mod requests;
mod resumes;
mod runs;
mod secrets;
