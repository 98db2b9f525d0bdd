//! From options, variables and files to a running service.

use std::fs::DirBuilder;
use std::sync::Arc;

use jiff::tz::TimeZone;
use kanbridge_mcp::{Catalogue, Server, Toolset};
use kanbridge_model::{Result, TrackerKind, quoted};
use kanbridge_service::{Caller, Service, Settings, SystemClock, Via};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::Options;
use crate::config::Config;
use crate::environment::{Environment, invalid};
use crate::folders::Place;

pub(crate) struct Setup {
    pub environment: Environment,
    pub settings: Settings,
    pub toolsets: Vec<Toolset>,
    pub clock: SystemClock,
}

impl Setup {
    /// Writes nothing.
    pub(crate) fn load(options: &Options, json_logs: bool) -> Result<Self> {
        let environment = Environment::load(options.env_file.as_deref())?;
        start_logging(&environment, json_logs)?;
        let Config { mut policies, folders } = Config::load(&environment.home, options.trello_config.as_deref())?;
        for kind in TrackerKind::ALL.iter().filter(|kind| **kind != TrackerKind::Local) {
            let confirmed = environment.flag(&format!("{}_ENABLE_WRITES", kind.word().to_uppercase()))?;
            policies.entry(*kind).or_default().confirmed_writes = confirmed;
        }
        let aliased = policies
            .iter()
            .find_map(|(kind, policy)| Some(format!("{kind}:{}", policy.defaults.board_alias.as_ref()?)));
        let settings = Settings {
            read_only: options.read_only | environment.flag("KANBRIDGE_READ_ONLY")?,
            board: environment
                .get("KANBRIDGE_BOARD")
                .or_else(|| Place::find().ok()?.board(&folders).cloned())
                .or(aliased),
            policies,
            database_url: environment.get("KANBRIDGE_DATABASE_URL").map(|url| url.trim().into()),
            ..Settings::new(environment.home.clone())
        };
        let toolsets = options.toolsets.clone().or_else(|| environment.get("KANBRIDGE_TOOLSETS"));
        let toolsets = toolsets.map_or(Ok(Toolset::USUAL.to_vec()), |list| Toolset::parse_all(&list))?;
        let clock = SystemClock { zone: environment.get("TZ").map(|name| zone(name.trim())).transpose()? };
        Ok(Self { environment, settings, toolsets, clock })
    }

    pub(crate) fn make_home(&self) -> Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let home = &self.settings.home;
        builder
            .recursive(true)
            .create(home)
            .map_err(|error| invalid(format!("KANBRIDGE_HOME, {}, cannot be made: {error}", home.display())))
    }

    pub(crate) fn service(&self) -> Result<Arc<Service>> {
        self.make_home()?;
        Service::open(
            self.settings.clone(),
            kanbridge_trackers::all(&|name| self.environment.get(name)),
            Arc::new(self.clock.clone()),
        )
    }

    pub(crate) fn catalogue(&self) -> Catalogue {
        let trackers = kanbridge_trackers::all(&|name| self.environment.get(name));
        self.catalogue_for(&Vec::from_iter(
            trackers.iter().filter(|tracker| tracker.is_configured()).map(|tracker| tracker.kind()),
        ))
    }

    pub(crate) fn catalogue_for(&self, trackers: &[TrackerKind]) -> Catalogue {
        Catalogue::new(&self.toolsets, self.settings.read_only).serving(trackers)
    }

    pub(crate) fn mcp_server(&self, service: Arc<Service>) -> Server {
        Server::new(service, self.catalogue(), kanbridge_web::app, self.agent())
    }

    /// Whoever is at this shell.
    pub(crate) fn caller(&self) -> Caller<'static> {
        Caller { agent: self.agent(), ..Caller::new(Via::Shell, &login_name()) }
    }

    fn agent(&self) -> Option<String> {
        self.environment.get("KANBRIDGE_AGENT").map(|agent| agent.trim().to_owned())
    }
}

/// The process's own `TZ` may also be a file's path. One that means nothing must not pass for UTC.
fn zone(name: &str) -> Result<TimeZone> {
    let of_process = std::env::var("TZ").is_ok_and(|own| own == name);
    let zone = if of_process { TimeZone::try_system() } else { TimeZone::get(name).or_else(|_| TimeZone::posix(name)) };
    zone.map_err(|_| {
        invalid(format!(
            "TZ is {}, which is no time zone on this machine; use a name such as Europe/Berlin",
            quoted(name)
        ))
    })
}

pub(crate) fn login_name() -> String {
    whoami::username().unwrap_or_else(|_| "user".into())
}

/// Only our own crates log: the libraries' lines quote requests and addresses.
fn start_logging(environment: &Environment, json: bool) -> Result<()> {
    let level = match environment.get("LOG_LEVEL").map(|level| level.trim().to_lowercase()).as_deref() {
        Some("debug" | "trace") => LevelFilter::DEBUG,
        None | Some("info") => LevelFilter::INFO,
        Some("warn" | "warning") => LevelFilter::WARN,
        Some("error") => LevelFilter::ERROR,
        Some(_) => return Err(invalid("LOG_LEVEL must be debug, info, warn or error")),
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = if json { lines.json().flatten_event(true).boxed() } else { lines.boxed() };
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("kanbridge", level)).init();
    Ok(())
}
