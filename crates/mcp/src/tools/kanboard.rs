//! The tools and arguments for what only Kanboard has. They are offered only where it is in use, since each costs an agent.

use kanbridge_service::Service;

use crate::catalogue::Effect::{Overwrites, Sets};
use crate::catalogue::Tool;

/// A common tool, and what is said of it in place of its usual description.
pub(crate) const SEARCH_HINT: (&str, &str) = (
    "search_tasks",
    "Find cards by words of their title or description, best first. A Kanboard board also takes its own filters, as in assignee:me status:open due:<2030-01-01 color:red.",
);

/// The arguments of a common tool that only Kanboard takes.
pub(crate) fn arguments(tool: &str) -> &'static [&'static str] {
    match tool {
        "create_task" | "update_task_details" => &["color"],
        "update_task_status" => &["swimlane"],
        "manage_board" => &["identifier", "private"],
        "get_board_members" => &["assignable"],
        "get_board_groups" => &["relations"],
        _ => &[],
    }
}

pub(crate) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "edit_comment",
            Overwrites,
            "Kanboard: replace the text of a comment of yours.",
            Service::edit_comment,
        ),
        Tool::new(
            "edit_checklist_item",
            Overwrites,
            "Kanboard: rename, assign or time a subtask, or mark it in progress.",
            Service::edit_checklist_item,
        ),
        Tool::new(
            "link_tasks",
            Sets,
            "Kanboard: add or remove a link. For parents and blockers in one project use update_task_details.",
            Service::link_tasks,
        ),
        Tool::new(
            "transfer_task",
            Overwrites,
            "Kanboard: move or copy a task to another project.",
            Service::transfer_task,
        ),
    ]
}
