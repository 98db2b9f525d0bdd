//! A stand-in for Plane's `/api/v1` on a loopback port, with its traps, its rate limit and switchable faults.
//!
//! It answers as Community Edition 1.3.1 does: `tests/plane.rs` replays traffic recorded from one against it.

mod groups;
mod history;
mod items;
mod projects;
mod render;
mod routes;
mod server;
mod world;

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use server::Api;

pub use crate::transport::{Fault, Request, Rule};
use crate::transport::{Faults, Server, split_target};

/// A running stand-in with the workspace `acme`: ada is its admin, ben and olga are members, and gus is a guest.
pub struct Plane {
    server: Server<Api>,
}

/// How other versions and deployments differ.
#[derive(Debug, Default, Clone, Copy)]
pub struct Quirks {
    /// A cycle or module lists links to its items.
    pub link_rows: bool,
    /// A search within one project finds nothing.
    pub blind_project_search: bool,
    /// Only `issues/` is served, and no relations, as before 1.1.
    pub old_paths: bool,
    /// Every page points to the same next one.
    pub repeating_cursor: bool,
}

impl Plane {
    pub const WORKSPACE: &str = "acme";

    /// With no projects, and Plane's usual limit of 60 requests a minute.
    pub fn start() -> Self {
        Self { server: Server::start(Api::new()).expect("a free loopback port") }
    }

    pub fn base_url(&self) -> String {
        format!("http://{}", self.server.shared.address)
    }

    pub fn key(user: &str) -> String {
        format!("plane_api_{user}_0123456789abcdef")
    }

    #[track_caller]
    pub fn user_id(&self, name: &str) -> String {
        self.server.shared.site.world.lock().user_named(name).expect("one of the four users")
    }

    /// With cycles and modules, and with ben as a member and gus as a guest. Returns its id.
    pub fn add_project(&self, name: &str, identifier: &str) -> String {
        let body = json!({ "name": name, "identifier": identifier, "cycle_view": true, "module_view": true });
        let id = world::id_of(&self.call("POST", "projects/", body));
        for (user, role) in [("ben", 15), ("gus", 5)] {
            self.call(
                "POST",
                &format!("projects/{id}/members/"),
                json!({ "member": self.user_id(user), "role": role }),
            );
        }
        id
    }

    #[track_caller]
    pub fn set_identifier(&self, project: &str, identifier: &str) {
        let mut world = self.server.shared.site.world.lock();
        world.update("projects", project, &json!({ "identifier": identifier })).expect("a project");
    }

    /// Makes one of a project's members a guest, who stays on the items that they have.
    #[track_caller]
    pub fn demote(&self, project: &str, name: &str) {
        let user = self.user_id(name);
        let mut world = self.server.shared.site.world.lock();
        let row = world.having("members", "project", project).find(|row| row["member"] == *user).map(world::id_of);
        world.update("members", &row.expect("a member"), &json!({ "role": 5 })).expect("the row was just found");
    }

    /// Acts as ada, past faults, limits and the log. `path` is within the workspace. Panics if Plane would refuse.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Value) -> Value {
        self.call_as("ada", method, path, body)
    }

    #[track_caller]
    pub fn call_as(&self, user: &str, method: &str, path: &str, body: Value) -> Value {
        let (path, query) = split_target(&format!("/workspaces/{}/{path}", Self::WORKSPACE));
        let (user, request) = (self.user_id(user), Request { method: method.to_owned(), path, query, body });
        let mut world = self.server.shared.site.world.lock();
        let reply = routes::admit(&world, &user, &request).and_then(|asked| routes::answer(&mut world, &asked));
        match reply {
            Ok((_, body)) => body,
            Err(refusal) => panic!("{method} {} was refused: {refusal:?}", request.path),
        }
    }

    /// Stops the clock at `now`, but for a millisecond with each change. The rate limit stays on real time.
    pub fn set_now(&self, now: Timestamp) {
        self.server.shared.site.world.lock().stop_clock(now);
    }

    /// Requests a minute for each key. Starts counting afresh.
    pub fn set_rate_limit(&self, limit: usize) {
        *self.server.shared.site.limiter.lock() = server::Limiter::new(limit);
    }

    pub fn set_quirks(&self, quirks: Quirks) {
        self.server.shared.site.world.lock().quirks = quirks;
    }

    /// Adds this much to every round trip.
    pub fn set_latency(&self, latency: Duration) {
        self.server.shared.traffic.lock().latency = latency;
    }

    pub fn inject(&self, rule: Rule) {
        self.server.shared.traffic.lock().faults.add(rule);
    }

    pub fn clear_faults(&self) {
        self.server.shared.traffic.lock().faults = Faults::default();
    }

    /// The requests received over HTTP since the last time of asking, refused ones included, oldest first.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.server.shared.traffic.lock().log)
    }
}
