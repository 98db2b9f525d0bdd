//! Every board that the stand-in serves, and what all writes share: the clock, fresh ids and the action log.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::access::Caller;
use super::board::{Board, find, pick, text};
use super::history::DateBounds;
use super::id::{iso, object_id, scramble, short_link};
use super::params::Params;
use super::reads::CardBounds;
use super::refusal::{Refusal, Result};

#[derive(Clone)]
pub(super) struct World {
    pub boards: Vec<Board>,
    pub webhooks: Vec<Value>,
    pub stopped_clock: Option<i64>,
    pub date_bounds: DateBounds,
    pub card_bounds: CardBounds,
    pub max_unpaged_cards: usize,
    ids_issued: u64,
}

impl World {
    pub fn new(exports: Vec<Value>) -> Self {
        // Repeatable, yet a second stand-in started on an export of the first does not issue the same ids again.
        let newest_actions = exports.iter().flat_map(|export| text(&export["actions"][0], "id").bytes());
        let ids_issued = newest_actions.fold(0, |hash, byte| scramble(hash ^ u64::from(byte))) >> 2;
        Self {
            boards: exports.into_iter().map(Board::from_export).collect(),
            webhooks: Vec::new(),
            stopped_clock: None,
            date_bounds: DateBounds::default(),
            card_bounds: CardBounds::default(),
            max_unpaged_cards: 5000,
            ids_issued,
        }
    }

    /// A copy to write to and throw away. Ids that it issues never come to exist here.
    pub fn scratch_copy(&mut self) -> Self {
        let copy = self.clone();
        self.ids_issued += 1 << 20;
        copy
    }

    pub fn find_board(&self, caller: &Caller, id: &str) -> Result<usize> {
        Ok(self.locate(caller, id, |board| board.goes_by(id).then_some(()))?.0)
    }

    /// The card's board and its full id.
    pub fn find_card(&self, caller: &Caller, id: &str) -> Result<(usize, String)> {
        self.locate(caller, id, |board| board.card(id).map(|card| text(card, "id").to_owned()))
    }

    /// The list's board and its index there.
    pub fn find_list(&self, caller: &Caller, id: &str) -> Result<(usize, usize)> {
        self.locate(caller, id, |board| board.lists.iter().position(|list| list["id"] == id))
    }

    /// The first board on which `search` finds the thing called `id`, if the caller may see that board.
    pub fn locate<'a, T>(
        &'a self,
        caller: &Caller,
        id: &str,
        search: impl Fn(&'a Board) -> Option<T>,
    ) -> Result<(usize, T)> {
        let found = self.boards.iter().enumerate().find_map(|(index, board)| Some((index, search(board)?)));
        let (index, found) = found.ok_or_else(|| Refusal::no_such(id))?;
        if caller.sees(&self.boards[index]) { Ok((index, found)) } else { Err(Refusal::unauthorized()) }
    }

    /// An account that no board lists is named after the end of its id.
    pub fn member(&self, id: &str) -> Value {
        self.boards.iter().find_map(|board| find(&board.members, id)).cloned().unwrap_or_else(|| {
            let number = id.get(id.len().saturating_sub(4)..).unwrap_or(id).trim_start_matches('0');
            json!({ "id": id, "fullName": format!("User {number}"), "username": format!("user{number}") })
        })
    }
}

/// One write in progress. Each checks all its parameters before it changes anything.
pub(super) struct Write<'a> {
    pub world: &'a mut World,
    pub caller: &'a Caller,
    pub params: &'a Params,
    now: i64,
}

impl<'a> Write<'a> {
    pub fn begin(world: &'a mut World, caller: &'a Caller, params: &'a Params) -> Self {
        let now = world.stopped_clock.unwrap_or_else(|| Timestamp::now().as_millisecond());
        Self { world, caller, params, now }
    }

    pub fn date(&self) -> Value {
        iso(self.now).into()
    }

    pub fn new_id(&mut self) -> String {
        object_id(self.now, self.unique())
    }

    pub fn new_short_link(&mut self) -> String {
        short_link(self.unique())
    }

    /// Logs an action about a card, adding the card to its `data` unless that has one.
    pub fn log_card(&mut self, board: usize, card: &str, kind: &str, mut data: Value) -> Value {
        if data["card"].is_null() {
            data["card"] = self.world.boards[board].mention_card(card);
        }
        self.touch_card(board, card);
        self.log(board, kind, data)
    }

    pub fn log(&mut self, board: usize, kind: &str, mut data: Value) -> Value {
        const PUBLIC: &[&str] = &["id", "avatarHash", "avatarUrl", "fullName", "initials", "username"];
        data["board"] = self.world.boards[board].mention();
        let subject = data["idMember"].as_str().map(|id| pick(&self.world.member(id), PUBLIC));
        let mut action = json!({
            "id": self.new_id(),
            "idMemberCreator": self.caller.member,
            "data": data,
            "appCreator": { "id": "5000000000000000000000aa" },
            "type": kind,
            "date": self.date(),
            "memberCreator": pick(&self.world.member(&self.caller.member), PUBLIC),
        });
        if let Some(member) = subject {
            action["member"] = member;
        }
        self.world.boards[board].history.push(&action);
        self.touch_board(board);
        action
    }

    /// On its own, this is all the trace left by a write whose action reaches webhooks only.
    pub fn touch_card(&mut self, board: usize, card: &str) {
        let date = self.date();
        if let Some(card) = self.world.boards[board].cards.get_mut(card) {
            card["dateLastActivity"] = date;
        }
        self.touch_board(board);
    }

    pub fn touch_board(&mut self, board: usize) {
        self.world.boards[board].head["dateLastActivity"] = self.date();
    }

    fn unique(&mut self) -> u64 {
        self.world.ids_issued += 1;
        scramble(self.world.ids_issued)
    }
}

/// Sets the field and returns its old value, unless it holds the new one already.
pub(super) fn change(object: &mut Value, field: &str, new: Option<Value>) -> Option<Value> {
    // A flag that an old export lacks is false.
    let new = new.filter(|new| object[field] != *new && !(object[field].is_null() && *new == false))?;
    let was_unset_flag = new.is_boolean() && object[field].is_null();
    let old = std::mem::replace(&mut object[field], new);
    Some(if was_unset_flag { false.into() } else { old })
}

/// Trello's reply to most deletions.
pub(super) fn deleted() -> Value {
    json!({ "limits": {} })
}
