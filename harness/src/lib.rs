//! The machinery of runcert: cells, the scripted model, manifests, evidence, verdicts and reports.
//! It knows no scenario and no runner.

pub mod cell;
pub mod coordinator;
pub mod driver;
pub mod evidence;
pub mod http;
pub mod input;
pub mod lock;
pub mod manifest;
pub mod model;
pub mod picture;
mod printable;
pub mod project;
pub mod provider;
pub mod relay;
pub mod report;
pub mod stage;
mod starvation;
pub mod syscall;
#[cfg(test)]
mod testing;
pub mod trace;
pub mod trap;
pub mod verdict;
pub mod watch;
pub mod wire;

pub use runcert_leak as leak;

/// Shows each of these enums by the name that it is saved under.
#[macro_export]
macro_rules! display_as_serialized {
    ($($name:ty),+) => {
        $(impl ::std::fmt::Display for $name {
            fn fmt(&self, out: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                ::serde::Serialize::serialize(self, out)
            }
        })+
    };
}
