//! Finding what an earlier call made, by the `reference` that was stored with it.

use kanbridge_model::Result;
use kanbridge_model::record::EventRecord;

use super::client::{Client, rpc};
use super::search::{pattern, search};
use super::wire::{Comment, Int, Task};
use crate::{Call, http};

/// Keeps a token from matching a reference that a person typed.
pub(super) const TOKEN_PREFIX: &str = "ct:";
const LONGEST_REFERENCE: usize = 191;
/// A reference is read one comment at a time, so beyond these newest only a comment with the same text is looked at.
const NEWEST_COMMENTS: usize = 5;

pub(super) fn reference(token: &str) -> String {
    let plain = format!("{TOKEN_PREFIX}{token}");
    if plain.len() <= LONGEST_REFERENCE {
        plain
    } else {
        format!("{TOKEN_PREFIX}{}", http::fingerprint("", &token.into()))
    }
}

/// Only the caller's own: two people can well choose the same token. A copy has the reference too, and is newer.
pub(super) fn find_task(client: &Client, call: Call<'_>, project: Int, token: &str) -> Result<Option<String>> {
    let (me, reference) = (client.user(call)?.id, reference(token));
    let tasks: Vec<Task> = client.ask(call, search(project, &format!("reference:{}", pattern(&reference))))?;
    let made = tasks.iter().filter(|task| task.reference.0 == reference && task.creator_id == me);
    Ok(made.map(|task| task.id).min().map(|id| id.to_string()))
}

pub(super) fn find_comment(
    client: &Client,
    call: Call<'_>,
    comments: &[EventRecord],
    token: &str,
    text: &str,
) -> Result<Option<String>> {
    let (me, reference) = (client.user(call)?.id.to_string(), reference(token));
    let own = comments.iter().rev().filter(|comment| comment.actor.as_ref().is_some_and(|actor| actor.key == me));
    let likely =
        own.enumerate().filter(|(age, comment)| *age < NEWEST_COMMENTS || comment.comment.as_deref() == Some(text));
    let ids = likely.filter_map(|(_, comment)| comment.detail.key.as_deref()).map(Int::of_key);
    let batch = ids.map(|id| Ok(rpc!("getComment", comment_id: id?))).collect::<Result<Vec<_>>>()?;
    let read: Vec<Comment> = client.ask_each(call, &batch)?;
    Ok(read.iter().find(|comment| comment.reference.0 == reference).map(|comment| comment.id.to_string()))
}
