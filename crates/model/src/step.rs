//! One step of a plan: the verb that a policy judges, and the change itself. The ledger stores these.

use serde::{Deserialize, Serialize};

use crate::{Amendment, Card, CardId, ChangeId, Edit, List, ListId, Tag, TrackerKind};

crate::words! {
    Verb {
        Create = "task.create",
        Move = "task.move",
        Check = "checklist.check",
        Close = "task.close",
        SetDue = "task.due-date.set",
        Assign = "task.assignee.add",
        Comment = "task.comment.add",
        Edit = "task.edit",
        Label = "task.label",
        Unassign = "task.assignee.remove",
        Reopen = "task.reopen",
        Archive = "task.archive",
        EditChecklist = "checklist.edit",
        EditBoard = "board.edit",
    }
}

crate::words! {
    /// The call that made a change. The ledger stores these words.
    WriteTool {
        CreateTask = "create_task",
        UpdateTaskStatus = "update_task_status",
        UpdateTaskDetails = "update_task_details",
        BreakDownTask = "break_down_task",
        AddComment = "add_comment",
        UpdateChecklist = "update_checklist",
        StartTask = "start_task",
        FinishTask = "finish_task",
        Undo = "undo",
        ManageBoard = "manage_board",
        EditComment = "edit_comment",
        EditChecklistItem = "edit_checklist_item",
        LinkTasks = "link_tasks",
        TransferTask = "transfer_task",
    }
}

impl Verb {
    /// The seven verbs of a card's life, which only add to it. The rest can overwrite or hide someone's work.
    pub(crate) fn is_routine(self) -> bool {
        matches!(
            self,
            Self::Create | Self::Move | Self::Check | Self::Close | Self::SetDue | Self::Assign | Self::Comment
        )
    }
}

crate::words! {
    Outcome {
        Planned = "planned",
        Applied = "applied",
        Unchanged = "unchanged",
        Skipped = "skipped",
        Unverified = "unverified",
        Unknown = "unknown",
        Partial = "partial",
        Failed = "failed",
    }
}

impl Outcome {
    /// A retry has nothing left to do for this step.
    pub fn is_settled(self) -> bool {
        matches!(self, Self::Applied | Self::Unchanged | Self::Skipped | Self::Unverified)
    }

    pub fn may_have_applied(self) -> bool {
        matches!(self, Self::Applied | Self::Unverified | Self::Unknown | Self::Partial)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub verb: Verb,
    pub op: Op,
    /// The list that must be in scope.
    pub lands_in: Option<ListId>,
    pub undoes: Option<StepId>,
}

/// A step's place in the ledger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepId {
    pub change: ChangeId,
    pub number: i64,
}

impl Step {
    pub fn new(verb: Verb, op: Op) -> Self {
        Self { verb, op, lands_in: None, undoes: None }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Op {
    /// The card's id is given when the step is applied.
    Create(Box<Card>),
    /// With no edits, the card was already as asked.
    Edit {
        card: CardId,
        edits: Vec<Edit>,
    },
    Comment {
        card: CardId,
        text: String,
        #[serde(default)]
        style: CommentStyle,
    },
    AddItem {
        card: CardId,
        checklist: Option<String>,
        text: String,
        /// What later steps call the item until it has a real id.
        item: String,
    },
    Amend {
        card: CardId,
        amendment: Amendment,
    },
    AddBoard {
        name: String,
        #[serde(default)]
        options: BoardOptions,
    },
    AddList(List),
    EditList {
        before: List,
        after: List,
    },
    AddTag(Tag),
    /// Left undone, without failing the plan.
    Skip {
        card: Option<CardId>,
        reason: String,
    },
}

/// What some trackers take for a new board besides its name.
#[derive(Debug, Default, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BoardOptions {
    pub description: Option<String>,
    pub identifier: Option<String>,
    /// Only its maker sees it.
    pub private: Option<bool>,
}

/// For trackers that keep comments as HTML and can show them to outsiders.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommentStyle {
    /// People outside the team may see it.
    pub public: bool,
    /// The text is HTML already, so it is not escaped.
    pub html: bool,
}

impl Op {
    pub fn card(&self) -> Option<CardId> {
        match self {
            Self::Edit { card, .. } | Self::Comment { card, .. } | Self::AddItem { card, .. } => Some(*card),
            Self::Amend { card, .. } => Some(*card),
            Self::Skip { card, .. } => *card,
            _ => None,
        }
    }

    /// The outcome of a step that has nothing to apply.
    pub fn idle_outcome(&self) -> Option<Outcome> {
        match self {
            Self::Edit { edits, .. } if edits.is_empty() => Some(Outcome::Unchanged),
            Self::EditList { before, after } if before == after => Some(Outcome::Unchanged),
            Self::Skip { .. } => Some(Outcome::Skipped),
            _ => None,
        }
    }

    /// Changes only what the store says about a remote list, so it needs no write access to the tracker.
    pub fn is_list_setting(&self, tracker: TrackerKind) -> bool {
        matches!(self, Self::EditList { before, after }
            if (&before.name, before.position, before.archived) == (&after.name, after.position, after.archived)
                && before.description == after.description
                && (before.wip_limit == after.wip_limit || !tracker.capabilities().wip_limits))
    }
}
