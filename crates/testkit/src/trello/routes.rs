//! Which method and path does what.

use parking_lot::RwLock;
use serde_json::Value;

use super::Request;
use super::access::Caller;
use super::card_writes::CardSet;
use super::params::Params;
use super::reads::Read;
use super::refusal::{Refusal, Result};
use super::world::{World, Write};

/// The reply's JSON.
pub(super) fn answer(world: &RwLock<World>, caller: &Caller, request: &Request) -> Result<String> {
    let params = Params::of(request);
    let path: Vec<&str> = request.path.split('/').filter(|segment| !segment.is_empty()).collect();
    let reply = if request.method == "GET" {
        read(&Read { world: &world.read(), caller, params: &params }, &path)
    } else if caller.may_write() {
        let reply = write(&mut Write::begin(&mut world.write(), caller, &params), &request.method, &path);
        reply.map(|reply| reply.map(|json| json.to_string()))
    } else {
        Some(Err(Refusal::unauthorized()))
    };
    reply.unwrap_or_else(|| Err(Refusal::new(404, format!("Cannot {} /1{}", request.method, request.path))))
}

fn read(read: &Read, path: &[&str]) -> Option<Result<String>> {
    Some(match *path {
        ["members", "me"] => Ok(read.me()),
        ["members", "me", "boards"] => read.my_boards(),
        ["boards", id] => read.board(id),
        ["boards", id, "lists"] => read.board_lists(id, read.params.get("filter").unwrap_or("open")),
        ["boards", id, "lists", filter] => read.board_lists(id, filter),
        ["boards", id, "labels"] => read.board_labels(id),
        ["boards", id, "cards"] => read.board_cards(id, read.params.get("filter").unwrap_or("open")),
        ["boards", id, "cards", filter] => read.board_cards(id, filter),
        ["boards", id, "actions"] => read.board_actions(id),
        ["cards", id] => read.card(id),
        ["cards", id, "actions"] => read.card_actions(id),
        ["tokens", _, "webhooks"] => Ok(Value::from(read.world.webhooks.clone()).to_string()),
        _ => return None,
    })
}

fn write(write: &mut Write, method: &str, path: &[&str]) -> Option<Result<Value>> {
    Some(match (method, path) {
        ("POST", ["boards"]) => write.create_board(),
        ("POST", ["webhooks"]) => write.create_webhook(),
        ("PUT", ["webhooks", id]) => write.update_webhook(id),
        ("DELETE", ["webhooks", id]) => write.delete_webhook(id),
        ("POST", ["lists"]) => write.create_list(),
        ("PUT", ["lists", id]) => write.update_list(id),
        ("POST", ["labels"]) => write.create_label(),
        ("POST", ["cards"]) => write.create_card(),
        ("PUT", ["cards", id]) => write.update_card(id),
        ("DELETE", ["cards", id]) => write.delete_card(id),
        ("POST", ["cards", id, "idMembers"]) => write.add_to_card(id, CardSet::Members),
        ("POST", ["cards", id, "idLabels"]) => write.add_to_card(id, CardSet::Labels),
        ("DELETE", ["cards", id, "idMembers", member]) => write.remove_from_card(id, CardSet::Members, member),
        ("DELETE", ["cards", id, "idLabels", label]) => write.remove_from_card(id, CardSet::Labels, label),
        ("POST", ["cards", id, "checklists"]) => write.create_checklist(id),
        ("POST", ["checklists", id, "checkItems"]) => write.create_check_item(id),
        ("PUT", ["cards", id, "checkItem", item]) => write.update_check_item(id, item),
        ("POST", ["cards", id, "actions", "comments"]) => write.comment(id),
        ("PUT", ["actions", id] | ["cards", _, "actions", id, "comments"]) => write.edit_comment(id),
        _ => return None,
    })
}
