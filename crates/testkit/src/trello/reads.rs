//! The GET requests, with the defaults that catch clients out.

use std::cmp::Reverse;

use serde_json::Value;

use super::access::Caller;
use super::board::{Board, find, items, text};
use super::history::{Action, Bound, Query};
use super::id::object_id;
use super::params::Params;
use super::refusal::{Refusal, Result};
use super::render::{self, Fields, Object};
use super::world::World;

const BOARD_FIELDS: &str = "name,desc,descData,closed,idOrganization,pinned,url,shortUrl,prefs,labelNames";
const CARD_FIELDS: &str = "badges,checkItemStates,closed,dateLastActivity,desc,descData,due,start,idBoard,\
    idChecklists,idLabels,idList,idMembers,idShort,idAttachmentCover,manualCoverAttachment,labels,name,pos,shortUrl,url";
const MEMBER_FIELDS: &str = "fullName,username";
/// Trello's real threshold is not published.
const MOST_CARDS_WITH_ACTIONS: usize = 300;

/// How an id given as `since` or `before` is compared with the ids of cards. Atlassian does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CardBounds {
    #[default]
    ById,
    /// Only its time counts, so `before` passes over the other cards of its second.
    BySecond,
}

pub(super) struct Read<'a> {
    pub world: &'a World,
    pub caller: &'a Caller,
    pub params: &'a Params,
}

/// How much of each card a request wants.
struct CardView<'a> {
    fields: Fields<'a>,
    attachments: Option<Fields<'a>>,
    checklists: bool,
    actions: Option<Query<'a>>,
}

impl<'a> Read<'a> {
    pub fn me(&self) -> String {
        self.params.fields("fields", "all").trim(&self.world.member(&self.caller.member)).finish()
    }

    pub fn my_boards(&self) -> Result<String> {
        let wanted = closed_filter(self.params.get("filter").unwrap_or("all"))?;
        let boards = self.world.boards.iter().filter(|board| self.caller.sees(board)).map(|board| &board.head);
        Ok(self.params.fields("fields", "all").trim_all(boards.filter(|head| wanted(head))))
    }

    pub fn board(&self, id: &str) -> Result<String> {
        let (board, params) = (self.visible_board(id)?, self.params);
        let nested = |key, default| Some(params.get(key).unwrap_or(default)).filter(|&filter| filter != "none");
        let mut reply = params.fields("fields", BOARD_FIELDS).trim(&board.head);
        if let Some(filter) = nested("lists", "open") {
            reply.push("lists", self.lists(board, filter, "list_fields")?);
        }
        if let Some(filter) = nested("cards", "none") {
            let wanted = card_filter(board, filter)?;
            let cards = self.unpaged(board.cards.values().filter(|card| wanted(card)))?;
            reply.push("cards", self.cards(board, &cards, &self.card_view("card_", "all")?)?);
        }
        if nested("members", "none").is_some() {
            reply.push("members", params.fields("member_fields", MEMBER_FIELDS).trim_all(&board.members));
        }
        if nested("labels", "none").is_some() {
            reply.push("labels", self.labels(board, "labels_limit", "label_fields")?);
        }
        if nested("checklists", "none").is_some() {
            reply.push("checklists", self.checklists(board.checklists.values().flatten(), "checklist_fields"));
        }
        if let Some(query) = Query::nested(params, "all", self.world.date_bounds)? {
            reply.push("actions", query.page(board.history.around(&query)));
        }
        Ok(reply.finish())
    }

    pub fn board_lists(&self, id: &str, filter: &str) -> Result<String> {
        self.lists(self.visible_board(id)?, filter, "fields")
    }

    pub fn board_labels(&self, id: &str) -> Result<String> {
        self.labels(self.visible_board(id)?, "limit", "fields")
    }

    pub fn board_cards(&self, id: &str, filter: &str) -> Result<String> {
        let board = self.visible_board(id)?;
        self.card_page(board, card_filter(board, filter)?)
    }

