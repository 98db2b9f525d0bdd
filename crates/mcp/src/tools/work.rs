//! The tools that change a board, and the one that says what to change next.

use kanbridge_service::Service;

use crate::catalogue::Effect::{Adds, Overwrites, Reads, Sets};
use crate::catalogue::Tool;

pub(super) fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "suggest_next_task",
            Reads,
            "The cards ready to work on, best first, with the factors of each score.",
            Service::suggest_next_task,
        ),
        Tool::new(
            "create_task",
            Adds,
            "Create a card. status is a list. A built-in board adds unknown labels and assignees.",
            Service::create_task,
        ),
        Tool::new(
            "update_task_status",
            Sets,
            "Move a card to a list. A parent cannot close before its subtasks.",
            Service::update_task_status,
        ),
        Tool::new(
            "update_task_details",
            Overwrites,
            "Edit, complete or archive a card. Fields left out stay. labels and the like replace the set; add* and remove* keep the rest.",
            Service::update_task_details,
        ),
        Tool::new("break_down_task", Adds, "Add subtasks to a card.", Service::break_down_task),
        Tool::new("add_comment", Adds, "Comment on a card.", Service::add_comment),
        Tool::new(
            "update_checklist",
            Overwrites,
            "Add, tick, untick or remove checklist items, by text or id.",
            Service::update_checklist,
        ),
        Tool::new(
            "start_task",
            Adds,
            "Claim a card and move it to work in progress. With no taskId, take the best ready card, whoever is assigned, or get card: null. Pass agent to keep the claim across restarts.",
            Service::start_task,
        ),
        Tool::new(
            "finish_task",
            Adds,
            "End work on a card. done: comment and close. failed: comment, and offer it to nobody until it is moved. released: let go.",
            Service::finish_task,
        ),
        Tool::new(
            "undo",
            Overwrites,
            "Reverse a change, a whole session, or with neither your last change. Later edits by others are left alone.",
            Service::undo,
        ),
        Tool::new(
            "manage_board",
            Overwrites,
            "Create a board, or add a list or a label. update_list sets the name, description, position, archived, category or wipLimit of listId.",
            Service::manage_board,
        ),
    ]
}
