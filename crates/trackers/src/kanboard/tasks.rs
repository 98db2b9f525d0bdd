//! Every task of a project. One search gives the rows; their tags and links are pieced together in few requests.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use kanbridge_model::record::CardRecord;
use kanbridge_model::{Result, TagKind, Tie, search::fold};
use serde::Deserialize;

use super::client::{Client, rpc};
use super::links::among;
use super::projects::usable_in;
use super::search::{pattern, search};
use super::task::{self, Parts};
use super::wire::{Int, Named, Names, Task, TaskLink};
use crate::{Call, Depth};

/// Asking about this many tasks one by one costs no more than searching for those worth asking about.
const FEW: usize = 2;

/// The keys of each task's tags.
type Labels = HashMap<Int, Vec<String>>;

#[derive(Deserialize)]
struct Lane {
    columns: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    tasks: Vec<Row>,
}

#[derive(Deserialize)]
struct Row {
    id: Int,
    #[serde(default)]
    tags: Vec<Named>,
}

pub(super) fn read(client: &Client, call: Call<'_>, project: Int, depth: Depth) -> Result<Vec<CardRecord>> {
    let mut answers = client.read(call, &[search(project, ""), rpc!("getBoard", project_id: project)])?;
    let (mut tasks, lanes): (Vec<Task>, Vec<Lane>) = (answers.take()?, answers.take()?);
    tasks.sort_by_key(|task| task.id);
    let shown = lanes.into_iter().flat_map(|lane| lane.columns).flat_map(|cell| cell.tasks);
    let mut labels: Labels = shown.map(|row| (row.id, row.tags.iter().map(label_key).collect())).collect();
    let hidden: Vec<&Task> = tasks.iter().filter(|task| !labels.contains_key(&task.id)).collect();
    labels.extend(hidden_labels(client, call, project, &hidden)?);

    let record = |task: &Task| task::record(client, call, task, labels.remove(&task.id).into_iter().flatten());
    let mut cards = tasks.iter().map(record).collect::<Result<Vec<_>>>()?;
    let links = match depth {
        Depth::Whole => add_parts(client, call, &tasks, &mut cards)?,
        _ => telling_links(client, call, project, &tasks)?,
    };
    // In order of id, so a task with several parents gets the first, as it does when read alone.
    let mut parents = HashMap::new();
    for (task, card) in tasks.iter().zip(&mut cards) {
        let links = links.get(&task.id).map_or(&[][..], Vec::as_slice);
        card.blockers = among(Tie::BLOCKED_BY, task, links).map(|blocker| blocker.to_string()).collect();
        for child in among(Tie::PARENT_OF, task, links) {
            parents.entry(child).or_insert(task.id);
        }
    }
    for (task, card) in tasks.iter().zip(&mut cards) {
        card.parent = parents.get(&task.id).map(Int::to_string);
    }
    Ok(cards)
}

fn label_key(tag: &Named) -> String {
    tag.id.tag_key(TagKind::Label)
}

/// The tags of tasks that the board does not show: closed ones, and those in a disabled swimlane.
fn hidden_labels(client: &Client, call: Call<'_>, project: Int, hidden: &[&Task]) -> Result<Labels> {
    let status = if hidden.iter().any(|task| task.is_active.is_set()) { "" } else { "status:closed " };
    let (mut unknown, mut labels): (BTreeSet<Int>, _) = (hidden.iter().map(|task| task.id).collect(), Labels::new());
    let mut tags = Vec::new();
    if unknown.len() > FEW {
        let mut answers = client.read(
            call,
            &[
                search(project, &format!("{status}tag:none")),
                rpc!("getAllTags"),
                rpc!("getTagsByProject", project_id: project),
            ],
        )?;
        for untagged in answers.take::<Vec<Row>>()? {
            unknown.remove(&untagged.id);
        }
        tags = usable_in(
            project,
            answers.take::<Vec<Named>>()?.into_iter().chain(answers.take::<Vec<Named>>()?).collect(),
        );
    }
    if tags.len() < unknown.len() {
        let by_tag = |tag: &Named| search(project, &format!("{status}tag:{}", pattern(&tag.name)));
        let mut answers = client.read(call, &tags.iter().map(by_tag).collect::<Vec<_>>())?;
        let mut matched: HashMap<Int, Vec<&Named>> = HashMap::new();
        for tag in &tags {
            answers.take::<Vec<Row>>()?.into_iter().for_each(|row| matched.entry(row.id).or_default().push(tag));
        }
        for (id, tags) in matched.into_iter().filter(|(_, tags)| !may_be_confused(tags)) {
            labels.extend(unknown.take(&id).map(|id| (id, tags.into_iter().map(label_key).collect())));
        }
    }
    let mut answers =
        client.read(call, &unknown.iter().map(|id| rpc!("getTaskTags", task_id: id)).collect::<Vec<_>>())?;
    for id in unknown {
        labels.insert(id, answers.take::<Names>()?.tags(TagKind::Label).into_iter().map(|tag| tag.key).collect());
    }
    Ok(labels)
}

/// A search for `bug` also finds `debug`, so a task that both searches found may have only the one.
fn may_be_confused(tags: &[&Named]) -> bool {
    let may_find = |sought: &Named, other: &Named| {
        let other = fold(&other.name).replace(' ', "");
        fold(&sought.name).split(' ').all(|piece| other.contains(piece))
    };
    tags.iter().any(|sought| tags.iter().any(|other| sought.id != other.id && may_find(sought, other)))
}

/// The links of the parents and of the blocked tasks, which between them tell all that the model holds.
fn telling_links(
    client: &Client,
    call: Call<'_>,
    project: Int,
    tasks: &[Task],
) -> Result<BTreeMap<Int, Vec<TaskLink>>> {
    let mut linked: Vec<Int> = tasks.iter().filter(|task| task.nb_links.is_set()).map(|task| task.id).collect();
    if linked.len() > FEW {
        let query = format!("link:{:?} link:{:?}", Tie::PARENT_OF, Tie::BLOCKED_BY);
        linked = client.ask::<Vec<Row>>(call, search(project, &query))?.into_iter().map(|row| row.id).collect();
    }
    let batch: Vec<_> = linked.iter().map(|id| rpc!("getAllTaskLinks", task_id: id)).collect();
    Ok(linked.into_iter().zip(client.ask_each(call, &batch)?).collect())
}

/// Returns every task's links.
fn add_parts(
    client: &Client,
    call: Call<'_>,
    tasks: &[Task],
    cards: &mut [CardRecord],
) -> Result<BTreeMap<Int, Vec<TaskLink>>> {
    let mut answers = client.read(call, &tasks.iter().flat_map(Parts::requests).collect::<Vec<_>>())?;
    let add = |(task, card): (&Task, &mut CardRecord)| {
        let parts = Parts::take(task, &mut answers)?;
        card.comments = Some(parts.add_to(client.site()?, task, card));
        Ok((task.id, parts.links))
    };
    tasks.iter().zip(cards).map(add).collect()
}