    pub fn board_actions(&self, id: &str) -> Result<String> {
        let history = &self.visible_board(id)?.history;
        let query = Query::direct(self.params, "all", self.world.date_bounds)?;
        Ok(query.page(history.around(&query)))
    }

    pub fn card(&self, id: &str) -> Result<String> {
        let (board, id) = self.visible_card(id)?;
        let card = &board.cards[&id];
        let mut reply = self.card_object(board, card, &self.card_view("", CARD_FIELDS)?);
        if self.params.flag("board")? == Some(true) {
            reply.push("board", self.params.fields("board_fields", BOARD_FIELDS).trim(&board.head).finish());
        }
        if let (Some(true), Some(list)) = (self.params.flag("list")?, find(&board.lists, text(card, "idList"))) {
            reply.push("list", self.params.fields("list_fields", "all").trim(list).finish());
        }
        if self.params.flag("members")? == Some(true) {
            let members = items(&card["idMembers"]).iter().filter_map(|id| find(&board.members, id.as_str()?));
            reply.push("members", self.params.fields("member_fields", MEMBER_FIELDS).trim_all(members));
        }
        Ok(reply.finish())
    }

    pub fn card_actions(&self, id: &str) -> Result<String> {
        let (_, id) = self.visible_card(id)?;
        let query = Query::direct(self.params, "commentCard,updateCard:idList", self.world.date_bounds)?;
        Ok(query.page(self.history_of(&id)))
    }

