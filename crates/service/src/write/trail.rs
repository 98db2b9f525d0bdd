//! The audit log's lines: one for each step that ran, and one for each call that was refused or failed.

use std::ops::Range;

use kanbridge_model::{Error, Op, Outcome, Result, Verb};
use kanbridge_store::Tx;
use serde_json::{Map, Value, json};

use super::Job;
use super::site::Subject;
use super::steps::object;
use super::work::Work;
use crate::view::{public_id, short};

pub(super) type Line = Map<String, Value>;

impl Job<'_> {
    pub(super) fn audit_lines(&self, tx: &Tx<'_>, work: &Work, steps: Range<usize>) -> Result<Vec<Line>> {
        let (board, mut lines) = (self.board(tx, work.change.board)?, Vec::new());
        for entry in work.entries[steps].iter().filter(|entry| !entry.step.is_incidental()) {
            let mut details = self.details(tx, &board, work, entry)?;
            let id = entry.card.map_or_else(|| Ok(board.public_id().to_owned()), |card| public_id(tx, &board, card))?;
            let mut line = self.line(json!(entry.step.verb), true, json!(id));
            line.extend(object(
                json!({ "outcome": entry.outcome, "changeId": work.change.id, "board": board.public_id() }),
            ));
            line.extend(entry.step.undoes.map(|step| ("undoes".to_owned(), json!(step.change))));
            let more = match (&entry.step.op, entry.card) {
                (Op::Create(planned), Some(id)) => {
                    details.clear();
                    let url =
                        if board.is_built_in() { Some(self.service.card_page(id)) } else { tx.brief_card(id)?.url };
                    let scope = json!({ "board": board.public_id(), "list": board.list(planned.list).map(|list| list.public_id()) });
                    json!({ "url": url, "name": short(&planned.title), "clientToken": self.token, "scope": scope })
                }
                (Op::Comment { .. }, _) => json!({ "clientToken": self.token }),
                _ if entry.outcome == Outcome::Skipped => json!({ "warning": details.remove("reason") }),
                _ if entry.step.verb == Verb::SetDue => json!({ "due": details.get("newDue") }),
                _ => details.get("username").map(|name| json!({ "userAlias": name })).unwrap_or_default(),
            };
            // `targetList` may be an id, which tells a reader nothing.
            let target = details.get("targetList").and_then(Value::as_str);
            let target = board.lists.iter().find(|list| Some(&*list.public_id()) == target);
            line.extend(target.map(|list| ("listName".to_owned(), json!(short(&list.name)))));
            for (key, value) in object(more).into_iter().chain(details) {
                line.entry(key).or_insert(value);
            }
            lines.push(line);
        }
        Ok(lines)
    }

    pub(super) fn log_failure(&self, error: &Error) {
        let id = match self.request.subject {
            Subject::Card(text) => json!(short(text)),
            _ => error.details.get("partialCard").map(|card| card["id"].clone()).unwrap_or_default(),
        };
        let verb = error.details.get("verb").filter(|verb| !verb.is_null()).cloned();
        let mut line = self.line(
            verb.unwrap_or_else(|| json!(self.request.verb.map_or(self.request.tool.word(), Verb::word))),
            false,
            id,
        );
        line.extend(object(json!({ "code": error.code, "message": short(&error.message) })));
        line.extend(error.details.get("changeId").map(|change| ("changeId".to_owned(), change.clone())));
        line.extend(self.token.map(|token| ("clientToken".to_owned(), json!(short(token)))));
        if let Ok(log) = self.service.audit_log(self.tracker.get()) {
            log.append([line]);
        }
    }

    fn line(&self, verb: Value, ok: bool, id: Value) -> Line {
        let (tool, session) = (self.tracker.get(), self.caller.session());
        let mut line = object(json!({
            "ts": self.service.now().at, "verb": verb, "tool": tool, "ok": ok, "id": id, "session": session,
            "actor": self.caller.shown(),
        }));
        if self.service.settings.stateless {
            line.insert("user".into(), json!(self.service.confirmed_user(tool)));
        }
        line
    }
}
