//! A real Kanboard, which `.ci/kanboard` starts. Each test makes users and projects of its own there.

mod access;
mod amendments;
mod cost;
mod gateway;
mod history;
mod layout;
mod links;
mod reads;
mod search;
mod writes;

use std::path::PathBuf;
use std::sync::LazyLock;

use kanbridge_model::TrackerKind;
use kanbridge_testkit::kanboard::{Kanboard, forward};
use kanbridge_testkit::visitor::basic;
use serde_json::{Value, json};

use crate::behaviour::Fixture;
use crate::world::{Setup, World, column, merged, text};

pub const LISTS: [&str; 3] = ["Backlog", "Work in progress", "Done"];

static FOLDER: LazyLock<PathBuf> =
    LazyLock::new(|| std::env::var_os("KANBRIDGE_TEST_KANBOARD").expect("run this through .ci/kanboard").into());
static ACCESS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_slice(&std::fs::read(FOLDER.join("access.json")).unwrap()).unwrap());

#[derive(Clone)]
pub struct User {
    pub id: i64,
    pub username: String,
    pub token: String,
}

/// Alice manages the project, Bob is a member, and `world` is Alice's, with writes on.
pub struct Project {
    pub id: i64,
    pub alice: User,
    pub bob: User,
    pub front: Kanboard,
    pub world: World,
}

pub fn endpoint() -> String {
    text(&ACCESS["url"])
}

pub fn admin() -> User {
    User { id: 0, username: "jsonrpc".into(), token: text(&ACCESS["app_token"]) }
}

/// For what the API cannot set.
pub fn sql(statement: &str) {
    let database = rusqlite::Connection::open(FOLDER.join("data/db.sqlite")).unwrap();
    database.busy_timeout(std::time::Duration::from_secs(30)).unwrap();
    database.execute_batch(statement).unwrap();
}

impl User {
    pub fn new(name: &str) -> Self {
        let random = || std::iter::repeat_with(fastrand::lowercase).take(20).collect::<String>();
        let (username, token) = (format!("{}-{}", name.to_lowercase(), random()), random());
        let id = admin().make("createUser", json!({ "username": username, "name": name, "password": random() }));
        // With no sign-in form, Kanboard skips its 60 ms password check.
        sql(&format!("UPDATE users SET api_access_token = '{token}', disable_login_form = 1 WHERE id = {id}"));
        Self { id, username, token }
    }

    /// Straight to Kanboard, as another program would.
    #[track_caller]
    pub fn rpc(&self, method: &str, params: Value) -> Value {
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let (_, reply) = forward(&endpoint(), &basic(&self.username, &self.token), &call.to_string());
        let result = serde_json::from_str::<Value>(&reply).unwrap()["result"].take();
        assert!(!result.is_null() && result != false, "{call} gave {reply}");
        result
    }

    #[track_caller]
    pub fn make(&self, method: &str, params: Value) -> i64 {
        self.rpc(method, params).as_i64().unwrap()
    }

    pub fn project(&self, name: &str, members: &[&User]) -> i64 {
        let id = admin().make("createProject", json!({ "name": name }));
        for (user, role) in
            [(self, "project-manager")].into_iter().chain(members.iter().map(|user| (*user, "project-member")))
        {
            admin().rpc("addProjectUser", json!({ "project_id": id, "user_id": user.id, "role": role }));
        }
        id
    }

    pub fn connected(&self, url: &str) -> Setup {
        Setup::new()
            .with("KANBOARD_URL", url)
            .with("KANBOARD_USERNAME", &self.username)
            .with("KANBOARD_TOKEN", &self.token)
    }
}

impl Project {
    pub fn new() -> Self {
        let (alice, bob, front) = (User::new("Alice"), User::new("Bob"), Kanboard::in_front_of(&endpoint()));
        let id = alice.project("Launch", &[&bob]);
        let setup = alice.connected(&front.url).with("KANBRIDGE_BOARD", &format!("kanboard:{id}"));
        Self { id, alice, bob, front, world: setup.with("KANBOARD_ENABLE_WRITES", "true").open() }
    }

    /// Made by Bob, outside kanbridge.
    pub fn task(&self, fields: Value) -> i64 {
        self.bob.make("createTask", merged(json!({ "project_id": self.id, "title": "task" }), fields))
    }

    pub fn row(&self, task: impl ToString) -> Value {
        self.alice.rpc("getTask", json!({ "task_id": task.to_string() }))
    }

    pub fn links(&self, task: i64) -> Vec<Value> {
        column(&self.alice.rpc("getAllTaskLinks", json!({ "task_id": task })), "label")
    }

    pub fn column(&self, place: usize) -> Value {
        self.alice.rpc("getColumns", json!({ "project_id": self.id }))[place]["id"].take()
    }

    #[track_caller]
    pub fn write(&self, tool: &str, args: Value) -> Value {
        self.world.ok(tool, merged(args, json!({ "confirm": true })))
    }

    /// The failure's message.
    #[track_caller]
    pub fn refuses(&self, code: &str, tool: &str, args: Value) -> String {
        text(&self.world.fails(code, tool, merged(args, json!({ "confirm": true })))["message"])
    }

    #[track_caller]
    pub fn card(&self, task: i64) -> Value {
        self.world.card(&task.to_string())
    }
}

fn fixture() -> Fixture {
    let (alice, bob) = (User::new("Alice"), User::new("Bob"));
    let id = alice.project("Launch", &[&bob]);
    for tag in ["bug", "docs"] {
        alice.rpc("createTag", json!({ "project_id": id, "tag": tag }));
    }
    Fixture {
        tracker: TrackerKind::Kanboard,
        setup: alice.connected(&endpoint()),
        board: format!("kanboard:{id}"),
        lists: LISTS,
        members: ["Alice".into(), "Bob".into()],
        _server: Box::new(()),
    }
}

behaves_like_a_board!(
    #[ignore = "needs Kanboard"]
    fixture
);
