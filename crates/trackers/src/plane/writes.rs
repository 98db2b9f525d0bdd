//! The requests that each write becomes, and their sending.
//!
//! Plane replaces an item's labels and assignees as whole sets, and answers 200 after dropping members of them.

use std::collections::BTreeSet;

use kanbridge_model::guard::Permit;
use kanbridge_model::{Board, Card, Category, Code, Edit, Error, Field, List, Result, Tag, TagKind, html};
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};

use super::client::API;
use super::names::Id;
use super::projects::Place;
use super::wire::{CATEGORIES, Item, Made, Project, State, User};
use super::{Plane, client_tokens};
use crate::{Call, Request, Target, Write};

/// Stands for the id of what the first request makes.
const NEW: &str = "{id}";
const SETS: [(TagKind, &str); 2] = [(TagKind::Label, "labels"), (TagKind::Member, "assignees")];
const MEMBER_ROLE: u8 = 15;
const GREY: &str = "#60646C";

impl Plane {
    pub(super) fn requests(&self, target: Target<'_>, write: Write<'_>) -> Result<Vec<Request>> {
        if let Write::AddBoard { name, .. } = write {
            return self.add_project(name).map(|request| vec![request]);
        }
        let place = self.place(target.board)?;
        Ok(match write {
            Write::CreateCard { card, token } => {
                let edits = Card::default().edits_to(card);
                let (mut body, after) = self.changes(target, &place, &Card::default(), NEW, &edits)?;
                body.extend(token.map(client_tokens::for_item).into_iter().flatten());
                [Request::new("card", "POST", place.path("work-items"), body.into())].into_iter().chain(after).collect()
            }
            Write::EditCard { card, edits } => {
                let id = self.id_of(Call::STEADY, card)?.to_string();
                let (body, after) = self.changes(target, &place, card, &id, edits)?;
                let path = place.path(format_args!("work-items/{id}"));
                (!body.is_empty())
                    .then(|| Request::new("card", "PATCH", path, body.into()))
                    .into_iter()
                    .chain(after)
                    .collect()
            }
            Write::Comment { card, text, style, token } => {
                let id = self.id_of(Call::STEADY, card)?;
                let html = if style.html { text.to_owned() } else { html::from_text(text) };
                let access = if style.public { "EXTERNAL" } else { "INTERNAL" };
                let mut body = Map::from_iter([("comment_html".into(), html.into()), ("access".into(), access.into())]);

                body.extend(token.map(|token| client_tokens::for_comment(&id, token)).into_iter().flatten());
                vec![Request::new("comment", "POST", place.item_path(&id, "comments"), body.into())]
            }
            Write::AddList(list) => {
                let body = json!({ "name": list.name, "group": group(list.category), "color": GREY });
                let is_last = target.board.open_lists().all(|other| other.position <= list.position);
                // Plane puts a new state last in its group, whatever it is told.
                let placing = (!is_last).then(|| {
                    let path = place.path(format_args!("states/{NEW}"));
                    Request::new("position", "PATCH", path, json!({ "sequence": sequence(target.board, list) }))
                });
                [Request::new("list", "POST", place.path("states"), body)].into_iter().chain(placing).collect()
            }
            Write::EditList { before, after } => {
                let mut body = json!({ "name": after.name });
                if before.position != after.position {
                    body["sequence"] = sequence(target.board, after).into();
                }
                let path = place.path(format_args!("states/{}", Id::stored(after.key.as_deref())?));
                vec![Request::new("list", "PATCH", path, body)]
            }
            Write::AddTag(tag @ Tag { kind: TagKind::Label, .. }) => {
                vec![Request::new("label", "POST", place.path("labels"), json!({ "name": tag.name, "color": GREY }))]
            }
            Write::AddTag(_) | Write::Amend { .. } | Write::AddItems { .. } | Write::AddBoard { .. } => {
                return Err(unsupported("that"));
            }
        })
    }

