//! The events of a built-in board. They borrow Trello's names, so imported and new history read alike.

use kanbridge_model::{
    Board, Card, ChangeId, Edit, Event, EventDetail, Field, Kinds, List, ListId, Result, TagId, TagKind, Time, clip,
};
use kanbridge_store::Tx;
use serde_json::{Map, Value, json};

use crate::view::{Number, short};

/// The ledger has the whole of an old description; an event needs only enough to recognise it.
const TEXT_CHARS: usize = 500;

#[derive(Clone, Copy)]
pub(super) struct Recorder<'a> {
    pub tx: &'a Tx<'a>,
    pub board: &'a Board,
    pub actor: TagId,
    pub at: Time,
    pub change: ChangeId,
}

/// The part of an event that differs from one action to another.
#[derive(Default)]
struct Action {
    name: &'static str,
    kinds: Kinds,
    from: Option<ListId>,
    old: Map<String, Value>,
    new: Map<String, Value>,
}

fn action(name: &'static str, new: Value) -> Action {
    Action { name, new: if let Value::Object(new) = new { new } else { Map::new() }, ..Action::default() }
}

impl Recorder<'_> {
    pub(super) fn created(&self, card: &Card) -> Result<()> {
        self.on_card(card, Action { name: "createCard", kinds: Kinds::CREATED, ..Action::default() })
    }

    pub(super) fn commented(&self, card: &Card) -> Result<()> {
        self.on_card(card, Action { name: "commentCard", kinds: Kinds::COMMENTED, ..Action::default() })
    }

    pub(super) fn item_added(&self, card: &Card, text: &str) -> Result<()> {
        self.on_card(card, action("createCheckItem", json!({ "item": short(text) })))
    }

    /// `card` already has the edits. Plain fields share one event; each change to a set or a claim has its own.
    pub(super) fn edited(&self, card: &Card, edits: &[Edit]) -> Result<()> {
        let (mut update, mut others) = (action("updateCard", Value::Null), Vec::new());
        for Edit { before, after } in edits {
            if let (Some((key, old)), Some((_, new))) = (self.plain(before), self.plain(after)) {
                update.old.insert(key.into(), old);
                update.new.insert(key.into(), new);
            }
            let either = |on: bool, yes, no| if on { yes } else { no };
            match (before, after) {
                (Field::List(from), _) => (update.kinds, update.from) = (update.kinds | Kinds::MOVED, Some(*from)),
                (_, Field::Archived(on)) => update.kinds |= either(*on, Kinds::ARCHIVED, Kinds::RESTORED),
                (_, Field::Completed(on)) => update.kinds |= either(*on, Kinds::COMPLETED, Kinds::REOPENED),
                _ => others.extend(self.own_action(card, before, after)),
            }
        }
        let update = (!update.old.is_empty()).then_some(update);
        update.into_iter().chain(others).try_for_each(|action| self.on_card(card, action))
    }

    fn plain(&self, field: &Field) -> Option<(&'static str, Value)> {
        Some(match field {
            Field::Title(title) => ("name", json!(clip(title, TEXT_CHARS))),
            Field::Description(text) => ("desc", json!(clip(text, TEXT_CHARS))),
            Field::List(list) => ("idList", json!(self.board.list(*list).map(List::public_id))),
            Field::Position(position) => ("pos", json!(Number(*position))),
            Field::Points(points) => ("storyPoints", json!(points.map(Number))),
            Field::Estimate(estimate) => ("estimate", json!(estimate)),
            Field::Priority(priority) => ("priority", json!(priority)),
            Field::Start(start) => ("start", json!(start)),
            Field::Due(due) => ("due", json!(due)),
            Field::Completed(completed) => ("dueComplete", json!(completed)),
            Field::Archived(archived) => ("closed", json!(archived)),
            Field::Parent(parent) => ("parentId", json!(parent.map(|id| id.to_string()))),
            _ => return None,
        })
    }

    fn own_action(&self, card: &Card, before: &Field, after: &Field) -> Option<Action> {
        let item = |id: &str| card.item(id).map(|item| short(&item.text));
        Some(match (before, after) {
            (_, Field::Tag(id, added)) => match self.board.tag(*id)? {
                tag if tag.kind == TagKind::Member => action(
                    if *added { "addMemberToCard" } else { "removeMemberFromCard" },
                    json!({ "idMember": tag.public_id() }),
                ),
                tag => action(
                    if *added { "addLabelToCard" } else { "removeLabelFromCard" },
                    json!({ "idLabel": tag.public_id() }),
                ),
            },
            (_, Field::Blocker(id, added)) => action(
                if *added { "addBlockerToCard" } else { "removeBlockerFromCard" },
                json!({ "idBlocker": id.to_string() }),
            ),
            (_, Field::Checked(id, checked)) => {
                let state = if *checked { "complete" } else { "incomplete" };
                action("updateCheckItemStateOnCard", json!({ "item": item(id), "state": state }))
            }
            (_, Field::ItemRemoved(id, removed)) => {
                action(if *removed { "deleteCheckItem" } else { "createCheckItem" }, json!({ "item": item(id) }))
            }
            (Field::Claim(old), Field::Claim(new)) => {
                // An undo puts back the claim that there was, which may be another's, or have lapsed.
                let new = new.as_ref().filter(|new| new.until > self.at);
                let is_own = |name: &str| self.board.tag(self.actor).is_some_and(|actor| actor.is_called(name));
                let mut action = match new {
                    Some(new) if !is_own(&new.name) => action("claimCard", json!({ "claimedBy": new.name })),
                    Some(_) => action("claimCard", Value::Null),
                    None if old.is_some() => action("releaseCard", Value::Null),
                    None => return None,
                };
                if let Some(old) = old {
                    action.old.insert("claimedBy".into(), json!(old.name));
                    action.old.extend((old.until <= self.at).then(|| ("lapsed".to_owned(), json!(old.until))));
                }
                action
            }
            _ => return None,
        })
    }

    pub(super) fn list_changed(&self, before: Option<&List>, list: &List) -> Result<()> {
        let Some(before) = before else {
            return self.add(
                None,
                list,
                Action { name: "createList", kinds: Kinds::LIST_CREATED, ..Action::default() },
            );
        };
        let mut update = action("updateList", Value::Null);
        let archiving = if list.archived { Kinds::LIST_ARCHIVED } else { Kinds::LIST_RESTORED };
        let fields = [
            ("name", json!(before.name), json!(list.name), Kinds::LIST_RENAMED),
            ("closed", json!(before.archived), json!(list.archived), archiving),
            ("pos", json!(Number(before.position)), json!(Number(list.position)), Kinds::NONE),
            ("category", json!(before.category), json!(list.category), Kinds::NONE),
            ("wipLimit", json!(before.wip_limit), json!(list.wip_limit), Kinds::NONE),
            ("desc", json!(before.description), json!(list.description), Kinds::NONE),
        ];
        for (key, old, new, kind) in fields.into_iter().filter(|(_, old, new, _)| old != new) {
            update.old.insert(key.into(), old);
            update.new.insert(key.into(), new);
            update.kinds |= kind;
        }
        self.add(None, list, update)
    }

    fn on_card(&self, card: &Card, action: Action) -> Result<()> {
        self.board.list(card.list).map_or(Ok(()), |list| self.add(Some(card), list, action))
    }

    fn add(&self, card: Option<&Card>, list: &List, action: Action) -> Result<()> {
        let Action { name, kinds, from, old, new } = action;
        let text = |fields: Map<String, Value>| (!fields.is_empty()).then(|| Value::Object(fields).to_string());
        let (actor, card_id) = (Some(self.actor), card.map(|card| card.id));
        let event = Event { at: self.at, kinds, actor, card: card_id, list: Some(list.id), from, ..Event::default() };
        let detail = EventDetail {
            key: None,
            action: name.into(),
            card_name: card.map(|card| short(&card.title)),
            list_name: Some(list.name.clone()),
            from_name: from.map(|from| self.board.list_name(from).to_owned()),
            old: text(old),
            new: text(new),
        };
        self.tx.add_event(self.board.id, &event, &detail, Some(self.change))
    }
}
