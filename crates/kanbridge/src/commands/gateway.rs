//! `kanbridge gateway`: MCP for a whole team, whose members bring their own credentials.

use std::process::ExitCode;
use std::sync::Arc;

use kanbridge_mcp::gateway::{self, Upstreams};
use kanbridge_model::{Code, Result, TrackerKind, quoted};
use kanbridge_service::Stateless;

use super::serve::{for_own_hosts, health};
use crate::environment::invalid;
use crate::listener::{bind, resolve, serve};
use crate::setup::Setup;

/// All that the trackers may see of this process's environment.
const SETTINGS: [&str; 6] = [
    "KANBOARD_URL",
    "TRELLO_BASE_URL",
    "PLANE_BASE_URL",
    "PLANE_DEFAULT_WORKSPACE",
    "PLANE_DEFAULT_PROJECT_ID",
    "PLANE_DEFAULT_PROJECT_IDENTIFIER",
];

#[derive(clap::Args)]
pub(crate) struct Args {
    #[arg(long, default_value = "127.0.0.1")]
    host: String,
    /// 0 takes any free port
    #[arg(long, default_value_t = 8000)]
    port: u16,
    /// Any of kanboard,trello,plane
    #[arg(long, default_value = "kanboard", value_delimiter = ',', value_parser = tracker, value_name = "LIST")]
    trackers: Vec<TrackerKind>,
    /// How many calls run at once; the rest wait
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=512))]
    workers: u16,
}

fn tracker(word: &str) -> Result<TrackerKind> {
    let kind = TrackerKind::from_word(word.trim()).filter(|kind| *kind != TrackerKind::Local);
    kind.ok_or_else(|| invalid(format!("no tracker is called {}; use kanboard, trello or plane", quoted(word))))
}

pub(crate) fn run(mut setup: Setup, args: &Args) -> Result<ExitCode> {
    let variables = SETTINGS.into_iter().filter_map(|name| Some((name, setup.environment.get(name)?))).collect();
    let upstreams = Upstreams { trackers: args.trackers.clone(), variables, workers: args.workers.into() };
    check(&setup, &upstreams)?;
    let kanboard = setup.settings.policies.entry(TrackerKind::Kanboard).or_default();
    kanboard.open_writes = setup.environment.get("KANBOARD_ENABLE_WRITES").is_none();

    let (listener, address) = bind(resolve(&args.host, args.port)?)?;
    let service = Stateless::new(setup.settings.clone(), Arc::new(setup.clock.clone()));
    let writes = Vec::from_iter(args.trackers.iter().map(|kind| format!("{kind}={}", service.mode(*kind).word())));
    let site = gateway::router(service, setup.catalogue_for(&args.trackers), upstreams);
    tracing::info!(url = format!("http://{address}/mcp"), writes = writes.join(","), "serving");
    // A load balancer's probe names no host of ours.
    serve(listener, for_own_hosts(&setup, site).merge(health()), args.workers.into(), || ())
}

/// What every call would fail on stops the start instead.
fn check(setup: &Setup, upstreams: &Upstreams) -> Result<()> {
    let trackers = kanbridge_trackers::all(&|name| upstreams.variables.get(name).cloned());
    for tracker in trackers.iter().filter(|tracker| upstreams.trackers.contains(&tracker.kind())) {
        if let Some(error) = tracker.identity().err().filter(|error| error.code == Code::InvalidConfig) {
            return Err(error);
        }
        if setup.settings.policy(tracker.kind()).autonomous.enabled {
            return Err(invalid(format!(
                "[{}.autonomous] is enabled, and the gateway keeps no ledger to hold its rate limit; switch it off, or \
                 point KANBRIDGE_HOME elsewhere",
                tracker.kind()
            )));
        }
    }
    Ok(())
}
