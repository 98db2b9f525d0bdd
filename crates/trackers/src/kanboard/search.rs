//! Kanboard's search language: the queries that this client builds, and those that a caller writes.

use std::collections::{BTreeMap, HashSet};

use kanbridge_model::record::{CardRecord, Layout, ListRecord};
use kanbridge_model::{Error, Result};

use super::client::{Client, Rpc, rpc};
use super::wire::{Int, Task};
use super::{projects, task};
use crate::Call;

const KEYS: &str = "assignee category color colour column comment complexity creator desc description id link priority \
    project ref reference score status subtask:assignee swimlane tag title";
const DATE_KEYS: &str = "completed completedrange created createdrange due modified modifiedrange moved movedrange \
    started updated updatedrange";

pub(super) fn search(project: Int, query: &str) -> Rpc {
    rpc!("searchTasks", project_id: project, query: query)
}

/// A search value that matches `text`, and perhaps more.
pub(super) fn pattern(text: &str) -> String {
    phrase(&format!("%{text}"))
}

/// A quote cannot be escaped, so a wildcard stands for it.
pub(super) fn phrase(text: &str) -> String {
    format!("\"{}\"", text.replace(['"', '\\', '\n'], "_"))
}

/// Each key that stands outside quotes, with its value less any spaces.
fn filters(query: &str) -> Vec<(&'static str, String)> {
    let parts = query.split('"').enumerate();
    let parts = parts.map(|(at, part)| if at % 2 == 0 { part.to_owned() } else { part.split_whitespace().collect() });
    let filter = |word: &str| {
        let is_key =
            |key: &&str| word.get(..=key.len()).is_some_and(|head| head.eq_ignore_ascii_case(&format!("{key}:")));
        let key = KEYS.split(' ').chain(DATE_KEYS.split(' ')).find(is_key)?;
        Some((key, word[key.len() + 1..].replace('"', "")))
    };
    Vec::from_iter(parts).join("\"").split_whitespace().filter_map(filter).collect()
}

pub(super) fn has_filters(query: &str) -> bool {
    filters(query).iter().any(|(_, value)| !value.is_empty())
}

/// Refuses a filter that Kanboard would drop, and so find too much.
fn check(key: &str, value: &str) -> Result<()> {
    match (key, value) {
        (_, "") => Err(Error::invalid(format!("{key}: has no value; put one straight after the colon"))),
        ("status", "open" | "closed" | "all" | "0" | "1") => Ok(()),
        ("status", _) => Err(Error::invalid("status: takes open or closed; for a column, use column:\"NAME\"")),
        _ => Ok(()),
    }
}

pub(super) fn filter(client: &Client, call: Call<'_>, project: Int, query: &str) -> Result<(Layout, Vec<CardRecord>)> {
    let filters = filters(query);
    filters.iter().try_for_each(|(key, value)| check(key, value))?;
    let has_date = filters.iter().any(|(key, _)| DATE_KEYS.split(' ').any(|date| date == *key));
    let rpc = search(project, query);
    let mut tasks: Vec<Task> =
        if has_date { client.in_user_zone(rpc, |batch| client.read(call, batch))? } else { client.ask(call, rpc)? };
    tasks.retain(|task| task.project_id == project);
    tasks.sort_by_key(|task| task.id);

    let columns = BTreeMap::from_iter(tasks.iter().map(|task| (task.column_id, &task.column_name.0)));
    let list =
        |(id, name): (Int, &String)| ListRecord { key: id.to_string(), name: name.clone(), ..ListRecord::default() };
    let layout = Layout {
        board: projects::board(client, project, tasks.first().map_or("", |task| &task.project_name.0))?,
        lists: columns.into_iter().map(list).collect(),
        tags: tasks.iter().flat_map(task::single_tags).collect::<HashSet<_>>().into_iter().collect(),
        ..Layout::default()
    };
    let cards = tasks.iter().map(|task| task::record(client, call, task, std::iter::empty()));
    Ok((layout, cards.collect::<Result<_>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_known_key_with_a_value_outside_quotes_makes_a_filter() {
        for query in ["color:red", "login Due:<2030-01-01", "column:\"In review\"", "subtask:assignee:me", "tag:x"] {
            assert!(has_filters(query), "{query}");
        }
        for query in ["login bug", "status: broken", "\"color:red\"", "https://example.com/id:3", "std::fmt", "12"] {
            assert!(!has_filters(query), "{query}");
        }
    }
}
