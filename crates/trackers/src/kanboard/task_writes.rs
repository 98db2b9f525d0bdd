//! The calls that make or change a task. Ids come only from the task's own project, as Kanboard checks few of them.

use kanbridge_model::{Amendment, Card, CardId, Edit, Error, Extras, Field, Landing, Result, TagKind, Tie};
use serde_json::{Map, Value, json};

use super::client::{Client, Rpc, rpc};
use super::link_types;
use super::retries::reference;
use super::sending::{MADE, Send, send};
use super::subtask_writes;
use super::values::{self, unsupported};
use super::wire::Int;
use super::writes::project;
use crate::{Call, Target};

#[derive(Clone, Copy)]
pub(super) struct TaskWriter<'a> {
    pub client: &'a Client,
    pub target: Target<'a>,
}

impl TaskWriter<'_> {
    pub(super) fn create(self, card: &Card, token: Option<&str>) -> Result<Vec<Send>> {
        let edits = Card::default().edits_to(card);
        let mut params = self.fields(card, &edits)?;
        params.insert("project_id".into(), json!(project(self.target.board)?));
        params.insert("column_id".into(), json!(self.column(card)?));
        params.extend(
            Some(self.only(card, TagKind::Swimlane)?)
                .filter(|id| id.is_set())
                .map(|id| ("swimlane_id".into(), json!(id))),
        );
        params.extend(token.map(|token| ("reference".into(), json!(reference(token)))));
        let mut calls = vec![send("card", Rpc { method: "createTask", params: params.into() })];
        calls.extend(self.links(card, &edits)?);
        Ok(calls)
    }

    pub(super) fn edit(self, card: &Card, edits: &[Edit]) -> Result<Vec<Send>> {
        let mut card = card.clone();
        edits.iter().for_each(|edit| card.set(edit.after.clone()));
        let (id, mut calls) = (task_id(&card)?, Vec::new());
        let asks = |value: Field| edits.iter().any(|edit| edit.after == value);
        if asks(Field::Completed(false)) {
            calls.push(send("open", rpc!("openTask", task_id: id)));
        }
        let mut fields = self.fields(&card, edits)?;
        if !fields.is_empty() {
            fields.insert("id".into(), id.clone());
            calls.push(send("fields", Rpc { method: "updateTask", params: fields.into() }));
        }
        calls.extend(self.movement(&card, edits)?);
        calls.extend(self.links(&card, edits)?);
        if asks(Field::Completed(true)) {
            // This ticks every subtask too.
            calls.push(send("close", rpc!("closeTask", task_id: id)));
            return Ok(calls);
        }
        calls.extend(subtask_writes::tick(&card, edits)?);
        Ok(calls)
    }

    pub(super) fn comment(self, card: &Card, text: &str, token: Option<&str>) -> Result<Send> {
        let mut rpc =
            rpc!("createComment", task_id: task_id(card)?, user_id: self.client.user(Call::STEADY)?.id, content: text);
        if let Some(token) = token {
            rpc.params["reference"] = json!(reference(token));
        }
        Ok(send("comment", rpc))
    }

    pub(super) fn amend(self, card: &Card, amendment: &Amendment, token: Option<&str>) -> Result<Vec<Send>> {
        match amendment {
            Amendment::Comment { key, after, .. } => {
                Ok(vec![send("comment", rpc!("updateComment", id: Int::of_key(key)?, content: after))])
            }
            Amendment::Item { before, after, displaced } => subtask_writes::edit(card, before, after, displaced),
            Amendment::Link(tie) => self.link(card, tie.clone()).map(Vec::from_iter),
            Amendment::Transfer { to, copy, landing } => transfer(card, to, *copy, landing, token),
        }
    }

    /// The parameters that `createTask` and `updateTask` share. `card` is as it should become.
    fn fields(self, card: &Card, edits: &[Edit]) -> Result<Map<String, Value>> {
        let (zone, mut fields) = (|| self.client.zone(Call::STEADY), Map::new());
        for edit in edits {
            let (name, value) = match &edit.after {
                Field::Title(title) => ("title", json!(title)),
                Field::Description(description) => ("description", json!(description)),
                Field::Points(points) => ("score", json!(points.unwrap_or(0.0) as i64)),
                Field::Estimate(estimate) => {
                    ("time_estimated", json!(estimate.as_deref().map_or(Ok(0.0), values::hours)?))
                }
                Field::Priority(priority) => {
                    ("priority", json!(values::priority_number(self.client, project(self.target.board)?, *priority)?))
                }
                Field::Color(color) => {
                    let color = color.as_deref().unwrap_or(Extras::PLAIN_COLOR);
                    ("color_id", values::check_color(self.client, color).map(|()| json!(color))?)
                }
                Field::Start(start) => ("date_started", json!(values::START.written(*start, zone)?)),
                Field::Due(due) => ("date_due", json!(values::DUE.written(*due, zone)?)),
                Field::Tag(..) => match self.kind(edit) {
                    Some(TagKind::Member) => ("owner_id", json!(self.only(card, TagKind::Member)?)),
                    Some(TagKind::Category) => ("category_id", json!(self.only(card, TagKind::Category)?)),
                    // The whole set, each as Kanboard spells it: another spelling would remove the tag.
                    Some(TagKind::Label) => {
                        ("tags", self.target.board.tags_of(card, TagKind::Label).map(|tag| &*tag.name).collect())
                    }
                    _ => continue,
                },
                Field::Archived(_) | Field::ItemRemoved(..) => {
                    return Err(unsupported(format!("Kanboard cannot hold this change of {}", edit.after.name())));
                }
                _ => continue,
            };
            fields.insert(name.to_owned(), value);
        }
        Ok(fields)
    }

    fn movement(self, card: &Card, edits: &[Edit]) -> Result<Option<Send>> {
        let moves = |edit: &Edit| {
            matches!(edit.after, Field::List(_) | Field::Position(_)) || self.kind(edit) == Some(TagKind::Swimlane)
        };
        if !edits.iter().any(moves) {
            return Ok(None);
        }
        let rpc = rpc!(
            "moveTaskPosition",
            project_id: project(self.target.board)?,
            task_id: task_id(card)?,
            column_id: self.column(card)?,
            position: (card.position as i64).max(1),
            swimlane_id: self.only(card, TagKind::Swimlane)?
        );
        Ok(Some(send("move", rpc)))
    }

    fn links(self, card: &Card, edits: &[Edit]) -> Result<Vec<Send>> {
        let mut changes: Vec<(&str, CardId, bool)> = Vec::new();
        for edit in edits {
            match (&edit.before, &edit.after) {
                (Field::Parent(before), Field::Parent(after)) => {
                    changes.extend(after.map(|parent| (Tie::CHILD_OF, parent, true)));
                    changes.extend(before.map(|parent| (Tie::CHILD_OF, parent, false)));
                }
                (_, Field::Blocker(blocker, present)) => changes.push((Tie::BLOCKED_BY, *blocker, *present)),
                _ => {}
            }
        }
        let call = |(relation, other, present): (&str, _, _)| {
            self.link(
                card,
                Tie { relation: relation.into(), number: None, other: (self.target.key_of)(other)?, present },
            )
        };
        changes.into_iter().map(call).filter_map(Result::transpose).collect()
    }

    /// `None` if the link that should go is not there.
    fn link(self, card: &Card, tie: Tie) -> Result<Option<Send>> {
        let (project, other) = (project(self.target.board)?, Int::of_key(&tie.other)?);
        if !tie.present {
            let link =
                link_types::find(self.client, Call::STEADY, Int::of_key(card.key.as_deref().unwrap_or(MADE))?, &tie)?;
            return Ok(link.map(|link| send(format!("unlink {other}"), rpc!("removeTaskLink", task_link_id: link.id))));
        }
        let number = tie.number.map_or_else(|| link_types::number(self.client, project, &tie.relation), Ok)?;
        let rpc = rpc!("createTaskLink", task_id: task_id(card)?, opposite_task_id: other, link_id: number);
        Ok(Some(send(format!("link {other}"), rpc).making(tie, project)))
    }

    fn kind(self, edit: &Edit) -> Option<TagKind> {
        let Field::Tag(tag, _) = edit.after else { return None };
        self.target.board.tag(tag).map(|tag| tag.kind)
    }

    /// Zero for none.
    fn only(self, card: &Card, kind: TagKind) -> Result<Int> {
        let mut tags = self.target.board.tags_of(card, kind);
        match (tags.next(), tags.next()) {
            (_, Some(_)) => {
                Err(unsupported(format!("a Kanboard task has one {kind}, and this one has another by now")))
            }
            (tag, None) => tag.map_or(Ok(Int(0)), |tag| Int::of_key(&tag.public_id())),
        }
    }

    /// Kanboard would take another project's column, and the task would vanish from both boards.
    fn column(self, card: &Card) -> Result<Int> {
        let list = self.target.board.list(card.list).filter(|list| list.is_open());
        Int::of_key(
            &list
                .ok_or_else(|| Error::unresolved("that column is not one of this project's; name one that is"))?
                .public_id(),
        )
    }
}

