//! Plane, through the stand-in.

mod mirror;
mod retries;
mod safety;
mod tools;
mod writes;

use std::sync::Arc;

use kanbridge_model::{Time, TrackerKind};
use kanbridge_testkit::Plane;
use serde_json::{Value, json};

use crate::behaviour::Fixture;
use crate::world::{Setup, World, merged, text};

/// The project SDK, with the labels `bug` and `docs`, changed as someone else would change it.
pub struct Project {
    plane: Arc<Plane>,
    id: String,
    setup: Setup,
}

impl Project {
    /// With a rate limit that no test reaches.
    fn new() -> Self {
        let plane = Arc::new(Plane::start());
        plane.set_rate_limit(100_000);
        let setup = connected(&plane);
        let project = Self { id: plane.add_project("Client SDK", "SDK"), plane, setup };
        ["bug", "docs"].into_iter().for_each(|name| drop(project.add("labels", json!({ "name": name }))));
        project
    }

    fn open(&self) -> World {
        self.setup.clone().with("PLANE_ENABLE_WRITES", "true").open()
    }

    #[track_caller]
    fn call(&self, user: &str, method: &str, path: &str, body: Value) -> Value {
        self.plane.call_as(user, method, &format!("projects/{}/{path}/", self.id), body)
    }

    #[track_caller]
    fn add(&self, path: &str, body: Value) -> String {
        text(&self.call("ada", "POST", path, body)["id"])
    }

    fn item(&self, name: &str) -> String {
        self.add("work-items", json!({ "name": name }))
    }

    fn get(&self, item: &str) -> Value {
        self.call("ada", "GET", &format!("work-items/{item}"), Value::Null)
    }

    fn edit(&self, user: &str, item: &str, body: Value) {
        self.call(user, "PATCH", &format!("work-items/{item}"), body);
    }

    fn named(&self, path: &str, name: &str) -> String {
        let rows = self.call("ada", "GET", path, Value::Null);
        text(&rows["results"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()["id"])
    }

    fn move_to(&self, user: &str, item: &str, state: &str) {
        self.edit(user, item, json!({ "state": self.named("states", state) }));
    }

    /// It runs between these numbers of days from today.
    fn cycle(&self, name: &str, from: i64, to: i64) -> String {
        let day = |days: i64| Time::from(jiff::Timestamp::now()).plus(days * Time::DAY).to_string()[..10].to_owned();
        self.add("cycles", json!({ "name": name, "project_id": self.id, "start_date": day(from), "end_date": day(to) }))
    }

    fn join(&self, kind: &str, group: &str, items: &[String]) {
        self.call("ada", "POST", &format!("{kind}s/{group}/{kind}-issues"), json!({ "issues": items }));
    }

    fn add_blocker(&self, item: &str, blocker: &str) {
        self.call(
            "ada",
            "POST",
            &format!("work-items/{item}/relations"),
            json!({ "relation_type": "blocked_by", "issues": [blocker] }),
        );
    }

    /// Of the requests since the last time of asking, how many have `part` in their path.
    fn requests(&self, part: &str) -> usize {
        self.plane.take_requests().iter().filter(|request| request.path.contains(part)).count()
    }

    fn writes(&self) -> usize {
        self.plane.take_requests().iter().filter(|request| request.method != "GET").count()
    }
}

/// A new store each time.
fn connected(plane: &Plane) -> Setup {
    Setup::new()
        .with("PLANE_BASE_URL", &plane.base_url())
        .with("PLANE_API_KEY", &Plane::key("ada"))
        .with("PLANE_DEFAULT_WORKSPACE", Plane::WORKSPACE)
        .with("PLANE_DEFAULT_PROJECT_IDENTIFIER", "sdk")
        .with("KANBRIDGE_BOARD", "plane:sdk")
}

fn confirmed(args: Value) -> Value {
    merged(args, json!({ "confirm": true }))
}

fn fixture() -> Fixture {
    let Project { plane, setup, .. } = Project::new();
    let (lists, members) = (["Backlog", "In Progress", "Done"], ["ada".into(), "ben".into()]);
    Fixture { tracker: TrackerKind::Plane, setup, board: "plane:SDK".into(), lists, members, _server: Box::new(plane) }
}

behaves_like_a_board!(fixture);
