//! Which number stands for which kind of link. An administrator can change that, and nobody else may list it.
//!
//! Others learn it from the links that exist, or go by a new install's numbers and check what came of it.

use std::collections::BTreeSet;

use kanbridge_model::{Error, Result, Tie, quoted, same_name};
use serde::Deserialize;

use super::client::{Client, LONGEST_BATCH, rpc};
use super::search::{phrase, search};
use super::wire::{Int, Task, TaskLink};
use crate::{Call, LinkType};

/// Numbered from 1.
const STANDARD: [&str; 11] = [
    "relates to",
    Tie::BLOCKS,
    Tie::BLOCKED_BY,
    "duplicates",
    "is duplicated by",
    Tie::CHILD_OF,
    Tie::PARENT_OF,
    "targets milestone",
    "is a milestone of",
    "fixes",
    "is fixed by",
];

#[derive(Deserialize)]
struct Row {
    id: Int,
    label: String,
}

#[derive(Deserialize)]
struct Typed {
    link_id: Int,
}

pub(super) fn list(client: &Client, call: Call<'_>, project: Int) -> Result<Vec<LinkType>> {
    if let Some(all) = all(client, call)? {
        return Ok(all);
    }
    let seen: BTreeSet<String> =
        in_use(client, call, project, "%", LONGEST_BATCH)?.into_iter().map(|link| link.label).collect();
    let unseen = STANDARD.into_iter().filter(|name| !seen.contains(*name)).map(|name| (name.to_owned(), true));
    let names = seen.iter().map(|name| (name.clone(), false)).chain(unseen);
    Ok(names.map(|(name, assumed)| LinkType { name, number: None, assumed }).collect())
}

/// The number to send for a relation.
pub(super) fn number(client: &Client, project: Int, name: &str) -> Result<u32> {
    let call = Call::STEADY;
    let unknown = format!("no link type is called {}", quoted(name));
    if let Some(all) = all(client, call)? {
        let found = all.iter().find(|relation| same_name(&relation.name, name)).and_then(|relation| relation.number);
        return found
            .ok_or_else(|| Error::choose(&unknown, &Vec::from_iter(all.into_iter().map(|relation| relation.name))));
    }
    if let Some((number, _)) = (1..).zip(STANDARD).find(|(_, standard)| same_name(standard, name)) {
        return Ok(number);
    }
    match in_use(client, call, project, name, 1)?.iter().find(|link| same_name(&link.label, name)) {
        Some(link) => number_of(client, call, link),
        None => {
            let problem = format!(
                "{unknown} among the standard ones and this project's links (any other goes by its number, which an administrator can tell)"
            );
            Err(Error::choose(
                &problem,
                &Vec::from_iter(list(client, call, project)?.into_iter().map(|relation| relation.name)),
            ))
        }
    }
}

/// The task's link that `tie` means.
pub(super) fn find(client: &Client, call: Call<'_>, task: Int, tie: &Tie) -> Result<Option<TaskLink>> {
    let (other, links): (_, Vec<TaskLink>) =
        (Int::of_key(&tie.other)?, client.ask(call, rpc!("getAllTaskLinks", task_id: task))?);
    for link in links.into_iter().filter(|link| link.task_id == other) {
        let is_it = if tie.is_named() {
            same_name(&link.label, &tie.relation)
        } else {
            Some(number_of(client, call, &link)?) == tie.number
        };
        if is_it {
            return Ok(Some(link));
        }
    }
    Ok(None)
}

pub(super) fn identify(client: &Client, call: Call<'_>, project: Int, task: Int, tie: &Tie) -> Result<Option<Tie>> {
    let Some(link) = find(client, call, task, tie)? else { return Ok(None) };
    check_is_plain(project, &link)?;
    let number = tie.number.map_or_else(|| number_of(client, call, &link), Ok)?;
    Ok(Some(Tie { relation: link.label, number: Some(number), ..tie.clone() }))
}

/// Whether a link that was made by number is the one that `tie` asked for.
pub(super) fn check_made(project: Int, link: &TaskLink, tie: &Tie) -> Result<()> {
    if !tie.is_named() {
        return check_is_plain(project, link);
    }
    if same_name(&link.label, &tie.relation) {
        return Ok(());
    }
    Err(Error::unresolved(format!(
        "an administrator has changed the link types: the usual number of {} now means {}, so the link was taken back; \
         link_tasks takes the type's present name or number",
        quoted(&tie.relation),
        quoted(&link.label)
    )))
}

fn check_is_plain(project: Int, link: &TaskLink) -> Result<()> {
    let shapes_work = link.project_id == project && Tie::shapes_work(&link.label);
    if shapes_work { Err(Tie::belongs_to_details(&link.label)) } else { Ok(()) }
}

/// `None` for a user who may not list them.
fn all(client: &Client, call: Call<'_>) -> Result<Option<Vec<LinkType>>> {
    if client.user(call)?.role != "app-admin" {
        return Ok(None);
    }
    let relation = |row: Row| LinkType { name: row.label, number: row.id.0.try_into().ok(), assumed: false };
    Ok(Some(client.ask::<Vec<Row>>(call, rpc!("getAllLinks"))?.into_iter().map(relation).collect()))
}

/// The links of the `most` newest tasks that have one called `name`.
fn in_use(client: &Client, call: Call<'_>, project: Int, name: &str, most: usize) -> Result<Vec<TaskLink>> {
    let mut tasks: Vec<Task> = client.ask(call, search(project, &format!("link:{}", phrase(name))))?;
    tasks.sort_by_key(|task| task.id);
    let batch = Vec::from_iter(tasks.iter().rev().take(most).map(|task| rpc!("getAllTaskLinks", task_id: task.id)));
    Ok(client.ask_each::<Vec<TaskLink>>(call, &batch)?.into_iter().flatten().collect())
}

fn number_of(client: &Client, call: Call<'_>, link: &TaskLink) -> Result<u32> {
    client.ask::<Typed>(call, rpc!("getTaskLinkById", task_link_id: link.id)).map(|typed| typed.link_id.0 as u32)
}
