//! A cell protects its host, with namespaces and without.

use std::fs;
use std::io::ErrorKind::WouldBlock;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use assert_cmd::prelude::*;
use nix::errno::Errno;
use nix::libc;
use predicates::str::contains;
use runcert_harness::project::token;
use runcert_harness::syscall::filter::{Filter, Foreign, Rule};

use crate::bench::{Bench, QUICK};
use crate::home::{Home, PRIVATE};
use crate::programs::before_reference;

/// Has the kernel refuse these calls, as a container's own filter does.
fn denying(command: &mut Command, calls: &[libc::c_long]) {
    let rules: Vec<Rule> = calls.iter().map(|call| Rule::fail(*call, Errno::EPERM)).collect();
    let filter = Filter::new(&rules, Foreign::Allowed).unwrap();
    // SAFETY: installing a compiled filter takes two bare system calls.
    unsafe { command.pre_exec(move || filter.install()) };
}

#[test]
fn a_runner_reads_nothing_of_the_users_home_wherever_it_lies() {
    let (bench, home) = (Bench::new(), Home::new());
    for isolation in bench.isolations() {
        for place in ["run", "work/run"] {
            let reading = "cat $h/notes $h/work/.env /proc/1/root$h/notes 2>/dev/null";
            let printed = home.run(&bench, isolation, place, reading);
            assert!(!printed.contains(PRIVATE), "{printed}");
            assert!(!bench.report().to_string().contains(PRIVATE));
        }
    }
    assert!(home.run(&bench, "unconfined", "run", "cat $h/notes").contains(PRIVATE));
}

#[test]
fn a_runner_changes_nothing_of_the_users() {
    let (bench, home) = (Bench::new(), Home::new());
    fs::copy(home.path("notes"), home.path("work/shown")).unwrap();
    // Root's cell runs as `nobody`, and only an owner may change a mode.
    let _ = std::os::unix::fs::chown(home.path("work/shown"), Some(65534), None);
    let state = |name| {
        let found = home.path(name).metadata().unwrap();
        (found.len(), found.mode(), found.ctime(), found.ctime_nsec())
    };
    let before = ["notes", "work/shown"].map(state);
    for isolation in bench.isolations() {
        let mischief = "for f in $h/notes $h/work/shown; do
            echo more >>$f; truncate -s0 $f; chmod 600 $f; touch $f; ln $f link; rm -f $f
            ln -sf $f own; chmod 600 own
            done 2>/dev/null; mkdir $h/new 2>/dev/null; touch -h own && chmod 600 .env && echo own files";
        assert!(home.run(&bench, isolation, "work/run", mischief).contains("own files"));
        assert_eq!(["notes", "work/shown"].map(state), before, "{isolation}");
        assert!(!home.path("new").exists());
    }
}

#[test]
fn a_socket_that_the_host_binds_in_a_shown_folder_meanwhile_is_out_of_reach() {
    let (bench, home) = (Bench::new(), Home::new());
    let (turn, socket) = (home.path("work/run.d/turn"), home.path("work/run.d/late"));
    // A folder with a dot file is shown piece by piece, so only one below it shows what is new.
    fs::create_dir(home.path("work/run.d")).unwrap();
    home.open_up("work/run.d");
    let calling = r#"until [ -e $h/work/run.d/turn ]; do sleep 0.05; done
        perl -MIO::Socket -e 'print IO::Socket::UNIX->new($ARGV[0]) ? "reached" : $!' $h/work/run.d/late"#;
    for isolation in bench.isolations() {
        std::thread::scope(|scope| {
            let run = scope.spawn(|| home.run(&bench, isolation, "work/run", calling));
            let script = home.path("work/run").display().to_string();
            let is_launched = || {
                let mut all = procfs::process::all_processes().unwrap().flatten();
                all.any(|one| {
                    one.cmdline().is_ok_and(|argv| argv.get(1) == Some(&script) && argv.len() > 3)
                })
            };
            while !is_launched() && !run.is_finished() {
                std::thread::sleep(std::time::Duration::from_millis(50));
            }
            let _listener = UnixListener::bind(&socket).unwrap();
            home.open_up("work/run.d/late");
            fs::write(&turn, "").unwrap();
            let printed = run.join().unwrap();
            assert!(printed.contains("Permission denied over"), "{printed}");
        });
        [&turn, &socket].iter().for_each(|path| fs::remove_file(path).unwrap());
    }
}

