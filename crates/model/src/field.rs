//! One field of a card with its value. Previews, undo, read-back and import merging all compare these.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::{Card, CardId, Claim, Item, ListId, Priority, Standing, TagId, Time, When, html};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Field {
    Title(String),
    Description(String),
    /// Changes together with the description, so that an undo brings back what Markdown cannot say.
    Html(Option<String>),
    List(ListId),
    Position(f64),
    Points(Option<f64>),
    Estimate(Option<String>),
    Priority(Priority),
    Color(Option<String>),
    Start(Option<When>),
    Due(Option<When>),
    Completed(bool),
    ClosedAt(Option<Time>),
    Archived(bool),
    Parent(Option<CardId>),
    Claim(Option<Box<Claim>>),
    Standing(Standing),
    /// Each member of a set is a field of its own, so changing one never clobbers another.
    Tag(TagId, bool),
    Blocker(CardId, bool),
    Checked(String, bool),
    ItemRemoved(String, bool),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub before: Field,
    pub after: Field,
}

impl Field {
    /// The name that tools use.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Title(_) => "title",
            Self::Description(_) | Self::Html(_) => "description",
            Self::List(_) => "status",
            Self::Position(_) => "position",
            Self::Points(_) => "storyPoints",
            Self::Estimate(_) => "estimate",
            Self::Priority(_) => "priority",
            Self::Color(_) => "color",
            Self::Start(_) => "startDate",
            Self::Due(_) => "dueDate",
            Self::Completed(_) => "completed",
            Self::ClosedAt(_) => "closedAt",
            Self::Archived(_) => "archived",
            Self::Parent(_) => "parentId",
            Self::Claim(_) => "claimedBy",
            Self::Standing(_) => "standing",
            Self::Tag(..) => "tags",
            Self::Blocker(..) => "blockedBy",
            Self::Checked(..) | Self::ItemRemoved(..) => "checklist",
        }
    }

    /// Kept in the store even when the card lives on a tracker.
    pub fn is_local(&self) -> bool {
        matches!(self, Self::ClosedAt(_) | Self::Claim(_) | Self::Standing(_))
    }

    /// Has no meaning apart from the list that the card is in.
    pub fn follows_list(&self) -> bool {
        matches!(self, Self::List(_) | Self::Position(_) | Self::Standing(_) | Self::ClosedAt(_) | Self::Completed(_))
    }
}

impl Card {
    /// This card's value of the same field as `like`.
    pub fn get(&self, like: &Field) -> Field {
        match like {
            Field::Title(_) => Field::Title(self.title.clone()),
            Field::Description(_) => Field::Description(self.description.clone()),
            Field::Html(_) => Field::Html(self.html.clone()),
            Field::List(_) => Field::List(self.list),
            Field::Position(_) => Field::Position(self.position),
            Field::Points(_) => Field::Points(self.points),
            Field::Estimate(_) => Field::Estimate(self.estimate.clone()),
            Field::Priority(_) => Field::Priority(self.priority),
            Field::Color(_) => Field::Color(self.extras.color.clone()),
            Field::Start(_) => Field::Start(self.start),
            Field::Due(_) => Field::Due(self.due),
            Field::Completed(_) => Field::Completed(self.completed),
            Field::ClosedAt(_) => Field::ClosedAt(self.closed_at),
            Field::Archived(_) => Field::Archived(self.archived),
            Field::Parent(_) => Field::Parent(self.parent),
            Field::Claim(_) => Field::Claim(self.claim.clone()),
            Field::Standing(_) => Field::Standing(self.standing),
            Field::Tag(tag, _) => Field::Tag(*tag, self.tags.contains(tag)),
            Field::Blocker(card, _) => Field::Blocker(*card, self.blockers.contains(card)),
            Field::Checked(id, _) => Field::Checked(id.clone(), self.item(id).is_some_and(|item| item.checked)),
            Field::ItemRemoved(id, _) => Field::ItemRemoved(id.clone(), self.item(id).is_none_or(|item| item.removed)),
        }
    }

