//! Each write as the requests that make it. A preview shows the very requests that are sent.

use kanbridge_model::guard::Permit;
use kanbridge_model::{Board, Card, Code, Edit, Error, Field, ListId, Result, TagKind, footer};
use serde_json::{Map, Value, json};

use super::client::Client;
use super::reads::segment;
use crate::{Request, Write};

/// Stands for the id of the checklist that the request before makes.
const NEW_CHECKLIST: &str = "{new-checklist}";

pub(super) fn requests(board: &Board, write: Write<'_>) -> Result<Vec<Request>> {
    let marked = |token: Option<&str>, text: &str| token.map_or(text.to_owned(), |token| footer::marked(token, text));
    Ok(match write {
        Write::CreateCard { card, token } => {
            let keys = |kind| board.tags_of(card, kind).map(|tag| tag.public_id()).collect::<Vec<_>>();
            let mut body = json!({ "idList": list_key(board, card.list)?, "name": card.title, "pos": "bottom" });
            let optional = [
                ("desc", json!(marked(token, &card.description))),
                ("start", json!(card.start)),
                ("due", json!(card.due)),
                ("idMembers", json!(keys(TagKind::Member))),
                ("idLabels", json!(keys(TagKind::Label))),
            ];
            for (name, value) in optional {
                if ![Value::Null, json!(""), json!([])].contains(&value) {
                    body[name] = value;
                }
            }
            vec![Request::new("card", "POST", "/cards".into(), body)]
        }
        Write::EditCard { card, edits } => edit_requests(board, card, edits)?,
        Write::Comment { card, text, token, .. } => {
            let path = format!("{}/actions/comments", card_path(card)?);
            vec![Request::new("comment", "POST", path, json!({ "text": marked(token, text) }))]
        }
        Write::AddItems { card, checklist, texts } => {
            let (mut requests, existing) = (Vec::new(), card.checklist(checklist));
            if existing.is_none() {
                let body = json!({ "name": checklist.unwrap_or(Card::DEFAULT_CHECKLIST) });
                requests.push(Request::new("checklist", "POST", format!("{}/checklists", card_path(card)?), body));
            }
            let key = existing.map_or(Ok(NEW_CHECKLIST), |at| segment(&card.checklists[at].id))?;
            requests.extend(texts.iter().map(|text| {
                let label = format!("item {}", kanbridge_model::quoted(text));
                Request::new(
                    &label,
                    "POST",
                    format!("/checklists/{key}/checkItems"),
                    json!({ "name": text, "pos": "bottom" }),
                )
            }));
            requests
        }
        Write::Amend { .. } => return Err(Error::new(Code::Unsupported, "this tool does not work on Trello")),
        Write::AddBoard { name, .. } => vec![Request::new("board", "POST", "/boards".into(), json!({ "name": name }))],
        Write::AddList(list) => {
            let body = json!({ "idBoard": board.key, "name": list.name, "pos": list.position });
            vec![Request::new("list", "POST", "/lists".into(), body)]
        }
        Write::EditList { before, after } => {
            let fields = [
                ("name", json!(before.name), json!(after.name)),
                ("pos", json!(before.position), json!(after.position)),
                ("closed", json!(before.archived), json!(after.archived)),
            ];
            let changed = fields.into_iter().filter(|(_, before, after)| before != after);
            let body: Map<_, _> = changed.map(|(name, _, after)| (name.to_owned(), after)).collect();
            let path = format!("/lists/{}", segment(&after.public_id())?);
            (!body.is_empty()).then(|| Request::new("list", "PUT", path, body.into())).into_iter().collect()
        }
        Write::AddTag(tag) => {
            let body = json!({ "idBoard": board.key, "name": tag.name, "color": "sky" });
            vec![Request::new("label", "POST", "/labels".into(), body)]
        }
    })
}

fn edit_requests(board: &Board, card: &Card, edits: &[Edit]) -> Result<Vec<Request>> {
    let (path, mut body, mut requests) = (card_path(card)?, Map::new(), Vec::new());
    for value in edits.iter().map(|edit| &edit.after).filter(|value| !value.is_local()) {
        let (name, value) = match value {
            Field::Title(title) => ("name", json!(title)),
            Field::Description(description) => ("desc", json!(description)),
            Field::List(list) => {
                body.entry("pos").or_insert(json!("bottom"));
                ("idList", json!(list_key(board, *list)?))
            }
            Field::Position(position) => ("pos", if *position > 0.0 { json!(position) } else { json!("top") }),
            Field::Start(start) => ("start", json!(start)),
            Field::Due(due) => ("due", json!(due)),
            Field::Completed(completed) => ("dueComplete", json!(completed)),
            Field::Archived(archived) => ("closed", json!(archived)),
            // One at a time: a whole set in a PUT would undo what someone else has just added.
            Field::Tag(tag, present) => {
                let tag =
                    board.tag(*tag).ok_or_else(|| Error::unresolved("that label or member is not on the board"))?;
                let set = format!("{path}/{}", if tag.kind == TagKind::Member { "idMembers" } else { "idLabels" });
                let label = format!("{} {:?}", tag.kind, tag.shown());
                requests.push(match present {
                    true => Request::new(&label, "POST", set, json!({ "value": tag.key })),
                    false => {
                        Request::new(&label, "DELETE", format!("{set}/{}", segment(&tag.public_id())?), Value::Null)
                    }
                });
                continue;
            }
            Field::Checked(item, checked) => {
                let body = json!({ "state": if *checked { "complete" } else { "incomplete" } });
                requests.push(Request::new("tick", "PUT", format!("{path}/checkItem/{}", segment(item)?), body));
                continue;
            }
            other => return Err(Error::new(Code::Unsupported, format!("Trello cannot hold {}", other.name()))),
        };
        body.insert(name.to_owned(), value);
    }
    if !body.is_empty() {
        requests.insert(0, Request::new("fields", "PUT", path, body.into()));
    }
    Ok(requests)
}

pub(super) fn send(
    client: &Client,
    permit: &Permit,
    requests: Vec<Request>,
    completed: &mut Vec<String>,
) -> Result<Option<String>> {
    let (mut made, mut checklist) = (None, String::new());
    for mut request in requests {
        request.path = request.path.replace(NEW_CHECKLIST, &checklist);
        made = match client.write::<Value>(permit, &request) {
            Ok(reply) => reply["id"].as_str().map(str::to_owned),
            // Someone else got there first, which leaves the card as it was asked to be.
            Err(error) if error.message.contains("already on the card") => None,
            Err(error) => return Err(error.with("failedStep", &request.label)),
        };
        if request.path.ends_with("/checklists") {
            segment(made.as_deref().unwrap_or_default())?.clone_into(&mut checklist);
        }
        completed.push(request.label);
    }
    Ok(made)
}

/// In a preview, a card that is still to be made has no key.
fn card_path(card: &Card) -> Result<String> {
    Ok(format!("/cards/{}", card.key.as_deref().map_or(Ok("{new-card}"), segment)?))
}

fn list_key(board: &Board, list: ListId) -> Result<String> {
    board.list(list).map(|list| list.public_id()).ok_or_else(|| Error::unresolved("that list is not on the board"))
}
