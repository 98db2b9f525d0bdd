//! Words for Kanboard's refusals, which come with no reason.

use kanbridge_model::advice::LIST_ALL;
use kanbridge_model::{Code, Error};

use super::client::Rpc;

/// Kanboard says 403 both for what is forbidden and for what does not exist.
pub(super) fn unreadable(rpcs: &[Rpc]) -> Error {
    let named =
        |what: &str| rpcs.iter().find_map(|rpc| Some(format!("{what} {}", rpc.params.get(format!("{what}_id"))?)));
    let subject = named("task").or_else(|| named("project")).unwrap_or_else(|| "such thing".into());
    Error::unresolved(format!("Kanboard has no {subject} that this user may open; {LIST_ALL}"))
}

pub(super) fn forbidden(rpcs: &[Rpc]) -> Error {
    let what = rpcs.last().map_or("", |rpc| rpc.method);
    let advice = match what {
        "createProject" => "only a manager can make a team's project, so leave out private and identifier",
        _ => "ask a manager of the project for the role it needs",
    };
    Error::new(Code::AuthError, format!("Kanboard forbids {what} to this user; {advice}"))
}

pub(super) fn likely_cause(method: &str) -> &'static str {
    match method {
        "createTask" | "updateTask" => "the assignee may be only a viewer of the project, or a value is not valid",
        "createTaskLink" => "there may be no link type of that number, or the link exists already",
        "updateComment" => "only its author can edit a comment",
        "createProject" => "the identifier may be taken, or is not up to 50 letters and digits",
        "createMyPrivateProject" => "personal projects are switched off; ask an administrator for a project",
        "addColumn" | "updateColumn" | "addSwimlane" | "createCategory" | "createTag" => "the name may be taken",
        _ => "Kanboard gives no reason",
    }
}
