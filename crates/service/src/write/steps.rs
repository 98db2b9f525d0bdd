//! How one step is shown, in an answer and in the audit log.

use kanbridge_model::{
    Amendment, Board, Card, CardId, Edit, Error, Field, List, ListId, Op, Outcome, Result, TagKind, Verb, clip,
};
use kanbridge_store::{Entry, Tx};
use kanbridge_trackers::{Target, Write};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};
use serde_with::skip_serializing_none;

use super::Job;
use super::retry::step_token;
use super::site::Site;
use super::work::Work;
use crate::page::fitting;
use crate::read::username;
use crate::view::{Number, public_id, short, shown_or_id, some};

/// A preview shows this much of a description or comment.
const TEXT_CHARS: usize = 2000;

/// `get_task` shows the rest of a long checklist.
const ITEM_BYTES: usize = 12_000;

type Fields = Map<String, Value>;

#[skip_serializing_none]
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StepView {
    pub verb: Verb,
    pub outcome: Outcome,
    /// Left out when it is the answer's own card.
    pub card_id: Option<String>,
    pub details: Fields,
    pub before: Option<Fields>,
    pub after: Option<Fields>,
    /// What would be sent to the tracker.
    pub requests: Option<Vec<Fields>>,
}

impl Job<'_> {
    pub(super) fn step_view(&self, tx: &Tx<'_>, board: &Board, work: &Work, entry: &Entry) -> Result<StepView> {
        let other = entry.card.filter(|card| Some(*card) != work.change.card);
        let mut details = self.details(tx, board, work, entry)?;
        details.extend(entry.step.undoes.map(|step| ("undoes".to_owned(), json!(step.change))));
        Ok(StepView {
            verb: entry.step.verb,
            outcome: entry.outcome,
            card_id: other.map(|card| public_id(tx, board, card)).transpose()?,
            details,
            before: None,
            after: None,
            requests: None,
        })
    }

    pub(super) fn step_preview(
        &self,
        tx: &Tx<'_>,
        site: &Site,
        board: &Board,
        work: &Work,
        at: usize,
    ) -> Result<StepView> {
        let (entry, mut view) = (&work.entries[at], self.step_view(tx, board, work, &work.entries[at])?);
        let op = &entry.step.op;
        if let Some(outcome) = op.idle_outcome().or(Some(entry.outcome).filter(|outcome| outcome.is_settled())) {
            return Ok(StepView { outcome, ..view });
        }
        let card = op.card().map(|id| tx.card(id)).transpose()?.unwrap_or_default();
        let token = self.token.map(|token| step_token(token, &work.entries, at));
        let (card, token, texts): (_, _, Vec<String>) = (
            &card,
            token.as_deref(),
            match op {
                Op::Create(card) => card.items().map(|item| item.text.clone()).collect(),
                Op::AddItem { text, .. } => vec![text.clone()],
                _ => Vec::new(),
            },
        );
        let side = |card: &Card, edits: &[Edit], pick: fn(&Edit) -> &Field| {
            edits.iter().filter_map(|edit| shown(tx, board, card, pick(edit)).transpose()).collect::<Result<Fields>>()
        };
        let bare = Card::default();
        let (before, after, writes) = match op {
            Op::Create(new) => {
                let mut after = side(new, &bare.edits_to(new), |edit| &edit.after)?;
                after.extend((!texts.is_empty()).then(|| ("checklist".to_owned(), json!(texts))));
                let items =
                    (!texts.is_empty()).then_some(Write::AddItems { card: &bare, checklist: None, texts: &texts });
                (None, after, [Write::CreateCard { card: new, token }].into_iter().chain(items).collect())
            }
            Op::Edit { edits, .. } => (
                Some(side(card, edits, |edit| &edit.before)?),
                side(card, edits, |edit| &edit.after)?,
                vec![Write::EditCard { card, edits }],
            ),
            Op::Comment { text, style, .. } => (
                None,
                object(json!({ "comment": clip(text, TEXT_CHARS) })),
                vec![Write::Comment { card, text, style: *style, token }],
            ),
            Op::AddItem { checklist, .. } => (
                None,
                object(json!({ "checklist": texts })),
                vec![Write::AddItems { card, checklist: checklist.as_deref(), texts: &texts }],
            ),
            Op::Amend { amendment, .. } => (None, Fields::new(), vec![Write::Amend { card, amendment, token }]),
            Op::AddBoard { name, options } => {
                (None, object(json!({ "name": name })), vec![Write::AddBoard { name, options }])
            }
            Op::AddList(list) => (None, list_fields(list), vec![Write::AddList(list)]),
            Op::EditList { before, after } => {
                (Some(list_fields(before)), list_fields(after), vec![Write::EditList { before, after }])
            }
            Op::AddTag(tag) => (None, object(json!({ tag.kind.word(): tag.name })), vec![Write::AddTag(tag)]),
            Op::Skip { .. } => (None, Fields::new(), Vec::new()),
        };
        let (target, mut requests) = (Target { board, key_of: &|id| key_of(tx, id) }, Vec::new());
        for (tracker, write) in
            site.tracker.iter().flat_map(|tracker| writes.iter().map(move |write| (tracker, *write)))
        {
            requests.extend(tracker.preview(target, write)?.iter().map(|request| object(json!(request))));
        }
        (view.outcome, view.before, view.after, view.requests) =
            (Outcome::Planned, before, Some(after), some(requests));
        Ok(view)
    }

    pub(super) fn details(&self, tx: &Tx<'_>, board: &Board, work: &Work, entry: &Entry) -> Result<Fields> {
        let mut details = object(match &entry.step.op {
            Op::Create(_) => entry.card.map(|id| Ok(created(board, &tx.card(id)?))).transpose()?.unwrap_or_default(),
            Op::Edit { card, edits } => return self.edit_details(tx, board, work, entry, *card, edits),
            Op::Comment { .. } => json!({ "commentId": entry.made }),
            Op::Amend { amendment, .. } => match amendment {
                Amendment::Comment { key, .. } => json!({ "commentId": key }),
                Amendment::Item { after, .. } => json!({ "checkItemId": after.id, "item": short(&after.text) }),
                Amendment::Link(tie) => {
                    json!({ "relation": tie.is_named().then_some(&tie.relation), "otherId": tie.other, "linked": tie.present })
                }
                Amendment::Transfer { to, copy, .. } => json!({ "toBoard": to, "copy": copy, "taskId": entry.made }),
            },
            Op::AddItem { text, .. } => json!({ "checkItemId": entry.made, "item": short(text) }),
            Op::AddBoard { name, .. } => {
                json!({ "name": name, "boardId": entry.made.as_ref().map(|_| board.public_id()) })
            }
            Op::AddList(list) => json!({ "listId": entry.made, "name": list.name, "category": list.category }),
            Op::EditList { after, .. } => {
                json!({ "listId": after.public_id(), "name": after.name, "category": after.category, "wipLimit": after.wip_limit })
            }
            Op::AddTag(tag) => json!({ "id": entry.made, tag.kind.word(): tag.name }),
            Op::Skip { reason, .. } => json!({ "reason": reason }),
        });
        details.retain(|_, value| !value.is_null());
        Ok(details)
    }

    fn edit_details(
        &self,
        tx: &Tx<'_>,
        board: &Board,
        work: &Work,
        entry: &Entry,
        id: CardId,
        edits: &[Edit],
    ) -> Result<Fields> {
        let (mut details, mut changed) = (Fields::new(), Vec::new());
        let list_id = |list: ListId| board.list(list).map(List::public_id);
        let mut lists = entry.step.lands_in.filter(|_| entry.step.undoes.is_none()).map(|list| (list, list));
        for Edit { before, after } in edits {
            let more = match (before, after) {
                (Field::List(from), Field::List(to)) => {
                    lists = Some((*from, *to));
                    continue;
                }
                (Field::Due(old), Field::Due(new)) => json!({ "previousDue": old, "newDue": new }),
                (_, Field::Checked(item, _)) => {
                    let card = tx.card(id)?;
                    let checklist =
                        card.checklists.iter().find(|list| list.items.iter().any(|other| other.id == *item));
                    let text = card.item(item).map(|item| short(&item.text));
                    json!({ "checklistId": checklist.map(|list| &list.id), "checkItemId": item, "item": text })
                }
                (_, Field::Tag(tag, _)) => match board.tag(*tag) {
                    Some(tag) if tag.kind == TagKind::Member => {
                        json!({ "memberId": tag.public_id(), "username": username(tag) })
                    }
                    tag => {
                        changed.push(
                            tag.map_or("labels", |tag| if tag.kind == TagKind::Label { "labels" } else { "groups" }),
                        );
                        continue;
                    }
                },
                (Field::Claim(Some(old)), Field::Claim(Some(new)))
                    if old.owner != new.owner && entry.step.undoes.is_none() =>
                {
                    json!({ if old.until <= work.change.at { "lapsedClaimOf" } else { "tookOverFrom" }: old.name })
                }
                _ => {
                    changed.extend((!after.is_local()).then_some(after.name()));
                    continue;
                }
            };
            details.extend(object(more));
        }
        if let Some((from, to)) = lists {
            details.extend(object(json!({ "previousListId": list_id(from), "newListId": list_id(to) })));
            changed.retain(|name| *name != "position" || from == to);
            if entry.step.verb == Verb::Move {
                details.insert(
                    "targetList".into(),
                    self.request.target.map_or_else(|| json!(list_id(to)), |target| json!(short(target))),
                );
            }
        }
        changed.dedup();
        details.extend((!changed.is_empty()).then(|| ("changed".to_owned(), json!(changed))));
        Ok(details)
    }
}

