//! One task. Its row in a search counts its comments, subtasks, links and files, so only those that exist are fetched.

use kanbridge_model::record::{CardRecord, EventRecord, Layout, TagRecord};
use kanbridge_model::{Card, Checklist, Error, Extras, Item, Link, Result, TagKind, Tie};

use super::client::{Answers, Client, Rpc, rpc};
use super::search::search;
use super::wire::{self, Comment, File, Int, Names, Subtask, Task, TaskLink};
use super::{activity, links, pages, projects, retries, values};
use crate::{Beside, Call, CardReport, Glance};

pub(super) const SUBTASK_STARTED: i64 = 1;
pub(super) const SUBTASK_DONE: i64 = 2;

/// What hangs on a task.
pub(super) struct Parts {
    subtasks: Vec<Subtask>,
    files: Vec<File>,
    pub links: Vec<TaskLink>,
    comments: Vec<Comment>,
}

pub(super) fn project_of(client: &Client, call: Call<'_>, id: Int) -> Result<Int> {
    client.ask::<Task>(call, rpc!("getTask", task_id: id)).map(|task| task.project_id)
}

pub(super) fn comments(client: &Client, call: Call<'_>, id: Int) -> Result<Vec<EventRecord>> {
    let (task, comments) = (Task { id, ..Task::default() }, rpc!("getAllComments", task_id: id));
    Ok(client
        .ask::<Vec<Comment>>(call, comments)?
        .iter()
        .map(|comment| activity::comment_event(&task, comment))
        .collect())
}

/// `None` if the task is not in `project`.
pub(super) fn read(
    client: &Client,
    call: Call<'_>,
    project: Int,
    id: Int,
    with_lists: bool,
    beside: Beside,
) -> Result<Option<Glance>> {
    let mut batch = vec![rpc!("getTaskTags", task_id: id), search(project, &format!("id:{id}"))];
    batch.extend(with_lists.then(|| rpc!("getColumns", project_id: project)));
    batch.extend((beside.events > 0).then(|| activity::request(project)));
    let mut answers = client.read(call, &batch)?;
    let mut tags = answers.take::<Names>()?.tags(TagKind::Label);
    let Some(mut task) = answers.take::<Vec<Task>>()?.into_iter().find(|task| task.id == id) else { return Ok(None) };
    let lists = projects::lists(answers.take_if(with_lists)?);
    // The task is worth showing even where its project's activity cannot be understood.
    let page = (beside.events > 0).then(|| activity::take(&mut answers).ok()).flatten();
    let events = page.map(|page| page.events).unwrap_or_default();
    let key = Some(id.to_string());
    let events = events.into_iter().rev().filter(|event| event.card == key).take(beside.events).collect();
    if !beside.comments {
        task.nb_comments = Int(0);
    }
    let parts = Parts::take(&task, &mut client.read(call, &Parts::requests(&task))?)?;

    let mut card = record(client, call, &task, tags.iter().map(|tag| tag.key.clone()))?;
    card.parent = links::among(Tie::CHILD_OF, &task, &parts.links).min().map(|parent| parent.to_string());
    card.blockers = links::among(Tie::BLOCKED_BY, &task, &parts.links).map(|blocker| blocker.to_string()).collect();
    let relatives = Some(links::relatives(&task, &parts.links));
    let comments = Some(parts.add_to(client.site()?, &task, &mut card)).filter(|_| beside.comments);
    tags.extend(single_tags(&task));
    let assigned = parts.subtasks.iter().filter(|subtask| subtask.user_id.is_set());
    tags.extend(assigned.map(|subtask| wire::member(subtask.user_id, &subtask.name, &subtask.username.0)));
    let board = projects::board(client, project, &task.project_name.0)?;
    let card = CardReport { board: board.key.clone(), card, comments, relatives };
    Ok(Some(Glance { card, layout: Layout { board, lists, tags, ..Layout::default() }, events }))
}

pub(super) fn moved_meanwhile(id: Int) -> Error {
    Error::unresolved(format!("task {id} has just left its project; ask for it again"))
}

