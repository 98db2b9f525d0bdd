//! Remembering where a host is. Left alone, ureq starts a thread and asks the resolver before every request, even one
//! that then takes a pooled connection.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::http::uri::{Authority, Scheme};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::NextTimeout;

const LASTS: Duration = Duration::from_secs(5);

type Site = (Option<Scheme>, Option<Authority>);

/// By site. There are only as many as there are trackers in the settings.
#[derive(Debug, Default)]
pub(crate) struct Addresses(Mutex<HashMap<Site, (Instant, Vec<SocketAddr>)>>);

impl Resolver for Addresses {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let site = (uri.scheme().cloned(), uri.authority().cloned());
        if let Some((_, known)) = self.0.lock().get(&site).filter(|(at, _)| at.elapsed() < LASTS) {
            let mut addresses = self.empty();
            known.iter().for_each(|address| addresses.push(*address));
            return Ok(addresses);
        }
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        self.0.lock().insert(site, (Instant::now(), addresses.to_vec()));
        Ok(addresses)
    }
}
