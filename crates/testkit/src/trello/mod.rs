//! A stand-in for Trello's REST API on a loopback port, with its paging, limits, error bodies and switchable faults.
//!
//! It follows Atlassian's OpenAPI description and what real exports show. It has not been compared with the live
//! service; where the two sources leave room, it takes the reading that is harder on a client.

mod access;
mod board;
mod board_writes;
mod card_writes;
mod checklist_writes;
mod comment_writes;
mod history;
pub(crate) mod id;
mod params;
mod rate_limit;
mod reads;
mod refusal;
mod render;
mod routes;
mod server;
mod webhooks;
mod world;

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

pub use access::Access;
use access::Caller;
pub use history::DateBounds;
pub use rate_limit::RateLimits;
pub use reads::CardBounds;
pub use refusal::Refusal;
use server::Api;
use world::World;

pub use crate::transport::{Fault, Request, Rule};
use crate::transport::{Faults, Server, split_target};

/// The account behind [`Trello::call`], "User 99", who is a member of no served board.
pub const OTHER_MEMBER: &str = "500000000000000000000099";

/// A running stand-in. Dropping it closes the port and every connection.
pub struct Trello {
    server: Server<Api>,
    member_id: String,
}

impl Trello {
    /// The only API key that the stand-in knows.
    pub const KEY: &str = "standinkey0123456789abcdef012345";
    /// Reads and writes every board, as [`Self::member_id`].
    pub const TOKEN: &str = "standintoken0123456789abcdef0123456789abcdef0123456789abcdef0123";

    /// Serves boards given in the shape of Trello's JSON export.
    pub fn start(exports: Vec<Value>) -> Self {
        let first_member = exports.iter().find_map(|export| export["members"][0]["id"].as_str());
        let member_id = first_member.unwrap_or("500000000000000000000001").to_owned();
        let server = Server::start(Api::new(World::new(exports))).expect("a free loopback port");
        let trello = Self { server, member_id };
        trello.add_token(Self::TOKEN, &trello.member_id, Access::read_write());
        trello
    }

    /// Ends in `/1`, as `TRELLO_BASE_URL` does.
    pub fn base_url(&self) -> String {
        format!("http://{}/1", self.server.shared.address)
    }

    /// Whom [`Self::TOKEN`] belongs to: the first member of the first board that has one.
    pub fn member_id(&self) -> &str {
        &self.member_id
    }

    pub fn add_token(&self, token: &str, member_id: &str, access: Access) {
        self.server.shared.site.gate.lock().tokens.add(token, Caller::with_token(member_id, access));
    }

    pub fn revoke(&self, token: &str) {
        self.server.shared.site.gate.lock().tokens.revoke(token);
    }

    /// Adds this much to every round trip, half before the request takes effect and half after.
    pub fn set_latency(&self, latency: Duration) {
        self.server.shared.traffic.lock().latency = latency;
    }

    /// Stops the clock that dates new actions and ids at `now`. Rate limits stay on real time.
    pub fn set_now(&self, now: Timestamp) {
        self.server.shared.site.world.write().stopped_clock = Some(now.as_millisecond());
    }

    /// Starts counting afresh; `None` lifts the limits.
    pub fn set_rate_limits(&self, limits: Option<RateLimits>) {
        self.server.shared.site.gate.lock().limiter = limits.map(rate_limit::Limiter::new);
    }

    pub fn set_date_bounds(&self, bounds: DateBounds) {
        self.server.shared.site.world.write().date_bounds = bounds;
    }

    pub fn set_card_bounds(&self, bounds: CardBounds) {
        self.server.shared.site.world.write().card_bounds = bounds;
    }

    /// A read of more cards than this without `limit` gets 449. The default is 5,000.
    pub fn set_max_unpaged_cards(&self, cards: usize) {
        self.server.shared.site.world.write().max_unpaged_cards = cards;
    }

    /// When several rules are due on one request, the one injected first fires.
    pub fn inject(&self, rule: Rule) {
        self.server.shared.traffic.lock().faults.add(rule);
    }

    pub fn clear_faults(&self) {
        self.server.shared.traffic.lock().faults = Faults::default();
    }

    /// Every request received over HTTP, refused ones included, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.server.shared.traffic.lock().log.clone()
    }

    pub fn clear_requests(&self) {
        self.server.shared.traffic.lock().log.clear();
    }

    /// Connections accepted since the start.
    pub fn connections(&self) -> usize {
        self.server.shared.sockets.lock().accepted
    }

    /// The board as it stands, with its whole history. Takes an id or a short link.
    #[track_caller]
    pub fn export(&self, board: &str) -> Value {
        self.export_newest(board, usize::MAX)
    }

    /// Like [`Self::export`], but silently cut to 1,000 actions as Trello's own export is.
    #[track_caller]
    pub fn download(&self, board: &str) -> Value {
        self.export_newest(board, 1000)
    }

    /// Acts as [`OTHER_MEMBER`], past faults, limits, permissions and the log. Panics if Trello would refuse.
    ///
    /// `path` has no `/1` and may have a query.
    #[track_caller]
    pub fn call(&self, method: &str, path: &str, body: Value) -> Value {
        match self.call_as(OTHER_MEMBER, method, path, body) {
            Ok(reply) => reply,
            Err(refusal) => panic!("{method} {path} was refused: {refusal:?}"),
        }
    }

    /// Like [`Self::call`], as any member, and returning a refusal.
    pub fn call_as(&self, member_id: &str, method: &str, path: &str, body: Value) -> Result<Value, Refusal> {
        let (path, query) = split_target(path);
        let request = Request { method: method.to_owned(), path, query, body };
        let reply = routes::answer(&self.server.shared.site.world, &Caller::unrestricted(member_id), &request)?;
        Ok(render::parse(&reply))
    }

    #[track_caller]
    fn export_newest(&self, board: &str, actions: usize) -> Value {
        let world = self.server.shared.site.world.read();
        let index = world.find_board(&Caller::unrestricted(OTHER_MEMBER), board).expect("a served board");
        world.boards[index].export(actions)
    }
}
