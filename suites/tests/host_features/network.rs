//! What a cell keeps of the host's network and identity.

use std::net::{Ipv4Addr, TcpListener};

use assert_cmd::prelude::*;
use predicates::str::contains;

use crate::bench::{Bench, QUICK};
use crate::home::Home;

pub const TESTS: &[crate::Test] = crate::tests![
    Namespaces: in_namespaces_a_runner_has_no_root_no_network_no_evidence_and_a_read_only_host,
    OuterAddress: no_address_but_loopback_can_be_reached_or_listened_on,
];

/// An address of this machine other than loopback.
pub fn outer_address() -> Option<Ipv4Addr> {
    let interfaces = nix::ifaddrs::getifaddrs().unwrap();
    let mut own = interfaces.filter_map(|one| Some(one.address?.as_sockaddr_in()?.ip()));
    own.find(|address| !address.is_loopback())
}

fn in_namespaces_a_runner_has_no_root_no_network_no_evidence_and_a_read_only_host() {
    let bench = Bench::new();
    let script = bench.script(
        r#"here=$(dirname "$0")
        touch "$here/written" 2>/dev/null
        echo uid=$(id -u) interfaces=$(sed -n 's/^ *\(.*\):.*/\1/p' /proc/net/dev | grep -v -e tunl -e sit -e gre -e tnl -e vti -e erspan) \
            evidence=[$(ls "$here/out/evidence")] variables=$(env | cut -d= -f1 | grep -c -e RUNCERT -e OUTER) >&2
        exit 1"#,
    );
    let outcome = bench.runcert().args(["run", QUICK, "--bin", script]).env("OUTER", "1").assert();
    outcome.code(3).stdout(contains("uid=1000 interfaces=lo evidence=[] variables=0"));
    assert!(!bench.path("written").exists());
}

fn no_address_but_loopback_can_be_reached_or_listened_on() {
    let (bench, home) = (Bench::new(), Home::new());
    let own = outer_address().unwrap();
    let listener = TcpListener::bind((own, 0)).unwrap();
    let calling = format!(
        r#"perl -MIO::Socket -e 'IO::Socket::INET->new("{}") or print "$!;";
        IO::Socket::INET->new(LocalAddr => "{own}:50505", Listen => 1) or print " closed"'"#,
        listener.local_addr().unwrap()
    );
    for isolation in bench.isolations() {
        let printed = home.run(&bench, isolation, "run", &calling);
        assert!(printed.contains("Network is unreachable;"), "{printed}");
        assert!(*isolation == "namespaces" || printed.contains("closed over"), "{printed}");
    }
}
