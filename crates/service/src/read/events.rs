//! History as rows: raw actions, changes to lists, and what one member did.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use kanbridge_model::{
    Board, Code, Error, Event, EventDetail, EventId, Kinds, ListId, Result, TagId, Time, clip, quoted,
};
use kanbridge_store::Scan;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_with::skip_serializing_none;

use super::scan::Walk;
use super::{Answer, AskedBoard, Asking, HistoryArgs, Scanned, full_name, username};
use crate::page::{Key, Page, Pager};
use crate::resolve::given;
use crate::view::{json_object, public_id, short};
use crate::{Caller, Service};

/// Asking for one of these on a board that has none is a fair question, not a misspelling.
const USUAL_ACTIONS: &str = "addAttachmentToCard addChecklistToCard addLabelToCard addMemberToBoard addMemberToCard \
    commentCard convertToCardFromCheckItem copyCard copyCommentCard createBoard createCard createList deleteCard emailCard \
    moveCardFromBoard moveCardToBoard moveListFromBoard moveListToBoard removeChecklistFromCard removeLabelFromCard \
    removeMemberFromCard updateBoard updateCard updateCheckItemStateOnCard updateChecklist updateList";
const STRUCTURAL: Kinds =
    Kinds(Kinds::LIST_CREATED.0 | Kinds::LIST_RENAMED.0 | Kinds::LIST_ARCHIVED.0 | Kinds::LIST_RESTORED.0);
const CARD_ACTIVITY: Kinds = Kinds(Kinds::CREATED.0 | Kinds::MOVED.0 | Kinds::ARCHIVED.0 | Kinds::RESTORED.0);
/// An old description can be a megabyte.
const OLD_VALUE_CHARS: usize = 500;

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActionsArgs {
    #[serde(flatten)]
    pub history: HistoryArgs,
    pub action_types: Option<Vec<String>>,
}

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListChangesArgs {
    #[serde(flatten)]
    pub history: HistoryArgs,
    pub list_id: Option<String>,
}

