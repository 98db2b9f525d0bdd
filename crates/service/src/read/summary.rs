//! The wording of events, whose action names are Trello's on every board.

use kanbridge_model::{Board, EventDetail, Kinds, clip};
use serde_json::{Map, Value};

use crate::view::{json_object, shown_or_id};

/// What an event did, in a few words.
pub(super) fn summary(board: &Board, kinds: Kinds, detail: &EventDetail) -> String {
    let name = |name: &Option<String>| clip(name.as_deref().unwrap_or("another list"), 80).into_owned();
    let old = json_object(detail.old.as_deref()).unwrap_or_default();
    // Some trackers give only the id of the list that a card left.
    let left = || Some(board.find_list(old.get("idList")?.as_str()?).ok()?.name.clone());
    let (list, from) = (name(&detail.list_name), name(&detail.from_name.clone().or_else(left)));
    let new = json_object(detail.new.as_deref()).unwrap_or_default();
    let said = |fields: &Map<String, Value>, key: &str| {
        clip(fields.get(key).and_then(Value::as_str).unwrap_or(""), 80).into_owned()
    };
    let tag = |key: &str| {
        let id = said(&new, key);
        board.tags.iter().find(|tag| tag.public_id() == id).map_or(id.clone(), |tag| shown_or_id(tag).into())
    };
    let by_kind: [(Kinds, &dyn Fn() -> String); 12] = [
        (Kinds::CREATED, &|| format!("created in {list}")),
        (Kinds::MOVED, &|| format!("moved from {from} to {list}")),
        (Kinds::ARCHIVED, &|| "archived".into()),
        (Kinds::RESTORED, &|| "restored".into()),
        (Kinds::COMPLETED, &|| "completed".into()),
        (Kinds::REOPENED, &|| "reopened".into()),
        (Kinds::COMMENTED, &|| "commented".into()),
        (Kinds::DELETED, &|| "deleted".into()),
        (Kinds::LIST_CREATED, &|| format!("added the list {list}")),
        (Kinds::LIST_RENAMED, &|| format!("renamed the list {} to {list}", said(&old, "name"))),
        (Kinds::LIST_ARCHIVED, &|| format!("archived the list {list}")),
        (Kinds::LIST_RESTORED, &|| format!("restored the list {list}")),
    ];
    if let Some((_, words)) = by_kind.into_iter().find(|(kind, _)| kinds.has(*kind)) {
        return words();
    }
    let field = |key: &str| match key {
        "name" => "title".to_owned(),
        "desc" => "description".to_owned(),
        "pos" => "position".to_owned(),
        "due" | "start" => format!("{key} date"),
        "storyPoints" => "points".to_owned(),
        "idLabels" => "labels".to_owned(),
        "idMembers" => "assignees".to_owned(),
        other => clip(other, 40).into_owned(),
    };
    match detail.action.as_str() {
        "addMemberToCard" => format!("assigned {}", tag("idMember")),
        "removeMemberFromCard" => format!("unassigned {}", tag("idMember")),
        "addLabelToCard" => format!("added {}", tag("idLabel")),
        "removeLabelFromCard" => format!("removed {}", tag("idLabel")),
        "addBlockerToCard" => format!("added the blocker #{}", said(&new, "idBlocker")),
        "removeBlockerFromCard" => format!("removed the blocker #{}", said(&new, "idBlocker")),
        "createCheckItem" => format!("added the item {:?}", said(&new, "item")),
        "deleteCheckItem" => format!("removed the item {:?}", said(&new, "item")),
        "updateCheckItem" => format!("changed the item {:?}", said(&new, "item")),
        "updateComment" => "edited a comment".into(),
        "deleteComment" => "removed a comment".into(),
        "addLinkToCard" => "linked to another card".into(),
        "removeLinkFromCard" => "removed a link".into(),
        "updateCheckItemStateOnCard" => {
            format!(
                "{} {:?}",
                if said(&new, "state") == "complete" { "ticked" } else { "unticked" },
                said(&new, "item")
            )
        }
        "claimCard" if new.contains_key("claimedBy") => format!("gave the claim back to {}", said(&new, "claimedBy")),
        "claimCard" if old.contains_key("lapsed") => {
            format!("claimed, after the claim of {} lapsed", said(&old, "claimedBy"))
        }
        "claimCard" if old.contains_key("claimedBy") => format!("took over from {}", said(&old, "claimedBy")),
        "claimCard" => "claimed".into(),
        "addChecklistToCard" => "added a checklist".into(),
        "removeChecklistFromCard" => "removed a checklist".into(),
        "addAttachmentToCard" => "added an attachment".into(),
        "deleteAttachmentFromCard" => "removed an attachment".into(),
        "releaseCard" => format!("ended the claim of {}", said(&old, "claimedBy")),
        "updateList" => format!("changed the list {list}"),
        _ if !old.is_empty() => {
            format!("changed {}", old.keys().take(8).map(|key| field(key)).collect::<Vec<_>>().join(", "))
        }
        other => clip(other, 80).into_owned(),
    }
}
