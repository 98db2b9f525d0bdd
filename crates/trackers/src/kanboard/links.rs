//! Links between tasks. Those within a project give parents and blockers; the rest are shown as links.

use kanbridge_model::record::Relative;
use kanbridge_model::{Link, Tie, link_name};

use super::pages;
use super::wire::{Int, Task, TaskLink};

/// The other tasks of the same project that `task` has this relation to.
pub(super) fn among<'a>(relation: &'a str, task: &'a Task, links: &'a [TaskLink]) -> impl Iterator<Item = Int> + 'a {
    links.iter().filter(move |link| link.label == relation && is_beside(task, link)).map(|link| link.task_id)
}

fn is_beside(task: &Task, link: &TaskLink) -> bool {
    link.project_id == task.project_id && link.task_id != task.id
}

fn shapes_work(task: &Task, link: &TaskLink) -> bool {
    is_beside(task, link) && Tie::shapes_work(&link.label)
}

pub(super) fn relatives(task: &Task, links: &[TaskLink]) -> Vec<Relative> {
    let relative = |link: &TaskLink| Relative {
        key: link.task_id.to_string(),
        title: link.title.0.clone(),
        list: link.column_id.to_string(),
        completed: !link.is_active.is_set(),
        is_child: link.label == Tie::PARENT_OF,
        is_blocked: link.label == Tie::BLOCKS,
    };
    links.iter().filter(|link| shapes_work(task, link)).map(relative).collect()
}

/// Kanboard gives the title of a task in another project even to those who may not open it, so that is left out.
pub(super) fn others(site: &str, task: &Task, links: &[TaskLink]) -> Vec<Link> {
    let shown = |link: &TaskLink| {
        let title = if link.project_id == task.project_id { &link.title.0 } else { "(in another project)" };
        Link::new(link_name(&link.label, &link.task_id.to_string(), title), pages::task(site, link.task_id))
    };
    links.iter().filter(|link| !shapes_work(task, link)).map(shown).collect()
}