#[derive(Debug, Default, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MemberActivityArgs {
    pub member_id: Option<String>,
    pub member_name: Option<String>,
    #[serde(flatten)]
    pub history: HistoryArgs,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Actor {
    pub id: String,
    pub name: Option<String>,
    pub username: String,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
pub struct Ref {
    pub id: String,
    pub name: Option<String>,
    pub closed: Option<bool>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ActionRow {
    pub id: String,
    pub r#type: String,
    pub date: Time,
    pub actor: Actor,
    pub list: Option<Ref>,
    pub list_before: Option<Ref>,
    pub list_after: Option<Ref>,
    pub card: Option<Ref>,
    pub old: Option<Map<String, Value>>,
    pub board: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Actions {
    pub actions: Vec<ActionRow>,
    #[serde(flatten)]
    pub page: Page,
    #[serde(flatten)]
    pub scan: Scanned,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EventRow {
    pub id: String,
    pub timestamp: Time,
    pub actor: Actor,
    pub category: &'static str,
    pub r#type: &'static str,
    pub board_id: String,
    pub board_name: Option<String>,
    pub entity_type: &'static str,
    pub entity_id: String,
    pub entity_name: Option<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub metadata: Option<MoveIds>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MoveIds {
    pub from_list_id: String,
    pub to_list_id: String,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Events {
    pub events: Vec<EventRow>,
    pub member_id: Option<String>,
    pub matched_events: usize,
    #[serde(flatten)]
    pub page: Page,
    #[serde(flatten)]
    pub scan: Scanned,
}

pub(super) type EventPager<'s> = Pager<(&'s AskedBoard, EventId)>;

pub(super) fn newest_first(event: &Event) -> Key {
    [-event.at.0, -event.id.0, 0, 0]
}

impl Service {
    pub fn get_board_actions(&self, caller: &Caller<'_>, args: &ActionsArgs) -> Result<Answer<Actions>> {
        let types = args.action_types.iter().flatten().flat_map(|types| types.split(',')).map(str::trim);
        let types: Vec<&str> = types.filter(|name| !name.is_empty() && *name != "all").collect();
        // With types, the cap counts the matches, and nothing tells how far back those reach.
        let most = super::scan::cap(args.history.max_actions)?;
        let history = HistoryArgs { max_actions: most.filter(|_| types.is_empty()), ..args.history.clone() };
        let comments = types.is_empty() || types.contains(&"commentCard");
        self.ask_history_with(caller, &history, None, comments, |asking, mut walk| {
            let mut pager = Pager::new(&history.page)?;
            walk.most = most;
            asking.each(|asked| {
                let before = pager.total();
                match (&types[..], most) {
                    ([], None) => asking.offer_newest(asked, &mut walk, &mut pager)?,
                    ([], _) => walk
                        .board(asked, None, |event| pager.offer(newest_first(event), (asked, event.id)))
                        .map(drop)?,
                    _ => asking.offer_types(asked, &types, &mut walk, &mut pager)?,
                }
                Ok(pager.total() - before)
            })?;
            let (actions, page) = pager.finish(|(asked, id)| asking.action_row(asked, id))?;
            Ok(Actions { actions, page, scan: walk.finish() })
        })
    }

    pub fn get_list_changes(&self, caller: &Caller<'_>, args: &ListChangesArgs) -> Result<Answer<Events>> {
        self.ask_history(caller, &args.history, None, |asking, walk| {
            asking.events(walk, &args.history, STRUCTURAL, |asked| {
                let tracker = asked.board.tracker;
                if !tracker.capabilities().list_history {
                    // Among several boards this becomes a note on the one.
                    let code = if asking.several { Code::RefNotResolved } else { Code::Unsupported };
                    return Err(Error::new(code, format!("{} keeps no history of its lists", tracker.name())));
                }
                let list = asking.list(asked, args.list_id.as_deref())?;
                Ok(move |event: &Event| list.is_none() || event.list == list)
            })
        })
    }

    pub fn get_member_activity(&self, caller: &Caller<'_>, args: &MemberActivityArgs) -> Result<Answer<Events>> {
        let wanted = given(args.member_id.as_deref()).or(given(args.member_name.as_deref()));
        let wanted =
            wanted.ok_or_else(|| Error::invalid("give memberId or memberName, or memberId: \"all\" for everyone"))?;
        let only = Some(wanted).filter(|wanted| *wanted != "all");
        self.ask_history(caller, &args.history, Some(7.0), |asking, walk| {
            let mut member_id = None;
            let events = asking.events(walk, &args.history, STRUCTURAL | CARD_ACTIVITY, |asked| {
                let member = asking.member(asked, only)?;
                member_id = member_id.take().or(member.and_then(|id| asked.board.tag(id)).map(|tag| tag.public_id()));
                Ok(move |event: &Event| only.is_none() || event.actor == member)
            })?;
            Ok(Events { member_id: member_id.or(Some(short(wanted))), ..events })
        })
    }
}

impl Asking<'_> {
    /// Reads no further than the page; the count comes from the index.
    fn offer_newest<'s>(&self, asked: &'s AskedBoard, walk: &mut Walk<'_>, pager: &mut EventPager<'s>) -> Result<()> {
        let (board, before) = (asked.board.id, pager.total());
        let span = walk.window.until(pager.after().map_or(Time::MAX, |key| Time(key[0].saturating_neg()).plus(1)));
        self.tx.scan(Scan { board, span, kinds: None, with_erased: false }, |event| {
            pager.offer(newest_first(event), (asked, event.id));
            if pager.has_room_for(newest_first(event)) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        let count = self.tx.event_count(board, walk.window)?;
        walk.note(count, false);
        pager.set_total(before + count);
        Ok(())
    }

    /// A type may name a changed field, as in `updateCard:idList`.
    fn offer_types<'s>(
        &self,
        asked: &'s AskedBoard,
        types: &[&str],
        walk: &mut Walk<'_>,
        pager: &mut EventPager<'s>,
    ) -> Result<()> {
        let types: Vec<(&str, &str)> = types.iter().map(|name| name.split_once(':').unwrap_or((name, ""))).collect();
        let is_usual = |name: &str| USUAL_ACTIONS.split_whitespace().any(|usual| usual.eq_ignore_ascii_case(name));
        for (name, _) in types.iter().filter(|(name, _)| !is_usual(name)) {
            let seen = self.tx.action_types(asked.board.id)?;
            if !seen.iter().any(|seen| seen.eq_ignore_ascii_case(name)) {
                let choices: BTreeSet<String> =
                    seen.into_iter().chain(USUAL_ACTIONS.split_whitespace().map(str::to_owned)).collect();
                return Err(Error::choose(
                    &format!("no type of action is called {}", quoted(name)),
                    &Vec::from_iter(choices),
                ));
            }
        }
        let (mut matched, mut cut) = (0, false);
        self.tx.scan_detailed(asked.board.id, walk.window, |event, detail| {
            let changed = |field: &str| json_object(detail.old.as_deref()).is_some_and(|old| old.contains_key(field));
            let is_it = |(name, field): &(&str, &str)| {
                detail.action.eq_ignore_ascii_case(name) && (field.is_empty() || changed(field))
            };
            if !event.erased && types.iter().any(is_it) {
                cut = Some(matched) == walk.most;
                if cut {
                    return ControlFlow::Break(());
                }
                matched += 1;
                pager.offer(newest_first(&event), (asked, event.id));
            }
            ControlFlow::Continue(())
        })?;
        walk.note(matched, cut);
        Ok(())
    }

    fn action_row(&self, asked: &AskedBoard, id: EventId) -> Result<ActionRow> {
        let (board, (event, detail)) = (&asked.board, self.tx.event(id)?);
        let moved = event.kinds.has(Kinds::MOVED);
        let list = || event.list.map(|list| list_ref(board, Some(list), detail.list_name.as_deref()));
        let closed =
            event.kinds.has(Kinds::LIST_ARCHIVED | Kinds::LIST_RESTORED).then(|| event.kinds.has(Kinds::LIST_ARCHIVED));
        let mut old = json_object(detail.old.as_deref());
        for value in old.iter_mut().flat_map(Map::values_mut) {
            if let Value::String(text) = value {
                *text = clip(text, OLD_VALUE_CHARS).into_owned();
            }
        }
        Ok(ActionRow {
            id: event_id(&event, &detail),
            date: event.at,
            actor: actor(board, event.actor),
            list: list().filter(|_| !moved).map(|list| Ref { closed, ..list }),
            list_before: moved.then(|| list_ref(board, event.from, detail.from_name.as_deref())),
            list_after: list().filter(|_| moved),
            card: self.card_ref(asked, &event, &detail)?,
            old,
            board: self.board_name(asked),
            r#type: detail.action,
        })
    }

    fn events<F: Fn(&Event) -> bool>(
        &self,
        mut walk: Walk<'_>,
        args: &HistoryArgs,
        kinds: Kinds,
        mut filter: impl FnMut(&AskedBoard) -> Result<F>,
    ) -> Result<Events> {
        let mut pager = Pager::new(&args.page)?;
        self.each(|asked| self.offer_events(asked, &mut walk, kinds, filter(asked)?, &mut pager))?;
        let (events, page) = pager.finish(|(asked, id)| self.event_row(asked, id))?;
        Ok(Events { events, member_id: None, matched_events: page.total, page, scan: walk.finish() })
    }

    pub(super) fn offer_events<'s>(
        &self,
        asked: &'s AskedBoard,
        walk: &mut Walk<'_>,
        kinds: Kinds,
        wanted: impl Fn(&Event) -> bool,
        pager: &mut EventPager<'s>,
    ) -> Result<usize> {
        let before = pager.total();
        walk.board(asked, Some(kinds), |event| {
            if wanted(event) {
                pager.offer(newest_first(event), (asked, event.id));
            }
        })?;
        Ok(pager.total() - before)
    }

    fn event_row(&self, asked: &AskedBoard, id: EventId) -> Result<EventRow> {
        let (board, (event, detail)) = (&asked.board, self.tx.event(id)?);
        let list = list_ref(board, event.list, detail.list_name.as_deref());
        let (mut from, mut to, mut metadata) = (None, None, None);
        if event.kinds.has(Kinds::MOVED) {
            let before = list_ref(board, event.from, detail.from_name.as_deref());
            (from, to) = (before.name, list.name.clone());
            metadata = Some(MoveIds { from_list_id: before.id, to_list_id: list.id.clone() });
        } else if event.kinds.has(Kinds::LIST_RENAMED) {
            from = json_object(detail.old.as_deref()).and_then(|old| old.get("name")?.as_str().map(short));
            to.clone_from(&list.name);
        }
        let card = self.card_ref(asked, &event, &detail)?.filter(|_| !event.kinds.is_structural());
        let (category, entity_type) = if card.is_some() { ("card_activity", "card") } else { ("structural", "list") };
        let entity = card.unwrap_or(list);
        Ok(EventRow {
            id: event_id(&event, &detail),
            timestamp: event.at,
            actor: actor(board, event.actor),
            category,
            r#type: event.kinds.reported().unwrap_or_default(),
            board_id: board.public_id().to_owned(),
            board_name: self.board_name(asked),
            entity_type,
            entity_id: entity.id,
            entity_name: entity.name,
            from,
            to,
            metadata,
        })
    }

    pub(super) fn card_ref(&self, asked: &AskedBoard, event: &Event, detail: &EventDetail) -> Result<Option<Ref>> {
        let id = event.card.map(|card| public_id(self.tx, &asked.board, card)).transpose()?;
        Ok(id.map(|id| Ref { id, name: detail.card_name.as_deref().map(short), closed: None }))
    }
}

pub(super) fn event_id(event: &Event, detail: &EventDetail) -> String {
    detail.key.clone().unwrap_or_else(|| format!("event-{}", event.id))
}

/// Under the name that it had at the time, if that is known.
pub(super) fn list_ref(board: &Board, id: Option<ListId>, name_then: Option<&str>) -> Ref {
    let list = id.and_then(|id| board.list(id));
    let name = name_then.or(list.map(|list| &*list.name)).filter(|name| !name.is_empty());
    Ref { id: list.map_or_else(|| "unknown".into(), |list| list.public_id()), name: name.map(short), closed: None }
}

pub(super) fn actor(board: &Board, id: Option<TagId>) -> Actor {
    match id.and_then(|id| board.tag(id)) {
        Some(member) => Actor { id: member.public_id(), name: full_name(member), username: username(member) },
        None => Actor { id: "unknown".into(), name: None, username: "unknown".into() },
    }
}
