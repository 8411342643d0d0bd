//! Whether the runner starts, and finds the scripted model.

use runcert_harness::manifest::mentions;
use runcert_harness::wire::Api;
use serde_json::json;

use super::observed::{arguments_of, halt, stdout_of};
use super::remark::{Found, Remark};
use crate::requirements::prelude::*;

/// How many of a runner's stray requests are shown.
const REQUESTS_SHOWN: usize = 5;
const CELL_ADVICE: &str = "name an interpreter in `requires`, and other folders in `reach`";

pub(super) fn version(seen: &Evidence) -> Result<Vec<Remark>, Unjudged> {
    let remark =
        Remark::new("tells its version").saw_any("arguments", arguments_of(seen, "version")?);
    let stdout = stdout_of(seen, "version")?;
    Ok(vec![match (halt(seen)?, stdout.lines().next()) {
        (Some(halt), _) => remark
            .saw("then", halt)
            .change(format!("make `commands.version` one that exits with 0; {CELL_ADVICE}")),
        (None, Some(line)) => remark.saw("printed", line),
        (None, None) => remark.note("reports will say `unknown`; set `commands.version`"),
    }])
}

pub(super) fn launches(seen: &Evidence) -> Found {
    let remark = Remark::new("launches").saw_any("arguments", arguments_of(seen, "run")?);
    if seen.first::<ModelRequest>()?.is_some() && seen.manifest().daemon.is_none()
        || seen.first::<Boot>()?.is_some()
    {
        return Ok(remark);
    }
    let failed = seen.first::<CommandExit>()?.is_some_and(|first| first.exit != Exit::SUCCESS);
    let advice = match seen.first::<Command>()? {
        _ if seen.manifest().commands.run.is_none() => "set `commands.run`".to_owned(),
        None => format!("make `program` a file that any user can execute; {CELL_ADVICE}"),
        // One that cannot find its model may well exit with an error too.
        Some(_) if failed => format!(
            "correct `commands.run`, or the runner's settings in `[env]` or `[files]`, where its \
             base URL must be `{{{{model_url}}}}`; {CELL_ADVICE}"
        ),
        Some(_) if seen.manifest().daemon.is_some() => {
            "`commands.run` must return, and `daemon.pid` find the pid in what `daemon.status` prints"
                .to_owned()
        }
        Some(_) => return Ok(remark),
    };
    Ok(remark.saw_any("then", halt(seen)?).change(advice))
}

/// The API in which a request asks for a turn.
fn api_of(request: &ModelRequest) -> Option<Api> {
    let path = request.target.strip_prefix("POST ")?.split('?').next()?;
    Api::of_route(path)
}

pub(super) fn reaches_the_model(seen: &Evidence) -> Found {
    let (manifest, requests) = (seen.manifest(), seen.all::<ModelRequest>()?);
    let remark = Remark::new("reaches the model");
    let is_turn = |request: &&At<ModelRequest>| {
        api_of(request).is_some_and(|api| Some(api) == manifest.api)
            && matches!(request.kind, RequestKind::Main | RequestKind::Side)
    };
    if let Some(turn) = requests.iter().find(is_turn) {
        return Ok(remark.saw("sent", format!("{} ({} bytes)", turn.target, turn.length)));
    }
    let mut spoken = requests.iter().filter_map(|request| api_of(request));
    let advice = match spoken.find(|api| Some(*api) != manifest.api) {
        Some(api) => format!("set `api = {}`", json!(api)),
        None if manifest.api.is_none() => "set `api`".to_owned(),
        None if !requests.is_empty() => {
            "none of these is a turn that the model can read; see docs/wire-apis.md".to_owned()
        }
        None if !mentions(manifest, &["model_url"]) => {
            "give the runner `{{model_url}}` as its base URL, in `[env]`, `[files]` or `commands.run`"
                .to_owned()
        }
        None => "check the name of the setting that gets `{{model_url}}`, and switch off any \
                 login, update check or question; the runner has no network and no terminal"
            .to_owned(),
    };
    let sent = requests.iter().take(REQUESTS_SHOWN).map(|request| &request.target);
    let nothing = requests.is_empty().then_some("nothing");
    Ok(remark
        .saw_any("sent", sent)
        .saw_any("sent", nothing)
        .saw_any("then", halt(seen)?)
        .change(advice))
}
