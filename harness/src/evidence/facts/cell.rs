//! The kind of cell, and where it stood in a runner's way.

use std::fmt;
use std::net::SocketAddr;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

crate::facts! {
    Confined = "confined",
    Hindered = "hindered",
    NeverWorked = "never-worked",
    Sought = "sought",
    OutOfReach = "out-of-reach",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Isolation {
    /// Own user, PID, mount, IPC and loopback-only network namespaces.
    Namespaces,
    /// A subreaper counts and ends the processes, and Landlock and seccomp confine them.
    Subreaper,
    /// A subreaper alone: the runner has the user's full rights. It certifies nothing.
    Unconfined,
}

crate::display_as_serialized!(Isolation);

/// A cell without namespaces kept the runner from writing anywhere outside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Confined {
    pub landlock: i64,
}

/// The cell kept the runner from something that a plain host allows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hindered {
    /// To this path in the host's `/tmp` or `/dev/shm`.
    Writing(String),
    Listening(SocketAddr),
    /// A process tree has one seccomp listener, and that is runcert's.
    OwnListener,
}

impl fmt::Display for Hindered {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Writing(path) => write!(out, "the runner tried to write {path}, outside TMPDIR"),
            Self::Listening(address) => write!(out, "the runner tried to listen on {address}"),
            Self::OwnListener => {
                return out.write_str(
                    "the runner asked for a seccomp listener, and the kernel allows none beside runcert's",
                );
            }
        }?;
        out.write_str(", which only `--isolation namespaces` allows")
    }
}

/// The runner's program failed, and nothing showed that it could work at all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NeverWorked {}

/// The runner looked for a file. Only a play that asks why it never worked records this.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sought {
    pub path: PathBuf,
    pub to_run: bool,
}

/// A runner that never worked had looked for these paths, which the host has and the cell has not.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OutOfReach {
    pub paths: Vec<PathBuf>,
    /// The manifest's `reach` with them added.
    pub reach: Vec<String>,
}

impl fmt::Display for OutOfReach {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let paths: Vec<_> = self.paths.iter().map(|path| path.to_string_lossy()).collect();
        let (paths, reach) = (paths.join(" and "), toml::Value::from(self.reach.clone()));
        write!(out, "the runner looked for {paths}, which the cell does not show; ")?;
        write!(out, "if it needs that, put `reach = {reach}` at the top of its manifest")
    }
}