pub(super) fn key_of(tx: &Tx<'_>, id: CardId) -> Result<String> {
    tx.brief_card(id)?.key.ok_or_else(|| Error::unresolved("that card is not on the tracker"))
}

pub(super) fn object(value: Value) -> Fields {
    if let Value::Object(fields) = value { fields } else { Fields::new() }
}

fn created(board: &Board, card: &Card) -> Value {
    let item = |item: &kanbridge_model::Item| json!({ "id": item.id, "name": short(&item.text) });
    let checklist = |list: &kanbridge_model::Checklist| json!({ "id": list.id, "name": list.name, "items": fitting(list.items.iter().map(item).map(Ok), ITEM_BYTES).unwrap_or_default() });
    json!({
        "shortLink": card.short_link,
        "dateLastActivity": (!board.is_built_in()).then_some(card.active_at),
        "checklists": some(card.checklists.iter().map(checklist).collect()),
    })
}

fn list_fields(list: &List) -> Fields {
    let List { name, archived, category, wip_limit, .. } = list;
    let mut fields = object(
        json!({ "name": name, "position": Number(list.position), "archived": archived, "category": category, "wipLimit": wip_limit }),
    );
    fields.extend(list.description.as_ref().map(|text| ("description".to_owned(), json!(clip(text, TEXT_CHARS)))));
    fields
}

