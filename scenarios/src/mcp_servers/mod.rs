//! The probe as a stdio MCP server of the runner.

pub mod call;
pub mod held_pipe;
pub mod large_result;
pub mod noisy_server;
pub mod runner_exit;
mod server;
pub mod server_dies;
pub mod server_stalls;
pub mod tool_error;

pub const SUITE: &str = "mcp-servers";