    /// The fields of the item itself, and the requests for what has an endpoint of its own.
    fn changes(
        &self,
        Target { board, key_of }: Target<'_>,
        place: &Place,
        card: &Card,
        id: &str,
        edits: &[Edit],
    ) -> Result<(Map<String, Value>, Vec<Request>)> {
        let id_of = |card| self.id_keyed(Call::STEADY, &key_of(card)?);
        let mut after = card.clone();
        edits.iter().for_each(|edit| after.set(edit.after.clone()));
        let (mut body, mut requests, mut blockers) = (Map::new(), Vec::new(), Vec::new());
        for Edit { after: field, .. } in edits.iter().filter(|edit| !edit.after.is_local()) {
            let (name, value) = match field {
                Field::Title(title) => ("name", json!(title)),
                Field::Description(_) | Field::Html(_) => {
                    ("description_html", json!(after.html.as_deref().unwrap_or(html::BLANK)))
                }
                Field::List(list) => ("state", json!(board.list(*list).and_then(|list| list.key.as_ref()))),
                Field::Position(position) => ("sort_order", json!(position)),
                Field::Priority(priority) => ("priority", json!(priority)),
                Field::Start(day) => ("start_date", json!(day)),
                Field::Due(day) => ("target_date", json!(day)),
                Field::Parent(parent) => ("parent", json!(parent.map(id_of).transpose()?)),
                Field::Archived(archived) => {
                    ("archived_at", json!(archived.then(|| jiff::Timestamp::now().strftime("%F").to_string())))
                }
                Field::Completed(completed) if *completed == (board.category(after.list) == Category::Done) => continue,
                Field::Blocker(blocker, true) => {
                    blockers.push(id_of(*blocker)?);
                    continue;
                }
                Field::Tag(tag, joins) => {
                    let tag = board.tag(*tag).ok_or_else(|| unsupported("that tag"))?;
                    let Some((kind, name)) = SETS.into_iter().find(|(kind, _)| *kind == tag.kind) else {
                        // Joining another cycle is enough to leave this one.
                        let moves = tag.kind.is_exclusive() && board.tags_of(&after, tag.kind).next().is_some();
                        let path = place.group_path(tag.kind, &Id::stored(tag.key.as_deref())?);
                        if *joins {
                            requests.push(Request::new(tag.kind.word(), "POST", path, json!({ "issues": [id] })));
                        } else if !moves {
                            requests.push(Request::new(tag.kind.word(), "DELETE", format!("{path}{id}/"), Value::Null));
                        }
                        continue;
                    };
                    (name, json!(keys(board, &after, kind)))
                }
                other => return Err(unsupported(&format!("that {}", other.name()))),
            };
            body.insert(name.to_owned(), value);
        }
        self.check_assignable(
            place,
            board.tags_of(&after, TagKind::Member).filter(|tag| !card.tags.contains(&tag.id)),
        )?;
        if !blockers.is_empty() {
            let (path, body) = (
                format_args!("work-items/{id}/relations"),
                json!({ "relation_type": "blocked_by", "issues": blockers }),
            );
            requests.push(Request::new("blockedBy", "POST", place.path(path), body));
        }
        Ok((body, requests))
    }

