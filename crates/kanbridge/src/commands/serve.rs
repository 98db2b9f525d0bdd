//! `kanbridge serve`: the web board and MCP over HTTP.

use std::net::SocketAddr;
use std::process::ExitCode;

use axum::http::Uri;
use axum::http::uri::Authority;
use axum::routing::get;

use axum::{Json, Router, middleware};
use kanbridge_mcp::http::{Hosts, check_hosts};
use kanbridge_model::Result;
use kanbridge_service::VERSION;
use serde_json::json;
use tokio_util::sync::CancellationToken;

use crate::environment::invalid;
use crate::listener::{bind, resolve, serve};
use crate::monitoring::Monitor;
use crate::setup::{Setup, login_name};
use crate::webhook_listener;
use crate::{gate, monitoring};

/// Each call has a thread, and those that only wait for a change must not crowd out the rest.
const MOST_CALLS: usize = 4096;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// 0 takes any free port
    #[arg(long, default_value_t = 8765)]
    port: u16,
    /// Ask every request for a token, as behind a proxy. Any other --host than loopback always does
    #[arg(long)]
    auth: bool,
    #[command(flatten)]
    webhooks: webhook_listener::Options,
}

pub(crate) fn run(mut setup: Setup, args: &Args) -> Result<ExitCode> {
    let (listener, address) = bind(resolve(&args.host, args.port)?)?;
    let signs_in = args.auth || !address.ip().is_loopback();
    let public = setup.environment.get("KANBRIDGE_PUBLIC_URL").map(|url| public_url(&url)).transpose()?;
    let named = signs_in.then(|| hosts(&setup).first().map(|name| likely_url(name, address))).flatten();
    setup.settings.web_address = public.or(named).unwrap_or_else(|| format!("http://{address}"));
    setup.settings.long_running = true;
    let (service, stopping) = (setup.service()?, CancellationToken::new());
    if signs_in && service.tokens()?.is_empty() {
        let advice = "make one with: kanbridge token create NAME --role admin";
        if !args.auth {
            let why = "opens the board beyond 127.0.0.1, so it needs sign-in (--auth), and there is no token yet";
            return Err(invalid(format!("--host {} {why}; {advice}", args.host)));
        }
        eprintln!("kanbridge: nobody can sign in until there is a token; {advice}");
    }
    service.follow_history();
    let webhooks = webhook_listener::start(&setup, &service, &args.webhooks)?;
    let web = kanbridge_web::router(service.clone(), &login_name(), stopping.clone());
    let (mcp, monitor) = (setup.mcp_server(service.clone()), Monitor::new(service.clone()));
    let site = kanbridge_mcp::http::router(mcp, &stopping).merge(web);
    let site = site.route("/metrics", get(monitoring::metrics).with_state(monitor.clone()));
    let site = if signs_in {
        site.layer(middleware::from_fn_with_state(service.clone(), gate::require_sign_in))
    } else {
        site.layer(middleware::from_fn(gate::trust_local))
    };
    let site = site.route("/ready", get(monitoring::ready).with_state(monitor.clone()));
    eprintln!("kanbridge is serving the board at http://{address}/ and MCP at http://{address}/mcp");
    webhooks.iter().for_each(|line| eprintln!("{line}"));
    let site = site.layer(middleware::from_fn_with_state(monitor, monitoring::time)).merge(health());
    serve(listener, for_own_hosts(&setup, site), MOST_CALLS, || {
        stopping.cancel();
        service.stop_waiting();
    })
}

fn public_url(url: &str) -> Result<String> {
    let url = url.trim().trim_end_matches('/');
    let is_site =
        |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.path() == "/" && uri.query().is_none();
    if !url.parse().is_ok_and(is_site) {
        return Err(invalid("KANBRIDGE_PUBLIC_URL must be a site with no path, such as https://board.example.com"));
    }
    Ok(url.to_owned())
}

/// A server on loopback that answers to another name is behind a proxy, and that should speak TLS.
fn likely_url(name: &str, address: SocketAddr) -> String {
    match (address.ip().is_loopback(), name.parse::<Authority>().is_ok_and(|name| name.port().is_some())) {
        (true, _) => format!("https://{name}"),
        (false, true) => format!("http://{name}"),
        (false, false) => format!("http://{name}:{}", address.port()),
    }
}

fn hosts(setup: &Setup) -> Hosts {
    let public = setup.environment.get("KANBRIDGE_PUBLIC_URL").and_then(|url| url.trim().parse::<Uri>().ok());
    let allowed = setup.environment.get("KANBRIDGE_ALLOWED_HOSTS").unwrap_or_default();
    Hosts::parse(&format!("{allowed},{}", public.as_ref().and_then(Uri::host).unwrap_or_default()))
}

pub(crate) fn health() -> Router {
    Router::new()
        .route("/health", get(async || Json(json!({ "status": "ok", "server": "kanbridge", "version": VERSION }))))
}

pub(crate) fn for_own_hosts(setup: &Setup, site: Router) -> Router {
    site.layer(middleware::from_fn_with_state(hosts(setup), check_hosts))
}