/// A field in the words that callers use. `None` for one that is only bookkeeping.
pub(super) fn shown(tx: &Tx<'_>, board: &Board, card: &Card, field: &Field) -> Result<Option<(String, Value)>> {
    let item = |id: &str| short(card.item(id).map_or(id, |item| &item.text));
    let named = |name: String, value: bool| Ok(Some((name, json!(value))));
    let value = match field {
        Field::Title(text) | Field::Description(text) => json!(clip(text, TEXT_CHARS)),
        Field::List(list) => json!(board.list_name(*list)),
        Field::Position(position) => json!(Number(*position)),
        Field::Points(points) => json!(points.map(Number)),
        Field::Estimate(text) | Field::Color(text) => json!(text),
        Field::Priority(priority) => json!(priority),
        Field::Start(when) | Field::Due(when) => json!(when),
        Field::Completed(on) | Field::Archived(on) => json!(on),
        Field::Parent(parent) => json!(parent.map(|id| public_id(tx, board, id)).transpose()?),
        Field::Claim(claim) => json!(claim.as_ref().map(|claim| &claim.name)),
        Field::Tag(id, on) => {
            return board.tag(*id).map_or(Ok(None), |tag| named(format!("{} {}", tag.kind, shown_or_id(tag)), *on));
        }
        Field::Blocker(id, on) => return named(format!("blockedBy {}", public_id(tx, board, *id)?), *on),
        Field::Checked(id, on) => return named(format!("checked {}", item(id)), *on),
        Field::ItemRemoved(id, on) => return named(format!("removed {}", item(id)), *on),
        _ => return Ok(None),
    };
    Ok(Some((field.name().to_owned(), value)))
}
