//! How the provider is reached: through which proxy, and trusting whom.

use std::net::IpAddr;
use std::path::Path;
use std::{env, io};

use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use super::UpstreamError;
use crate::input;

const BUNDLE_LIMIT: u64 = 16 << 20;

pub(super) fn agent_for(base: &Uri) -> Result<Agent, UpstreamError> {
    // A redirect could carry the key to another host.
    let config = Agent::config_builder().http_status_as_error(false).max_redirects(0);
    // Between two turns, a server may close a connection that is kept.
    let mut config = config.max_idle_connections(0);
    if base.host().is_some_and(is_loopback) {
        config = config.proxy(None);
    }
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, and builds minutes sooner"
    )]
    let provider = rustls::crypto::ring::default_provider();
    let mut tls = TlsConfig::builder().unversioned_rustls_crypto_provider(provider.into());
    let bundle = env::var_os("SSL_CERT_FILE").filter(|file| !file.is_empty());
    if let Some(file) = bundle.filter(|_| base.scheme_str() == Some("https")) {
        let refused =
            |source| UpstreamError::Certificates { file: file.display().to_string(), source };
        tls = tls.root_certs(roots_in(file.as_ref()).map_err(refused)?);
    }
    Ok(config.tls_config(tls.build()).build().new_agent())
}

fn roots_in(bundle: &Path) -> io::Result<RootCerts> {
    let mut roots = Vec::new();
    for item in parse_pem(input::Text::read(bundle, BUNDLE_LIMIT)?.text.as_bytes()) {
        if let PemItem::Certificate(root) = item.map_err(io::Error::other)? {
            roots.push(root);
        }
    }
    if roots.is_empty() {
        return Err(io::Error::other("it holds no certificate in PEM form"));
    }
    Ok(RootCerts::new_with_certs(&roots))
}

/// Servers print `0.0.0.0` as their address, and that leads to this machine too.
fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse().map(|ip: IpAddr| ip.to_canonical());
    let top = host.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
    address.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
        || top.eq_ignore_ascii_case("localhost")
}

#[cfg(test)]
mod tests {
    use super::is_loopback;

    #[test]
    fn loopback_is_known_by_each_of_its_names() {
        let own = [
            "127.0.0.1",
            "127.8.9.1",
            "[::1]",
            "[::ffff:127.0.0.1]",
            "0.0.0.0",
            "LocalHost.",
            "a.localhost",
        ];
        assert_eq!(own.map(is_loopback), [true; 7]);
        let others = ["localhost.a.test", "127.0.0.1.a.test", "notlocalhost", "192.0.2.1"];
        assert_eq!(others.map(is_loopback), [false; 4]);
    }
}
