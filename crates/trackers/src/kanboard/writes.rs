//! Each write as the calls that make it. Those of a task and its subtasks have modules of their own.

use kanbridge_model::{Board, BoardOptions, List, Result, Tag, TagKind};
use serde_json::{Value, json};

use super::client::{Client, Rpc, rpc};
use super::sending::{MADE, Send, send};
use super::subtask_writes;
use super::task_writes::TaskWriter;
use super::values::unsupported;
use super::wire::Int;
use crate::{Call, Target, Write};

pub(super) fn calls(client: &Client, target: Target<'_>, write: Write<'_>) -> Result<Vec<Send>> {
    let (board, tasks) = (target.board, TaskWriter { client, target });
    Ok(match write {
        Write::CreateCard { card, token } => tasks.create(card, token)?,
        Write::EditCard { card, edits } => tasks.edit(card, edits)?,
        Write::Comment { card, text, token, .. } => vec![tasks.comment(card, text, token)?],
        Write::AddItems { card, checklist, texts } => subtask_writes::add(card, checklist, texts)?,
        Write::Amend { card, amendment, token } => tasks.amend(card, amendment, token)?,
        Write::AddBoard { name, options } => vec![send("project", add_project(client, name, options)?)],
        Write::AddList(list) => {
            let (limit, description) = (list.wip_limit.unwrap_or(0), list.description.as_deref().unwrap_or_default());
            let add = rpc!("addColumn", project_id: project(board)?, title: list.name, task_limit: limit, description: description);
            let is_last = board.open_lists().all(|other| other.position <= list.position);
            let placed = (!is_last).then(|| place_column(board, json!(MADE), list)).transpose()?;
            [send("column", add)].into_iter().chain(placed).collect()
        }
        Write::EditList { before, after } => edit_column(board, before, after)?,
        Write::AddTag(tag) => vec![send(tag.kind.word(), add_tag(project(board)?, tag)?)],
    })
}

pub(super) fn project(board: &Board) -> Result<Int> {
    Int::of_key(board.public_id())
}

/// Unless told, a project is a team's if the user may make one.
fn add_project(client: &Client, name: &str, options: &BoardOptions) -> Result<Rpc> {
    let BoardOptions { description, identifier, private } = options;
    let private = match (private, identifier) {
        (Some(true), Some(_)) => {
            return Err(unsupported("a personal project takes no identifier; leave it out".into()));
        }
        (Some(private), _) => *private,
        (None, _) => identifier.is_none() && client.user(Call::STEADY)?.role == "app-user",
    };
    Ok(match private {
        true => rpc!("createMyPrivateProject", name: name, description: description),
        false => rpc!("createProject", name: name, description: description, identifier: identifier),
    })
}

fn add_tag(project: Int, tag: &Tag) -> Result<Rpc> {
    let description = tag.facts.as_ref().and_then(|facts| facts.description.as_deref()).unwrap_or_default();
    Ok(match tag.kind {
        TagKind::Label => rpc!("createTag", project_id: project, tag: tag.name),
        TagKind::Swimlane => rpc!("addSwimlane", project_id: project, name: tag.name, description: description),
        TagKind::Category => rpc!("createCategory", project_id: project, name: tag.name),
        other => return Err(unsupported(format!("Kanboard cannot hold a new {other}"))),
    })
}

fn edit_column(board: &Board, before: &List, after: &List) -> Result<Vec<Send>> {
    let (id, mut calls) = (Int::of_key(&after.public_id())?, Vec::new());
    if (&before.name, before.wip_limit, &before.description) != (&after.name, after.wip_limit, &after.description) {
        // Whatever the call leaves out is reset.
        let (limit, description) = (after.wip_limit.unwrap_or(0), after.description.as_deref().unwrap_or_default());
        let update =
            rpc!("updateColumn", column_id: id, title: after.name, task_limit: limit, description: description);
        calls.push(send("column", update));
    }
    if before.position != after.position {
        calls.push(place_column(board, json!(id), after)?);
    }
    Ok(calls)
}

fn place_column(board: &Board, id: Value, list: &List) -> Result<Send> {
    // A whole number is a place that the column once had; any other falls between its new neighbours.
    let ahead = board.open_lists().filter(|other| other.id != list.id && other.position < list.position).count();
    let others = board.open_lists().filter(|other| other.id != list.id).count();
    let place = if list.position.fract() == 0.0 { (list.position as usize).clamp(1, others + 1) } else { ahead + 1 };
    Ok(send("position", rpc!("changeColumnPosition", project_id: project(board)?, column_id: id, position: place)))
}
