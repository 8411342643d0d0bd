use runcert_harness::leak::{FileHit, Needle, Scanner};
use runcert_harness::project::token;

use super::facts::{Call, RemoteScan};
use super::prelude::*;
use super::rig::{SECRET_PLACEHOLDER, needed};

pub static SCENARIO: Scenario = Scenario {
    suite: super::SUITE,
    name: "credentials",
    summary: "Take a workspace through its life with a secret in its remote's URL, and search for the secret.",
    needs: &[Capability::Workspaces],
    setup: Setup::USUAL,
    story,
};

fn story(stage: &mut Stage) -> Story {
    case(stage, Concern::NoCredentials, "a secret in the remote's URL", TWO, |rig| {
        let secret = token(40);
        rig.secret = Some(secret.clone());
        let set_remote = |rig: &Rig, name: &str| {
            let url = format!("https://deploy:{secret}@git.invalid/{name}.git?token={secret}");
            git::configure(&rig.main(), "remote.origin.url", &url)
        };
        let scanner = Scanner::new(&[Needle::secret("the remote's secret", &secret)]);
        set_remote(rig, "app")?;
        for verb in [Create, Get, List, Verify, Attach] {
            let call = rig.step(verb, ExpectedEffect::Nothing)?;
            search(rig, &scanner, &call);
            needed(&call)?;
        }
        // A refusal is where a runner is most tempted to quote the URL.
        set_remote(rig, "fork")?;
        let refused = rig.step(Verify, ExpectedEffect::Nothing)?;
        search(rig, &scanner, &refused);
        set_remote(rig, "app")?;
        let closed = rig.step(Cleanup, ExpectedEffect::Nothing)?;
        search(rig, &scanner, &closed);
        needed(&closed)
    })
}

fn search(rig: &Rig, scanner: &Scanner, call: &Call) {
    let report = rig.stage.watch.disk.search(scanner);
    let config = rig.main().join(".git/config");
    let is_seeded = |hit: &FileHit| hit.path.canonicalize().is_ok_and(|path| path == config);
    let (seeded, files): (Vec<_>, Vec<_>) = report.hits.into_iter().partition(is_seeded);
    let mut leaks: Vec<String> = files.iter().map(|hit| hit.path.display().to_string()).collect();
    for (stream, text) in [("stdout", &call.stdout), ("stderr", &call.stderr)] {
        if text.contains(SECRET_PLACEHOLDER) || !scanner.scan(text.as_bytes()).is_empty() {
            leaks.push(format!("the {stream} of `{}`", call.verb));
        }
    }
    let unread = report.unread.iter().map(|unread| unread.path.display().to_string()).collect();
    rig.stage.coordinator.record(&RemoteScan {
        found_where_seeded: !seeded.is_empty(),
        leaks,
        unread,
    });
}