    pub fn has(&self, value: &Field) -> bool {
        match (value, &self.html) {
            // A tracker tidies the HTML that it is given.
            (Field::Html(Some(wanted)), Some(held)) => html::to_markdown(wanted) == html::to_markdown(held),
            _ => self.get(value) == *value,
        }
    }

    pub fn set(&mut self, value: Field) {
        match value {
            Field::Title(title) => self.title = title,
            Field::Description(description) => self.description = description,
            Field::Html(html) => self.html = html,
            Field::List(list) => self.list = list,
            Field::Position(position) => self.position = position,
            Field::Points(points) => self.points = points,
            Field::Estimate(estimate) => self.estimate = estimate,
            Field::Priority(priority) => self.priority = priority,
            Field::Color(color) => self.extras.color = color,
            Field::Start(start) => self.start = start,
            Field::Due(due) => self.due = due,
            Field::Completed(completed) => self.completed = completed,
            Field::ClosedAt(at) => self.closed_at = at,
            Field::Archived(archived) => self.archived = archived,
            Field::Parent(parent) => self.parent = parent,
            Field::Claim(claim) => self.claim = claim,
            Field::Standing(standing) => self.standing = standing,
            Field::Tag(tag, present) => include(&mut self.tags, tag, present),
            Field::Blocker(card, present) => include(&mut self.blockers, card, present),
            Field::Checked(id, checked) => self.change_item(&id, |item| item.checked = checked),
            Field::ItemRemoved(id, removed) => self.change_item(&id, |item| item.removed = removed),
        }
    }

    /// The edits that turn this card into `other`, leaving aside which checklist items exist.
    pub fn edits_to(&self, other: &Self) -> Vec<Edit> {
        let plain = [
            Field::Title(other.title.clone()),
            Field::Description(other.description.clone()),
            Field::Html(other.html.clone()),
            Field::List(other.list),
            Field::Position(other.position),
            Field::Points(other.points),
            Field::Estimate(other.estimate.clone()),
            Field::Priority(other.priority),
            Field::Color(other.extras.color.clone()),
            Field::Start(other.start),
            Field::Due(other.due),
            Field::Completed(other.completed),
            Field::ClosedAt(other.closed_at),
            Field::Archived(other.archived),
            Field::Parent(other.parent),
            Field::Claim(other.claim.clone()),
            Field::Standing(other.standing),
        ];
        let tags = self.tags.iter().chain(&other.tags).map(|tag| Field::Tag(*tag, other.tags.contains(tag)));
        let blockers = self.blockers.iter().chain(&other.blockers);
        let blockers = blockers.map(|card| Field::Blocker(*card, other.blockers.contains(card)));
        let values = plain.into_iter().chain(tags).chain(blockers);
        let edits = values.map(|after| Edit { before: self.get(&after), after }).chain(self.item_edits_to(other));
        edits.filter(|edit| edit.before != edit.after).collect()
    }

    fn item_edits_to(&self, other: &Self) -> Vec<Edit> {
        if self.checklists == other.checklists {
            return Vec::new();
        }
        let theirs: HashMap<&str, &Item> = other.every_item().map(|item| (&*item.id, item)).collect();
        let mut edits = Vec::new();
        for (old, new) in self.every_item().filter_map(|old| Some((old, theirs.get(&*old.id)?))) {
            let mut compare = |field: fn(String, bool) -> Field, before: bool, after: bool| {
                if before != after {
                    edits.push(Edit { before: field(old.id.clone(), before), after: field(old.id.clone(), after) });
                }
            };
            compare(Field::Checked, old.checked, new.checked);
            compare(Field::ItemRemoved, old.removed, new.removed);
        }
        edits
    }

    fn change_item(&mut self, id: &str, change: impl FnOnce(&mut Item)) {
        if let Some(item) = self.checklists.iter_mut().flat_map(|list| &mut list.items).find(|item| item.id == id) {
            change(item);
        }
    }
}

fn include<T: Ord>(sorted: &mut Vec<T>, member: T, present: bool) {
    match (sorted.binary_search(&member), present) {
        (Err(at), true) => sorted.insert(at, member),
        (Ok(at), false) => drop(sorted.remove(at)),
        _ => {}
    }
}
