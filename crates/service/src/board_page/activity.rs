//! The ledger's latest changes to a board, in words.

use kanbridge_model::{
    Amendment, Board, CardId, ChangeId, Edit, Field, List, Op, Result, Standing, Step, TagKind, Time, When, WriteTool,
    clip,
};
use kanbridge_store::{Change, Entry, Tx, Undo};

use super::{CardLink, Scene, Source};
use crate::view::shown_or_id;
use crate::{Caller, Service};

const MOST_DEEDS: usize = 4;
const QUOTED_CHARS: usize = 80;

#[derive(Debug)]
pub struct Activity {
    pub scene: Scene,
    /// Newest first.
    pub changes: Vec<Recorded>,
    pub has_more: bool,
}

#[derive(Debug)]
pub struct Recorded {
    pub id: ChangeId,
    pub at: Time,
    pub actor: String,
    pub is_agent: bool,
    pub session: String,
    pub is_undo: bool,
    pub is_undone: bool,
    pub can_undo: bool,
    pub deeds: Vec<Deed>,
    /// How many more cards it changed.
    pub others: usize,
}

/// What a change did to one card, or to the board.
#[derive(Debug)]
pub struct Deed {
    pub card: Option<CardLink>,
    pub words: String,
}

impl Service {
    pub fn activity(&self, caller: &Caller<'_>, board: Option<&str>, rows: usize) -> Result<Activity> {
        self.on_stage(caller, board, Source::Mirror, |tx, _, scene| {
            let recent = tx.recent_changes(scene.board.id, ChangeId(i64::MAX), rows + 1)?;
            let has_more = recent.len() > rows;
            let changes = recent.into_iter().take(rows).filter_map(|change| recorded(tx, &scene, change).transpose());
            Ok(Activity { changes: changes.collect::<Result<_>>()?, scene, has_more })
        })
    }
}

/// `None` if the change had no effect.
fn recorded(tx: &Tx<'_>, scene: &Scene, change: Change) -> Result<Option<Recorded>> {
    let mut entries = tx.entries(change.id)?;
    entries.retain(|entry| entry.outcome.may_have_applied());
    // A label or member made on first use is part of the step that names it.
    if entries.iter().any(|entry| entry.card.is_some()) {
        entries.retain(|entry| !matches!(entry.step.op, Op::AddTag(_)));
    }
    let by_card: Vec<&[Entry]> = entries.chunk_by(|a, b| a.card == b.card).collect();
    let deed = |entries: &&[Entry]| {
        let phrases = entries.iter().map(|entry| phrases(tx, scene, &entry.step));
        let words = phrases.collect::<Result<Vec<_>>>()?.concat().join(", ");
        let card = entries[0].card.map(|id| CardLink::read(tx, &scene.board, id)).transpose()?;
        Ok(Deed { card, words: if words.is_empty() { "updated".into() } else { clip(&words, 300).into() } })
    };
    let reversible = |entry: &Entry| match entry.step.op {
        Op::Comment { .. } | Op::AddBoard { .. } | Op::AddTag(_) => false,
        _ => entry.undo != Undo::Reversed && scene.allows(entry.step.verb),
    };
    let recorded = Recorded {
        id: change.id,
        at: change.at,
        actor: change.actor,
        is_agent: !change.person,
        session: change.session,
        is_undo: change.tool == WriteTool::Undo,
        is_undone: !entries.is_empty() && entries.iter().all(|entry| entry.undo == Undo::Reversed),
        can_undo: entries.iter().any(reversible),
        deeds: by_card.iter().take(MOST_DEEDS).map(deed).collect::<Result<_>>()?,
        others: by_card.len().saturating_sub(MOST_DEEDS),
    };
    Ok((!entries.is_empty()).then_some(recorded))
}

fn phrases(tx: &Tx<'_>, scene: &Scene, step: &Step) -> Result<Vec<String>> {
    Ok(vec![match &step.op {
        Op::Create(card) => format!("created in {}", list_name(&scene.board, card.list)),
        Op::Edit { card, edits } => {
            let moved = edits.iter().any(|edit| matches!(edit.after, Field::List(_)));
            // A move says it all: the rest only follows from it.
            let is_implied = |value: &Field| match value {
                Field::List(_) => false,
                _ => moved && (value.follows_list() || *value == Field::Claim(None)),
            };
            let told = edits.iter().filter(|edit| !is_implied(&edit.after));
            return told
                .filter_map(|edit| edit_phrase(tx, scene, *card, edit, step.undoes.is_some()).transpose())
                .collect();
        }
        Op::Comment { text, .. } => format!("commented {}", quote(text)),
        Op::AddItem { text, .. } => format!("added the item {}", quote(text)),
        Op::Amend { amendment, .. } => match amendment {
            Amendment::Comment { .. } => "edited a comment".into(),
            Amendment::Item { after, .. } => format!("changed the item {}", quote(&after.text)),
            Amendment::Link(kanbridge_model::Tie { other, present, .. }) => {
                format!("{} #{other}", if *present { "linked to" } else { "unlinked from" })
            }
            Amendment::Transfer { copy, .. } => format!("{} to another board", if *copy { "copied" } else { "moved" }),
        },
        Op::AddBoard { .. } => "created the board".into(),
        Op::AddList(list) => format!("added the list {}", quote(&list.name)),
        Op::EditList { before, after } => list_phrase(before, after),
        Op::AddTag(tag) => format!("added the {} {}", tag.kind, quote(&tag.name)),
        Op::Skip { .. } => return Ok(Vec::new()),
    }])
}