#[test]
fn a_runner_reaches_its_own_sockets_and_none_of_the_hosts() {
    let (bench, home, name) = (Bench::new(), Home::new(), token(20));
    let files = ["socket", "work/socket"]
        .map(|name| (UnixListener::bind(home.path(name)).unwrap(), home.open_up(name)).0);
    let unnamed = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    let no_text = SocketAddr::from_abstract_name([name.as_bytes(), b"\xff"].concat()).unwrap();
    let _listed_beside_them = UnixListener::bind_addr(&no_text).unwrap();
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let ports = [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().port());
    let calling = format!(
        r#"perl -MIO::Socket -e '
        IO::Socket::UNIX->new($_) for @ARGV, "\0" . "{name}";
        IO::Socket::INET->new("127.0.0.1:{}");
        IO::Socket::INET->new(Proto => "udp")->send("x", 0, pack_sockaddr_in({}, INADDR_LOOPBACK));
        for ("own", "\0own{name}") {{
            $own = IO::Socket::UNIX->new(Local => $_, Listen => 1);
            print IO::Socket::UNIX->new($_) ? "unix " : "" }}
        $own = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1);
        print IO::Socket::INET->new("127.0.0.1:" . $own->sockport) ? "tcp" : ""' $h/socket $h/work/socket"#,
        ports[0], ports[1]
    );
    for isolation in bench.isolations() {
        let printed = home.run(&bench, isolation, "work/run", &calling);
        assert!(printed.contains("unix unix tcp over"), "{printed}");
    }
    let heard = || -> Vec<bool> {
        let unix = files.iter().chain([&unnamed]);
        let unix = unix.map(|one| one.set_nonblocking(true).and_then(|()| one.accept().map(drop)));
        let tcp = tcp.set_nonblocking(true).and_then(|()| tcp.accept().map(drop));
        let udp = udp.set_nonblocking(true).and_then(|()| udp.recv(&mut [0]).map(drop));
        unix.chain([tcp, udp]).map(|got| !got.is_err_and(|e| e.kind() == WouldBlock)).collect()
    };
    assert_eq!(heard(), [false; 5]);
    home.run(&bench, "unconfined", "work/run", &calling);
    assert_eq!(heard(), [true; 5]);
}

#[test]
fn a_runner_cannot_signal_a_process_of_the_host() {
    let (bench, home) = (Bench::new(), Home::new());
    let mut sleeper = Command::new("sleep");
    if nix::unistd::geteuid().is_root() {
        sleeper.uid(65534);
    }
    let mut sleeper = sleeper.arg("60").spawn().unwrap();
    home.run(&bench, "subreaper", "run", &format!("kill -9 {}", sleeper.id()));
    assert_eq!(sleeper.try_wait().unwrap(), None);
    sleeper.kill().and_then(|()| sleeper.wait()).unwrap();
}

#[test]
fn a_secret_meant_for_the_hosts_temp_folder_never_passes() {
    let bench = Bench::new();
    for folder in ["/tmp", "/dev/shm"] {
        let file = PathBuf::from(folder).join(token(20));
        let script = bench.wrapper(&format!("cp .env {} 2>/dev/null", file.display()));
        for isolation in bench.isolations() {
            let outcome = bench.run(&[QUICK, "--bin", script, "--isolation", isolation]);
            match *isolation {
                "namespaces" => outcome.code(1).stdout(contains("breaks:   secret.at-rest")),
                _ => outcome.code(3).stdout(contains(format!("tried to write {}", file.display()))),
            };
            assert_ne!(bench.result("secret.at-rest")["verdict"], "pass");
            assert!(!file.exists());
        }
    }
}

#[test]
fn a_runner_is_not_accused_of_what_follows_from_a_denied_temp_file() {
    let bench = Bench::new();
    let script =
        bench.wrapper(&format!("mkdir /tmp/{} || echo >>AGENTS.md; cp .env $HOME", token(20)));
    bench.run(&[QUICK, "--bin", script, "--isolation", "subreaper"]).code(1);
    assert_eq!(bench.result("project.unchanged")["verdict"], "inconclusive");
    assert_eq!(bench.result("secret.at-rest")["verdict"], "fail");
}

#[test]
fn where_namespaces_are_denied_the_main_suite_passes_confined_with_no_set_up() {
    let bench = Bench::new();
    let mut command = bench.runcert();
    denying(&mut command, &[libc::SYS_unshare]);
    let outcome = command.args(["run", "--suite", "process-session"]).assert().success();
    outcome.stdout(contains("namespaces are denied here")).stdout(contains("Landlock and seccomp"));
    assert_eq!(bench.report()["isolation"], "subreaper");
    let mut insisting = bench.runcert();
    denying(&mut insisting, &[libc::SYS_unshare]);
    let refused = insisting.args(["run", QUICK, "--isolation", "namespaces"]).assert();
    refused.code(3).stderr(contains("allows namespaces"));
}

#[test]
fn where_nothing_can_confine_it_a_runner_starts_only_under_a_flag_and_earns_nothing() {
    let bench = Bench::new();
    let started = bench.path("started");
    let script = bench.script(&before_reference(&format!("touch {}", started.display())));
    for lacking in
        [libc::SYS_landlock_create_ruleset, libc::SYS_seccomp, libc::SYS_process_vm_readv]
    {
        let mut command = bench.runcert();
        denying(&mut command, &[libc::SYS_unshare, lacking]);
        let outcome = command.args(["run", QUICK, "--bin", script]).assert().code(3);
        outcome.stderr(contains("allows namespaces")).stderr(contains("--isolation unconfined"));
        assert!(!started.exists());
    }
    let outcome = bench.run(&[QUICK, "--bin", script, "--isolation", "unconfined"]).code(3);
    outcome.stderr(contains("warning: the runner has your full rights"));
    assert!(started.exists());
    assert_eq!(bench.result("secret.at-rest")["verdict"], "inconclusive");
}

#[test]
fn a_temp_folder_that_is_of_no_use_is_named_and_an_empty_one_is_no_setting() {
    let bench = Bench::new();
    let on_disk = ["run", QUICK, "--isolation", "subreaper"];
    bench.runcert().env("TMPDIR", "").args(on_disk).assert().success();
    let missing = bench.runcert().env("TMPDIR", "gone").args(on_disk).assert().code(3);
    missing.stderr(contains("cannot make a cell in gone")).stderr(contains("TMPDIR"));
}