    /// Only the workspace's list of members shows who is a guest.
    fn check_assignable<'a>(&self, place: &Place, members: impl Iterator<Item = &'a Tag>) -> Result<()> {
        let mut members = members.peekable();
        if members.peek().is_none() {
            return Ok(());
        }
        let mut users: Vec<User> = self
            .client
            .all(Call::STEADY, &format!("{API}/workspaces/{}/members/", place.workspace), "")
            .or_else(|error| if error.code == Code::RefNotResolved { Ok(Vec::new()) } else { Err(error) })?;
        users.retain(|user| user.role.is_some_and(|role| role < MEMBER_ROLE));
        let guests: Vec<String> = users.into_iter().filter_map(|user| Some(user.id?.to_string())).collect();
        match members.find(|member| guests.contains(&member.public_id())) {
            Some(guest) => {
                Err(Error::invalid(format!("{} is a guest, and Plane assigns nothing to guests", guest.shown())))
            }
            None => Ok(()),
        }
    }

    fn add_project(&self, name: &str) -> Result<Request> {
        let workspace = self.slug(None)?;
        let taken: Vec<Project> = self.projects(Call::STEADY, &workspace, |_| false)?;
        let stem: String = name.chars().filter(char::is_ascii_alphanumeric).take(5).collect::<String>().to_uppercase();
        let stem = if stem.is_empty() { "P".to_owned() } else { stem };
        let mut identifiers = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}{number}")));
        let identifier = identifiers.find(|identifier| taken.iter().all(|project| project.identifier != *identifier));
        let body = json!({ "name": name, "identifier": identifier, "cycle_view": true, "module_view": true });
        Ok(Request::new("board", "POST", format!("{API}/workspaces/{workspace}/projects/"), body))
    }

    pub(super) fn send(
        &self,
        permit: &Permit,
        target: Target<'_>,
        write: Write<'_>,
        completed: &mut Vec<String>,
    ) -> Result<Option<String>> {
        let mut requests = self.requests(target, write)?.into_iter();
        let Some(first) = requests.next() else { return Ok(None) };
        let (id, key) = match write {
            Write::CreateCard { .. } => {
                let item: Item = self.client.write(permit, &first)?;
                (Some(item.id.clone()), Some(self.remember(&self.place(target.board)?, &item)))
            }
            Write::EditCard { card, .. } if first.method == "PATCH" => {
                let item = self.client.write(permit, &first)?;
                self.restore_if_dropped(permit, target.board, card, &first, &item, completed)?;
                (None, None)
            }
            Write::EditCard { .. } => self.client.write(permit, &first).map(|IgnoredAny| (None, None))?,
            _ => {
                let Made { id } = self.client.write(permit, &first)?;
                (Some(id.clone()), Some(id.to_string()))
            }
        };
        completed.push(first.label);
        for mut request in requests {
            if let Some(id) = id.as_ref().map(Id::to_string) {
                request.path = request.path.replace(NEW, &id);
                if request.body["issues"][0] == NEW {
                    request.body["issues"] = json!([id]);
                }
            }
            let sent = self.client.write::<IgnoredAny>(permit, &request);
            sent.map_err(|error| if key.is_some() { error.with("made", &key) } else { error })?;
            completed.push(request.label);
        }
        Ok(key)
    }

    /// Puts a set back as it was if Plane dropped a member that was being added to it.
    fn restore_if_dropped(
        &self,
        permit: &Permit,
        board: &Board,
        card: &Card,
        sent: &Request,
        item: &Item,
        completed: &mut Vec<String>,
    ) -> Result<()> {
        for ((kind, name), held) in SETS.into_iter().zip([&item.labels, &item.assignees]) {
            let Some(wanted) = sent.body[name].as_array() else { continue };
            let (before, held) =
                (keys(board, card, kind), held.iter().map(|tag| tag.id().to_string()).collect::<BTreeSet<_>>());
            let added = wanted.iter().filter_map(Value::as_str).filter(|key| !before.contains(*key));
            let dropped: Vec<&str> = added.filter(|key| !held.contains(*key)).collect();
            if dropped.is_empty() {
                continue;
            }
            if held != before {
                completed.push(sent.label.clone());
                self.client.write::<IgnoredAny>(permit, &Request { body: json!({ name: before }), ..sent.clone() })?;
                completed.pop();
            }
            let shown: Vec<&str> =
                dropped.iter().map(|key| board.find_tag(&[kind], key).map_or(*key, Tag::shown)).collect();
            let message = format!(
                "Plane answered 200 but dropped {} from the {name} of {}, which are back as they were. It takes only \
                 the project's own labels, and members who are not guests",
                shown.join(", "),
                card.mention()
            );
            let mismatch = json!({ "field": name, "wanted": wanted, "got": before });
            return Err(Error::new(Code::NotApplied, message).with("mismatches", [mismatch]));
        }
        Ok(())
    }
}

/// A label that has been deleted would make Plane refuse the whole set.
fn keys(board: &Board, card: &Card, kind: TagKind) -> BTreeSet<String> {
    board.tags_of(card, kind).filter(|tag| !tag.gone || kind == TagKind::Member).map(Tag::public_id).collect()
}

fn group(category: Category) -> Option<&'static str> {
    CATEGORIES.iter().find(|(_, other)| *other == category).map(|(group, _)| *group)
}

/// The place among the states of the same group that is nearest to the list's position.
fn sequence(board: &Board, list: &List) -> f64 {
    let peers = board.open_lists().filter(|other| other.category == list.category && other.id != list.id);
    let (before, after): (Vec<&List>, Vec<&List>) = peers.partition(|other| other.position < list.position);
    let of = |list: &&List| list.position % State::GROUP_WIDTH;
    let previous = before.last().map_or(0.0, of);
    after.first().map_or(previous + 15_000.0, |next| previous.midpoint(of(next)))
}

fn unsupported(what: &str) -> Error {
    Error::new(Code::Unsupported, format!("Plane cannot hold {what}"))
}