fn edit_phrase(tx: &Tx<'_>, scene: &Scene, card: CardId, edit: &Edit, is_undo: bool) -> Result<Option<String>> {
    let board = &*scene.board;
    let date = |when| match when {
        When::Day(day) => day.strftime("%b %-d, %Y").to_string(),
        When::At(at) => scene.now.zone.to_datetime(at.timestamp()).strftime("%b %-d, %Y %H:%M").to_string(),
    };
    let set = |what: &str, value: Option<String>| {
        value.map_or(format!("cleared {what}"), |value| format!("set {what} to {value}"))
    };
    let either = |chosen: bool, yes: &str, no: &str, object: &str| {
        format!("{} {object}", if chosen { yes } else { no }).trim().to_owned()
    };
    let item = |id: &str| tx.card_with_checklists(card).map(|card| quote(card.item(id).map_or("", |item| &item.text)));
    let number = |id: CardId| CardLink::read(tx, board, id).map(|link| link.number);
    Ok(Some(match (&edit.before, &edit.after) {
        (Field::Title(old), _) => format!("renamed from {}", quote(old)),
        (_, Field::Description(_)) => "edited the description".into(),
        (_, Field::List(list)) => format!("moved to {}", list_name(board, *list)),
        (_, Field::Position(_)) => "reordered".into(),
        (_, Field::Points(points)) => set("points", points.map(|points| points.to_string())),
        (_, Field::Estimate(estimate)) => set("the estimate", estimate.clone()),
        (_, Field::Priority(priority)) => set("priority", Some(priority.to_string())),
        (_, Field::Color(color)) => set("the colour", color.clone()),
        (_, Field::Start(start)) => set("the start date", start.map(date)),
        (_, Field::Due(due)) => set("the due date", due.map(date)),
        (_, Field::Completed(completed)) => either(*completed, "completed", "reopened", ""),
        (_, Field::Archived(archived)) => either(*archived, "archived", "restored", ""),
        (_, Field::Parent(parent)) => set("the parent", parent.map(number).transpose()?),
        (_, Field::Claim(Some(claim))) if is_undo => format!("gave the claim back to {}", claim.name),
        (Field::Claim(Some(old)), Field::Claim(Some(new))) if old.owner != new.owner => {
            format!("took over from {}", old.name)
        }
        (_, Field::Claim(claim)) => either(claim.is_some(), "claimed", "released", ""),
        (_, Field::Standing(Standing::Withheld)) => "gave up".into(),
        (_, Field::Tag(id, added)) => match board.tag(*id) {
            Some(tag) if tag.kind == TagKind::Member => either(*added, "assigned", "unassigned", &shown_or_id(tag)),
            Some(tag) => either(*added, "added", "removed", &format!("the {} {}", tag.kind, shown_or_id(tag))),
            None => return Ok(None),
        },
        (_, Field::Blocker(id, added)) => either(*added, "added the blocker", "removed the blocker", &number(*id)?),
        (_, Field::Checked(id, checked)) => either(*checked, "ticked", "unticked", &item(id)?),
        (_, Field::ItemRemoved(id, removed)) => either(*removed, "removed the item", "restored the item", &item(id)?),
        _ => return Ok(None),
    }))
}

fn list_phrase(before: &List, after: &List) -> String {
    let name = quote(&after.name);
    if before.name != after.name {
        format!("renamed the list {} to {name}", quote(&before.name))
    } else if before.archived != after.archived {
        format!("{} the list {name}", if after.archived { "archived" } else { "restored" })
    } else if before.wip_limit != after.wip_limit {
        after.wip_limit.map_or(format!("removed the limit of {name}"), |limit| format!("limited {name} to {limit}"))
    } else if before.description != after.description {
        format!("edited the description of the list {name}")
    } else if before.position != after.position {
        format!("moved the list {name}")
    } else {
        format!("marked the list {name} as {}", after.category)
    }
}

fn list_name(board: &Board, list: kanbridge_model::ListId) -> String {
    clip(board.list_name(list), QUOTED_CHARS).into()
}

fn quote(text: &str) -> String {
    format!("“{}”", clip(text, QUOTED_CHARS))
}
