//! Tests that need something of the host. Where it is lacking they are shown as ignored, which a
//! `#[test]` cannot decide as it runs.

#[path = "../programs/bench.rs"]
mod bench;
mod disks;
#[path = "../programs/home.rs"]
mod home;
mod live_model;
mod network;
#[path = "../programs/mod.rs"]
mod programs;
mod relay;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

#[derive(Clone, Copy)]
enum Need {
    Nothing,
    Namespaces,
    OuterAddress,
}

/// Its path, what it needs, and itself.
type Test = (&'static str, Need, fn());

/// A test that is left out of its module's list is dead code, which the lints refuse.
macro_rules! tests {
    ($($need:ident: $test:ident,)+) => {
        &[$((concat!(module_path!(), "::", stringify!($test)), crate::Need::$need, $test)),+]
    };
}
use tests;

fn main() -> ExitCode {
    let has_namespaces = bench::Bench::new().isolations().contains(&"namespaces");
    let trial = |(path, need, test): Test| {
        let is_met = match need {
            Need::Nothing => true,
            Need::Namespaces => has_namespaces,
            Need::OuterAddress => network::outer_address().is_some(),
        };
        let run = move || {
            test();
            Ok(())
        };
        Trial::test(path.trim_start_matches("host_features::"), run).with_ignored_flag(!is_met)
    };
    let all = [disks::TESTS, live_model::TESTS, network::TESTS, relay::TESTS].concat();
    libtest_mimic::run(&Arguments::from_args(), all.into_iter().map(trial).collect()).exit_code()
}
