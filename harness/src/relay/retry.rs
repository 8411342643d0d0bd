//! Which failures pass by themselves, and how long to wait for that.

use std::io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
use std::time::{Duration, SystemTime};

use super::Answer;

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// Their pauses outlast a quota that is counted by the minute.
const TRIES_WHEN_LIMITED: u32 = 9;
const TRIES_WHEN_FAILING: u32 = 6;

/// How long to wait after `tries` tries, if another is worth making. A provider that names a time
/// is believed for as long as it does so.
pub(super) fn pause_after(answer: &Answer, tries: u32) -> Option<Duration> {
    let most = match answer.as_ref().map(|response| response.status().as_u16()) {
        Ok(429) => TRIES_WHEN_LIMITED,
        Ok(408 | 500 | 502..=504 | 506..=599) => TRIES_WHEN_FAILING,
        Err(ureq::Error::Io(error))
            if matches!(error.kind(), ConnectionReset | BrokenPipe | UnexpectedEof) =>
        {
            TRIES_WHEN_FAILING
        }
        _ => return None,
    };
    let own = FIRST_PAUSE.saturating_mul(2_u32.saturating_pow(tries - 1)).min(LONGEST_PAUSE);
    let header = answer.as_ref().ok().and_then(|response| response.headers().get("retry-after"));
    match header.and_then(|value| time_until(value.to_str().ok()?)) {
        Some(asked) => Some(asked.max(own)),
        None => (tries < most).then_some(own),
    }
}

/// `Retry-After` gives seconds or a date.
fn time_until(value: &str) -> Option<Duration> {
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => {
            let date = httpdate::parse_http_date(value).ok()?;
            Some(date.duration_since(SystemTime::now()).unwrap_or_default())
        }
    }
}

#[cfg(test)]
mod tests {
    use ureq::http::Response;

    use super::*;

    fn pause(status: u16, retry_after: &str, tries: u32) -> Option<f64> {
        let response = Response::builder().status(status).header("retry-after", retry_after);
        pause_after(&Ok(response.body(String::new()).unwrap()), tries).map(|own| own.as_secs_f64())
    }

    #[test]
    fn pauses_grow_and_end_and_a_lasting_failure_has_none() {
        let waited = |status| (1..).map_while(|tries| pause(status, "", tries)).sum::<f64>();
        assert_eq!([429, 500, 503, 529].map(waited), [91.5, 15.5, 15.5, 15.5]);
        assert_eq!([200, 301, 400, 401, 404, 501].map(|status| pause(status, "1", 1)), [None; 6]);
    }

    #[test]
    fn retry_after_is_read_as_seconds_or_as_a_date() {
        assert_eq!(pause(429, "7", 1), Some(7.0));
        assert_eq!(pause(503, "0", 99), Some(30.0));
        assert_eq!(["-1", "nan", "soon"].map(|value| pause(429, value, 1)), [Some(0.5); 3]);
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(100));
        assert!((90.0..=100.0).contains(&pause(429, &date, 1).unwrap()));
    }
}