    fn visible_board(&self, id: &str) -> Result<&'a Board> {
        Ok(&self.world.boards[self.world.find_board(self.caller, id)?])
    }

    fn visible_card(&self, id: &str) -> Result<(&'a Board, String)> {
        self.world.find_card(self.caller, id).map(|(board, id)| (&self.world.boards[board], id))
    }

    fn lists(&self, board: &Board, filter: &str, fields: &str) -> Result<String> {
        let wanted = closed_filter(filter)?;
        let mut lists: Vec<_> = board.lists.iter().filter(|list| wanted(list)).collect();
        let pos = |list: &Value| list["pos"].as_f64().unwrap_or_default();
        lists.sort_by(|a, b| pos(a).total_cmp(&pos(b)));
        Ok(self.params.fields(fields, "all").trim_all(lists))
    }

    fn labels(&self, board: &Board, limit: &str, fields: &str) -> Result<String> {
        let limit = self.params.count(limit, 1000)?.unwrap_or(50);
        Ok(self.params.fields(fields, "all").trim_all(board.labels.iter().take(limit)))
    }

    fn checklists<'b>(&self, checklists: impl Iterator<Item = &'b Value>, fields: &str) -> String {
        let (fields, item_fields) = (self.params.fields(fields, "all"), self.params.fields("checkItem_fields", "all"));
        render::array(checklists.map(|checklist| {
            let mut reply = Object::filtered(checklist, |key| key != "checkItems" && fields.has(key));
            reply.push("checkItems", item_fields.trim_all(items(&checklist["checkItems"])));
            reply.finish()
        }))
    }

    fn card_page(&self, board: &Board, wanted: impl Fn(&Value) -> bool) -> Result<String> {
        let bound = |key, open_end: &str| -> Result<String> {
            let is_exact = self.world.card_bounds == CardBounds::ById;
            let as_id =
                |bound: Bound| bound.id.filter(|_| is_exact).map_or_else(|| object_id(bound.at, 0), String::from);
            Ok(Bound::read(self.params, key)?.map_or_else(|| open_end.to_owned(), as_id))
        };
        let (since, before) = (bound("since", "")?, bound("before", "~")?);
        let cards = match self.params.count("limit", 1000)? {
            Some(limit) => {
                let ids = board.card_ids.range(..before).rev().take_while(|id| **id > since);
                ids.map(|id| &board.cards[id]).filter(|card| wanted(card)).take(limit).collect()
            }
            None => {
                let within = board.cards.iter().filter(|(id, _)| **id > since && **id < before);
                self.unpaged(within.map(|(_, card)| card).filter(|card| wanted(card)))?
            }
        };
        self.cards(board, &cards, &self.card_view("", "all")?)
    }

    fn unpaged<'b>(&self, cards: impl Iterator<Item = &'b Value>) -> Result<Vec<&'b Value>> {
        let cards: Vec<_> = cards.collect();
        if cards.len() > self.world.max_unpaged_cards {
            Err(Refusal::new(449, "Sub-request failed"))
        } else {
            Ok(cards)
        }
    }

    fn cards(&self, board: &Board, cards: &[&Value], view: &CardView) -> Result<String> {
        if view.actions.is_some() && cards.len() > MOST_CARDS_WITH_ACTIONS {
            let message = "Requested too many cards with action loads, please limit";
            return Err(Refusal::new(
                403,
                format!(r#"{{"error":"API_TOO_MANY_CARDS_REQUESTED","message":"{message}"}}"#),
            ));
        }
        Ok(render::array(cards.iter().map(|card| self.card_object(board, card, view).finish())))
    }

    /// `prefix` is `card_` for cards nested in a board, whose `actions` are the board's own.
    fn card_view(&self, prefix: &str, default_fields: &'a str) -> Result<CardView<'a>> {
        let params = self.params;
        let key = |name| format!("{prefix}{name}");
        let attachments = params.one_of(&key("attachments"), &["true", "false", "cover"])? == Some("true");
        Ok(CardView {
            fields: params.fields(&key("fields"), default_fields),
            attachments: attachments.then(|| params.fields(&key("attachment_fields"), "all")),
            checklists: params.one_of(&key("checklists"), &["all", "none"])? == Some("all"),
            actions: if prefix.is_empty() { Query::nested(params, "none", self.world.date_bounds)? } else { None },
        })
    }

    fn card_object(&self, board: &Board, card: &Value, view: &CardView) -> Object {
        let id = text(card, "id");
        // An export has these inline; the API sends them only on request.
        let mut reply =
            Object::filtered(card, |key| key != "attachments" && key != "checklists" && view.fields.has(key));
        if let Some(fields) = &view.attachments {
            reply.push("attachments", fields.trim_all(items(&card["attachments"])));
        }
        if view.checklists {
            reply.push("checklists", self.checklists(board.checklists_of(id).iter(), "checklist_fields"));
        }
        if let Some(query) = &view.actions {
            reply.push("actions", query.page(self.history_of(id)));
        }
        reply
    }

    /// A card that changed boards left its earlier actions on the old one.
    fn history_of(&self, card: &str) -> impl Iterator<Item = &'a Action> {
        let mut actions: Vec<_> = self.world.boards.iter().flat_map(|board| board.history.of_card(card)).collect();
        actions.sort_by_key(|action| Reverse(action.at));
        actions.into_iter()
    }
}

fn closed_filter(filter: &str) -> Result<fn(&Value) -> bool> {
    Ok(match filter {
        "all" => |_| true,
        "none" => |_| false,
        "open" => |item| item["closed"] != true,
        "closed" => |item| item["closed"] == true,
        _ => return Err(Refusal::invalid("filter")),
    })
}

/// Archiving a list leaves its cards open, so only `visible` leaves them out.
fn card_filter<'a>(board: &'a Board, filter: &'a str) -> Result<impl Fn(&Value) -> bool + 'a> {
    let by_state = closed_filter(match filter {
        "visible" => "open",
        "complete" | "incomplete" => "all",
        other => other,
    })?;
    let archived: Vec<_> = board.lists.iter().filter(|list| list["closed"] == true).map(|list| &list["id"]).collect();
    Ok(move |card: &Value| {
        by_state(card)
            && match filter {
                "visible" => !archived.contains(&&card["idList"]),
                "complete" => card["dueComplete"] == true,
                "incomplete" => card["dueComplete"] != true,
                _ => true,
            }
    })
}