/// Without its links to other tasks or anything else that hangs on it.
pub(super) fn record(
    client: &Client,
    call: Call<'_>,
    task: &Task,
    labels: impl Iterator<Item = String>,
) -> Result<CardRecord> {
    let (zone, completed) = (|| client.zone(call), !task.is_active.is_set());
    let labels = labels.map(|key| (TagKind::Label, key));
    Ok(CardRecord {
        key: task.id.to_string(),
        url: Some(pages::task(client.site()?, task.id)),
        title: task.title.0.clone(),
        list: task.column_id.to_string(),
        position: task.position.0 as f64,
        points: task.score.is_set().then_some(task.score.0 as f64),
        priority: values::priority(task.priority),
        estimate: values::estimate(task.time_estimated.0),
        extras: Extras {
            color: task.color_id.given(),
            time_spent: values::estimate(task.time_spent.0),
            reference: task.reference.given().filter(|reference| !reference.starts_with(retries::TOKEN_PREFIX)),
        },
        start: values::START.read(task.date_started, zone)?,
        due: values::DUE.read(task.date_due, zone)?,
        completed,
        closed_at: Some(if completed { task.date_completed } else { task.date_moved })
            .filter(|at| at.is_set())
            .map(Int::time),
        created_at: task.date_creation.time(),
        active_at: task.date_modification.max(task.date_creation).time(),
        tags: single_tags(task).map(|tag| (tag.kind, tag.key)).chain(labels).collect(),
        description: Some(task.description.0.clone()),
        ..CardRecord::default()
    })
}

pub(super) fn single_tags(task: &Task) -> impl Iterator<Item = TagRecord> {
    let tags = [
        (task.owner_id, wire::member(task.owner_id, &task.assignee_name, &task.assignee_username.0)),
        (task.swimlane_id, task.swimlane_id.tag(TagKind::Swimlane, &task.swimlane_name.0)),
        (task.category_id, task.category_id.tag(TagKind::Category, &task.category_name.0)),
    ];
    tags.into_iter().filter_map(|(id, tag)| id.is_set().then_some(tag))
}

impl Parts {
    pub(super) fn requests(task: &Task) -> Vec<Rpc> {
        let requests = [
            (task.nb_subtasks, rpc!("getAllSubtasks", task_id: task.id)),
            (task.nb_files, rpc!("getAllTaskFiles", task_id: task.id)),
            (task.nb_links, rpc!("getAllTaskLinks", task_id: task.id)),
            (task.nb_comments, rpc!("getAllComments", task_id: task.id)),
        ];
        requests.into_iter().filter_map(|(count, rpc)| count.is_set().then_some(rpc)).collect()
    }

    pub(super) fn take(task: &Task, answers: &mut Answers) -> Result<Self> {
        Ok(Self {
            subtasks: answers.take_if(task.nb_subtasks.is_set())?,
            files: answers.take_if(task.nb_files.is_set())?,
            links: answers.take_if(task.nb_links.is_set())?,
            comments: answers.take_if(task.nb_comments.is_set())?,
        })
    }

    /// Gives the card its checklist and links, and returns its comments.
    pub(super) fn add_to(&self, site: &str, task: &Task, card: &mut CardRecord) -> Vec<EventRecord> {
        let item = |subtask: &Subtask| Item {
            id: subtask.id.to_string(),
            text: subtask.title.clone(),
            checked: subtask.status.0 == SUBTASK_DONE,
            removed: false,
            started: subtask.status.0 == SUBTASK_STARTED,
            assignee: subtask.user_id.is_set().then(|| subtask.user_id.to_string()),
            estimate: values::estimate(subtask.time_estimated.0),
            time_spent: values::estimate(subtask.time_spent.0),
        };
        let items: Vec<Item> = self.subtasks.iter().map(item).collect();
        let checklist = Checklist { id: "subtasks".into(), name: Card::DEFAULT_CHECKLIST.into(), items };
        card.checklists = Some(Some(checklist).into_iter().filter(|list| !list.items.is_empty()).collect());
        let file = |file: &File| {
            let by = file.user_name.given().or(file.username.given()).map(|name| format!(", by {name}"));
            let about = Some(format!("{} bytes, {}{}", file.size, file.date.time(), by.unwrap_or_default()));
            Link { name: file.name.clone(), url: pages::file(site, task.id, file.id), about }
        };
        card.links = Some(self.files.iter().map(file).chain(links::others(site, task, &self.links)).collect());
        self.comments.iter().map(|comment| activity::comment_event(task, comment)).collect()
    }
}
