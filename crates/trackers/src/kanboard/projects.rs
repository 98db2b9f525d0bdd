//! Projects and their layout: columns, members, tags, swimlanes and categories.

use std::collections::{BTreeMap, HashSet};

use kanbridge_model::record::{BoardRecord, Layout, ListRecord};
use kanbridge_model::{GroupFacts, Result, TagKind};

use super::client::{Client, rpc};
use super::pages;
use super::wire::{Column, Int, Named, Names, Project};
use crate::Call;

pub(super) fn boards(client: &Client, call: Call<'_>) -> Result<Vec<BoardRecord>> {
    let projects: Vec<Project> = client.ask(call, rpc!("getMyProjects"))?;
    projects.iter().map(|project| described(client, project)).collect()
}

pub(super) fn layout(client: &Client, call: Call<'_>, id: Int) -> Result<Layout> {
    let batch = [
        rpc!("getProjectById", project_id: id),
        rpc!("getColumns", project_id: id),
        rpc!("getProjectUsers", project_id: id),
        rpc!("getAllTags"),
        rpc!("getActiveSwimlanes", project_id: id),
        rpc!("getAllCategories", project_id: id),
    ];
    let mut answers = client.read(call, &batch)?;
    let (project, columns): (Project, Vec<Column>) = (answers.take()?, answers.take()?);
    let mut tags = answers.take::<Names>()?.tags(TagKind::Member);
    let mut group_facts = BTreeMap::new();
    for kind in [TagKind::Label, TagKind::Swimlane, TagKind::Category] {
        let mut rows: Vec<Named> = answers.take()?;
        // `getAllTags` leaves out a closed project's own tags.
        if kind == TagKind::Label && !project.is_active.is_set() {
            rows.extend(client.ask::<Vec<Named>>(call, rpc!("getTagsByProject", project_id: id))?);
        }
        for row in usable_in(id, rows) {
            tags.push(row.id.tag(kind, &row.name));
            let facts = |text| (row.id.tag_key(kind), GroupFacts { description: Some(text), ..GroupFacts::default() });
            group_facts.extend(row.description.given().map(facts));
        }
    }
    Ok(Layout { board: described(client, &project)?, lists: lists(columns), tags, group_facts })
}

/// A tag of no project is global. Only `getAllTags` lists those, and it lists other projects' too.
pub(super) fn usable_in(project: Int, mut rows: Vec<Named>) -> Vec<Named> {
    let mut seen = HashSet::new();
    rows.retain(|row| (!row.project_id.is_set() || row.project_id == project) && seen.insert(row.id));
    rows
}

fn described(client: &Client, project: &Project) -> Result<BoardRecord> {
    Ok(BoardRecord {
        closed: !project.is_active.is_set(),
        description: project.description.given(),
        // One that is a number would pass for another project's id.
        short_link: project.identifier.given().filter(|code| code.parse::<u64>().is_err()),
        ..board(client, project.id, &project.name)?
    })
}

/// As much as a task tells of its project.
pub(super) fn board(client: &Client, id: Int, name: &str) -> Result<BoardRecord> {
    let url = Some(pages::board(client.site()?, id));
    Ok(BoardRecord { key: id.to_string(), name: name.to_owned(), url, ..BoardRecord::default() })
}

pub(super) fn lists(columns: Vec<Column>) -> Vec<ListRecord> {
    let list = |column: Column| ListRecord {
        key: column.id.to_string(),
        name: column.title,
        position: column.position.0 as f64,
        wip_limit: u32::try_from(column.task_limit.0).ok().filter(|limit| *limit > 0),
        description: column.description.given(),
        ..ListRecord::default()
    };
    columns.into_iter().map(list).collect()
}