fn transfer(card: &Card, to: &str, copy: bool, landing: &Landing, token: Option<&str>) -> Result<Vec<Send>> {
    let id = task_id(card)?;
    let mut params = json!({ "task_id": id, "project_id": Int::of_key(to)? });
    let tags = landing.tags.iter().map(|(kind, key)| match kind {
        TagKind::Swimlane => ("swimlane_id", key),
        TagKind::Category => ("category_id", key),
        _ => ("owner_id", key),
    });
    for (name, key) in landing.list.iter().map(|key| ("column_id", key)).chain(tags) {
        params[name] = json!(Int::of_key(key)?);
    }
    let (first, then) = if copy {
        let mark = |token| send("reference", rpc!("updateTask", id: MADE, reference: reference(token)));
        (send("copy", Rpc { method: "duplicateTaskToProject", params }), token.map(mark))
    } else {
        // Kanboard opens a task as it moves it.
        let close = card.completed.then(|| send("close", rpc!("closeTask", task_id: id)));
        (send("move", Rpc { method: "moveTaskToProject", params }), close)
    };
    Ok([first].into_iter().chain(then).collect())
}

pub(super) fn task_id(card: &Card) -> Result<Value> {
    card.key.as_deref().map_or(Ok(json!(MADE)), |key| Int::of_key(key).map(|id| json!(id)))
}
