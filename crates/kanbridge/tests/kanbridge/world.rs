//! One user's installation: a fresh folder, a clock that the test moves, and the tools in and out of process.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::tz::TimeZone;
use kanbridge_mcp::{Catalogue, Toolset};
use kanbridge_model::{Now, Time, TrackerKind};
use kanbridge_service::import::{ImportOptions, ImportReport};
use kanbridge_service::{Caller, Clock, Service, Settings, Via};
use kanbridge_testkit::postgres::suite_database;
use kanbridge_testkit::process::{self, Client, Served};
use serde_json::{Value, json};
use tempfile::TempDir;

/// Runs with the machine's clock, from wherever the test has put it. Sleeping only moves it on.
pub struct TestClock {
    ahead: AtomicI64,
    zone: TimeZone,
}

impl TestClock {
    pub fn set(&self, at: &str) {
        self.advance(at.parse::<Time>().unwrap().since(self.now().at));
    }

    pub fn advance(&self, millis: i64) {
        self.ahead.fetch_add(millis, Ordering::Relaxed);
    }
}

impl Clock for TestClock {
    fn now(&self) -> Now {
        Now { at: Time::from(jiff::Timestamp::now()).plus(self.ahead.load(Ordering::Relaxed)), zone: self.zone.clone() }
    }

    fn sleep(&self, duration: Duration) {
        self.advance(duration.as_millis() as i64);
    }
}

/// What the user has set. Both the service in this process and a binary started from it see the same.
#[derive(Clone)]
pub struct Setup {
    home: Arc<TempDir>,
    variables: BTreeMap<String, String>,
    policies: BTreeMap<TrackerKind, Value>,
    clock: Arc<TestClock>,
}

pub struct World {
    pub setup: Setup,
    pub service: Arc<Service>,
    pub clock: Arc<TestClock>,
    pub caller: Caller<'static>,
    catalogue: Catalogue,
}

impl Setup {
    pub fn new() -> Self {
        Self::in_zone("UTC")
    }

    pub fn in_zone(zone: &str) -> Self {
        let clock = Arc::new(TestClock {
            ahead: 0.into(),
            zone: TimeZone::get(zone).or_else(|_| TimeZone::posix(zone)).unwrap(),
        });
        let variables = suite_database().map(|url| ("KANBRIDGE_DATABASE_URL".into(), url)).into_iter().collect();
        Self { home: Arc::new(TempDir::new().unwrap()), variables, policies: BTreeMap::new(), clock }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// The keys of that tracker's section of `config.toml`.
    pub fn policy(mut self, tracker: TrackerKind, keys: Value) -> Self {
        self.policies.insert(tracker, keys);
        self
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// A second call on a clone is another process on the same store.
    pub fn open(self) -> World {
        let variable = |name: &str| self.variables.get(name).cloned().filter(|value| !value.is_empty());
        let is_on = |name: &str| variable(name).as_deref() == Some("true");
        let mut settings = Settings::new(self.home().to_owned());
        (settings.board, settings.read_only) = (variable("KANBRIDGE_BOARD"), is_on("KANBRIDGE_READ_ONLY"));
        settings.database_url = variable("KANBRIDGE_DATABASE_URL").map(Into::into);
        for tracker in TrackerKind::ALL {
            let keys = self.policies.get(tracker).cloned().unwrap_or(json!({}));
            let policy =
                settings.policies.entry(*tracker).insert_entry(serde_json::from_value(keys).unwrap()).into_mut();
            policy.confirmed_writes = is_on(&format!("{}_ENABLE_WRITES", tracker.word().to_uppercase()));
        }
        let catalogue =
            Catalogue::new(&[Toolset::Facts, Toolset::Flow, Toolset::Work, Toolset::Plane], settings.read_only)
                .serving(TrackerKind::ALL);
        let service = Service::open(settings, kanbridge_trackers::all(&variable), self.clock.clone()).unwrap();
        World { service, catalogue, clock: self.clock.clone(), caller: Caller::new(Via::Mcp, "tester"), setup: self }
    }

    /// The real binary, on the machine's own clock.
    pub fn command(&self, args: &[&str]) -> Command {
        if !self.policies.is_empty() {
            std::fs::write(self.home().join("config.toml"), toml::to_string(&self.policies).unwrap()).unwrap();
        }
        let mut command = process::command(env!("CARGO_BIN_EXE_kanbridge"), self.home());
        command.envs(&self.variables).args(args).current_dir(self.home());
        command
    }

    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::from(self.command(args).output().unwrap())
    }

    pub fn stdio(&self) -> Client {
        Client::start(&mut self.command(&["stdio"]))
    }

    pub fn serve(&self) -> Served {
        Served::start(&mut self.command(&["serve", "--port", "0"]))
    }

    pub fn audit_log(&self) -> Vec<Value> {
        let text = std::fs::read_to_string(self.home().join("audit.jsonl")).unwrap_or_default();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl World {
    pub fn new() -> Self {
        Setup::new().open()
    }

    /// Another process on the same store, signed in with a new token for this board alone.
    pub fn limited_to(&self, board: &str) -> Self {
        let token = self.service.create_token("limited", kanbridge_model::guard::Role::Write, &[board.into()]).unwrap();
        let mut world = self.setup.clone().open();
        world.caller.grant = world.service.authenticate(&kanbridge_service::tokens::Credential::Token(token)).unwrap();
        world
    }

    /// The result, or the failure as a client sees it.
    pub fn call(&self, tool: &str, args: Value) -> Value {
        let args = args.as_object().unwrap().clone();
        let result =
            self.catalogue.call(&self.service, &self.caller, tool, args).unwrap_or_else(|error| error.to_json());
        crate::schemas::check(tool, &result);
        result
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, args: Value) -> Value {
        let result = self.call(tool, args.clone());
        assert_ne!(result["ok"], false, "{tool} {args} failed: {result}");
        result
    }

    /// The failure, which must have this code.
    #[track_caller]
    pub fn fails(&self, code: &str, tool: &str, args: Value) -> Value {
        let result = self.call(tool, args.clone());
        assert_eq!(result["code"], code, "{tool} {args} gave {result}");
        result
    }

    /// The new card's id.
    #[track_caller]
    pub fn create(&self, args: Value) -> String {
        text(&self.ok("create_task", args)["card"]["id"])
    }

    #[track_caller]
    pub fn card(&self, id: &str) -> Value {
        self.ok("get_task", json!({ "taskId": id }))["card"].take()
    }

    /// The rows of every page.
    #[track_caller]
    pub fn all(&self, tool: &str, rows: &str, mut args: Value) -> Vec<Value> {
        let mut all = Vec::new();
        loop {
            let mut page = self.ok(tool, args.clone());
            all.append(page[rows].as_array_mut().unwrap());
            if page["nextCursor"].is_null() {
                return all;
            }
            args["cursor"] = page["nextCursor"].take();
        }
    }

    pub fn import(&self, export: &Value, board: &str) -> kanbridge_model::Result<ImportReport> {
        let path = self.setup.home().join("export.json");
        std::fs::write(&path, export.to_string()).unwrap();
        self.service.import_file(
            &self.caller,
            &path,
            &ImportOptions { board: Some(board.into()), ..ImportOptions::default() },
        )
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

/// One field of each row.
pub fn column(rows: &Value, field: &str) -> Vec<Value> {
    rows.as_array().into_iter().flatten().map(|row| row[field].clone()).collect()
}

/// `args` with the fields of `more`.
pub fn merged(mut args: Value, more: Value) -> Value {
    args.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    args
}

/// A file of the reference material that lies beside the repository in CI.
pub fn sample(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/samples").join(path)
}
