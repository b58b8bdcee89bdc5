//! The relay and its clients, on WebSockets: the one transport that both a desktop and a browser have behind any router.
//! Anything that leaves the machine is under TLS.
//!
//! This crate's Rust API is internal to Lindwurm.

#[cfg_attr(target_arch = "wasm32", path = "browser.rs")]
mod client;
#[cfg(not(target_arch = "wasm32"))]
mod relay;
#[cfg(not(target_arch = "wasm32"))]
mod stream;

use std::net::IpAddr;

pub use client::connect;
#[cfg(not(target_arch = "wasm32"))]
pub use relay::{Certificate, Relay};

/// Where a relay is.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// An IPv6 address is without its brackets.
    host: String,
    port: u16,
    path: String,
    is_encrypted: bool,
}

impl Address {
    /// `HOST`, `HOST:PORT`, or a `wss://` address. Only this machine is reached without TLS.
    ///
    /// # Errors
    /// What is wrong with it.
    pub fn parse(text: &str) -> Result<Self, String> {
        let wrong =
            || format!("`{}` is no relay's address; write one such as `relay.example.com:4433`", text.escape_debug());
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (host, port) =
            authority.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).unwrap_or((authority, "443"));
        let host = host.trim_start_matches('[').trim_end_matches(']');
        let is_plain =
            |text: &str, more: &str| text.chars().all(|letter| letter.is_ascii_alphanumeric() || more.contains(letter));
        if host.is_empty() || !is_plain(host, ".-:") || !is_plain(path, "/._-") {
            return Err(wrong());
        }
        let is_here = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        let is_encrypted = match scheme {
            "wss" => true,
            "" => !is_here,
            "ws" if is_here => false,
            "ws" => return Err(format!("`{text}` is not encrypted; a relay on another machine needs `wss://`")),
            _ => return Err(wrong()),
        };
        Ok(Self {
            host: host.to_owned(),
            port: port.parse().map_err(|_| wrong())?,
            path: path.to_owned(),
            is_encrypted,
        })
    }
}

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (scheme, Self { host, port, path, .. }) = (if self.is_encrypted { "wss" } else { "ws" }, self);
        if host.contains(':') {
            write!(f, "{scheme}://[{host}]:{port}/{path}")
        } else {
            write!(f, "{scheme}://{host}:{port}/{path}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn only_this_machine_is_reached_unencrypted() {
        let url = |text| Address::parse(text).ok().map(|address| address.to_string());
        assert_eq!(url("127.0.0.1:7").as_deref(), Some("ws://127.0.0.1:7/"));
        assert_eq!(url("[::1]:7").as_deref(), Some("ws://[::1]:7/"));
        assert_eq!(url("wss://localhost:7").as_deref(), Some("wss://localhost:7/"));
        assert_eq!(url("relay.invalid/games").as_deref(), Some("wss://relay.invalid:443/games"));
        for wrong in ["ws://relay.invalid", "localhost@relay.invalid:7", "http://localhost", "", "a:b"] {
            assert_eq!(url(wrong), None, "{wrong}");
        }
    }
}
