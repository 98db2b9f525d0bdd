//! The calls that add or change a task's subtasks.

use kanbridge_model::{Card, Edit, Field, Hours, Item, Result, quoted, same_name};
use serde_json::{Map, json};

use super::client::{Rpc, rpc};
use super::sending::{Send, send};
use super::task::{SUBTASK_DONE, SUBTASK_STARTED};
use super::task_writes::task_id;
use super::values::{self, unsupported};
use super::wire::Int;

pub(super) fn add(card: &Card, checklist: Option<&str>, texts: &[String]) -> Result<Vec<Send>> {
    if checklist.is_some_and(|name| !same_name(name, Card::DEFAULT_CHECKLIST)) {
        return Err(unsupported("a Kanboard task has one checklist, its subtasks; leave out checklistName".into()));
    }
    let id = task_id(card)?;
    let add = |text: &String| send(format!("item {}", quoted(text)), rpc!("createSubtask", task_id: id, title: text));
    Ok(texts.iter().map(add).chain(keep_hours(card)?).collect())
}

/// For those of `edits` that tick or untick one.
pub(super) fn tick(card: &Card, edits: &[Edit]) -> Result<Vec<Send>> {
    let (id, mut calls) = (task_id(card)?, Vec::new());
    for edit in edits {
        if let Field::Checked(item, checked) = &edit.after {
            let status = subtask_status(*checked, false);
            calls.push(send("tick", rpc!("updateSubtask", id: Int::of_key(item)?, task_id: id, status: status)));
        }
    }
    if !calls.is_empty() {
        calls.extend(keep_hours(card)?);
    }
    Ok(calls)
}

pub(super) fn edit(card: &Card, before: &Item, after: &Item, displaced: &Hours) -> Result<Vec<Send>> {
    let (user, status) =
        (after.assignee.as_deref().map_or(Ok(Int(0)), Int::of_key)?, subtask_status(after.checked, after.started));
    let mut update = rpc!("updateSubtask", id: Int::of_key(&after.id)?, task_id: task_id(card)?, title: after.text, user_id: user, status: status);
    for (name, old, new) in
        [("time_estimated", &before.estimate, &after.estimate), ("time_spent", &before.time_spent, &after.time_spent)]
    {
        if old != new {
            update.params[name] = json!(new.as_deref().map_or(Ok(0.0), values::hours)?);
        }
    }
    let mut card = card.clone();
    let items = card.checklists.iter_mut().flat_map(|list| &mut list.items);
    items.filter(|item| item.id == after.id).for_each(|item| item.clone_from(after));
    for (held, item_had, own) in [
        (&mut card.estimate, &before.estimate, &displaced.estimate),
        (&mut card.extras.time_spent, &before.time_spent, &displaced.time_spent),
    ] {
        // Hours that are only this subtask's go with it. Any others were given to the task itself.
        if item_had.is_some() && held == item_had {
            held.clone_from(own);
        }
    }
    Ok([send("item", update)].into_iter().chain(keep_hours(&card)?).collect())
}

/// Any write of a subtask makes the task's hours the sum of its subtasks'. Where they have none, the task's are put back.
fn keep_hours(card: &Card) -> Result<Option<Send>> {
    let mut params = Map::new();
    for (name, own, is_sum) in [
        ("time_estimated", &card.estimate, card.items().any(|item| item.estimate.is_some())),
        ("time_spent", &card.extras.time_spent, card.items().any(|item| item.time_spent.is_some())),
    ] {
        if let Some(own) = own.as_deref().filter(|_| !is_sum) {
            params.insert(name.to_owned(), json!(values::hours(own)?));
        }
    }
    if params.is_empty() {
        return Ok(None);
    }
    params.insert("id".into(), task_id(card)?);
    Ok(Some(send("hours", Rpc { method: "updateTask", params: params.into() })))
}

fn subtask_status(checked: bool, started: bool) -> i64 {
    match (checked, started) {
        (true, _) => SUBTASK_DONE,
        (_, true) => SUBTASK_STARTED,
        _ => 0,
    }
}
