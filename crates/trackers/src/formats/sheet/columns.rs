//! What a column holds, by its heading.

use kanbridge_model::TagKind;
use kanbridge_model::search::fold;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Column {
    Id,
    Title,
    Status,
    StatusCategory,
    Description,
    Priority,
    Points,
    Estimate,
    Start,
    Due,
    Tags(TagKind),
    Parent,
    BlockedBy,
    Checklist,
    Links,
    Completed,
    Archived,
    ListArchived,
    Created,
    Updated,
    Closed,
    Url,
    BoardId,
    BoardName,
    /// Says nothing that another column does not.
    Redundant,
}

/// Each column with the heading that we write, if we do, and then others, folded and the likeliest first.
pub(super) const COLUMNS: &[(Column, &str, &str)] = &[
    (Column::Id, "ID", "card id,task id,issue id,key,issue key,number,no"),
    (Column::Title, "Title", "card name,task name,summary,task title,card title,task,name,card,subject,item"),
    (Column::Status, "Status", "list name,list,state,column,stage,section column,section,bucket name"),
    (Column::StatusCategory, "Status Category", ""),
    (Column::Description, "Description", "card description,notes,details,body,desc"),
    (Column::Priority, "Priority", ""),
    (Column::Points, "Points", "story points,storypoints,custom field story points"),
    (Column::Estimate, "Estimate", ""),
    (Column::Start, "Start Date", "start,startdate"),
    (Column::Due, "Due Date", "due,duedate,deadline,due on"),
    (Column::Tags(TagKind::Member), "Assignees", "assignee,members,assigned to,owner"),
    (Column::Tags(TagKind::Label), "Labels", "label,tags,tag"),
    (Column::Tags(TagKind::Cycle), "Cycle", "sprint,iteration"),
    (Column::Tags(TagKind::Module), "Module", "milestone"),
    (Column::Tags(TagKind::Swimlane), "Swimlane", ""),
    (Column::Tags(TagKind::Category), "Category", "type,issue type"),
    (Column::Parent, "Parent", "parent id,parentid,parent task"),
    (Column::BlockedBy, "Blocked By", "blockedby,depends on,dependencies,blocked by dependencies"),
    (Column::Checklist, "Checklist", ""),
    (Column::Links, "Links", "attachment links"),
    (Column::Completed, "Completed", "due complete,done,complete"),
    (Column::Archived, "Archived", ""),
    (Column::Created, "Created", "created at,created date,createdat"),
    (Column::Updated, "Updated", "last activity date,updated at,last modified"),
    (Column::Closed, "Closed At", "closedat,completed at,completed date,resolved"),
    (Column::Url, "URL", "card url"),
    (Column::ListArchived, "List Archived", ""),
    (Column::BoardId, "", "board id"),
    (Column::BoardName, "", "board name"),
    (Column::Redundant, "", "list id,attachment count"),
];

impl Column {
    /// With the heading's rank among those that can mean the column.
    pub(super) fn headed(heading: &str) -> Option<(Self, usize)> {
        let heading =
            Some(heading).filter(|heading| heading.len() < 100).map(fold).filter(|heading| !heading.is_empty())?;
        COLUMNS.iter().find_map(|(column, own, others)| {
            let rank =
                [*own].into_iter().chain(others.split(',')).position(|name| name.eq_ignore_ascii_case(&heading))?;
            Some((*column, rank))
        })
    }

    /// Some tools write a column for each of a card's labels.
    pub(super) fn repeats(self) -> bool {
        matches!(self, Self::Tags(_) | Self::BlockedBy | Self::Links | Self::Redundant)
    }

    pub(super) fn holds_dates(self) -> bool {
        matches!(self, Self::Start | Self::Due | Self::Created | Self::Updated | Self::Closed | Self::Completed)
    }
}
