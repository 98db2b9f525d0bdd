//! A `clientToken` on Plane: it is stored as the `external_id` of what it made, where a retry finds it.

use kanbridge_model::record::{EventRecord, TagRecord};
use kanbridge_model::{Code, Error, Result};
use serde_json::Value;

use super::Plane;
use super::items::is_missing;
use super::names::{Id, encoded};
use super::wire::{Comment, Expanded, Item};
use crate::{Call, Tracker};

/// The field of a comment's event that holds the token.
pub(super) const IN_EVENT: &str = "clientToken";
const SOURCE: &str = "kanbridge";

/// The fields to add to the request that makes the item.
pub(super) fn for_item(token: &str) -> [(String, Value); 2] {
    [("external_source".into(), SOURCE.into()), ("external_id".into(), token.into())]
}

/// Plane wants these unique in the project, and a token need only be so on its card.
pub(super) fn for_comment(item: &Id, token: &str) -> [(String, Value); 2] {
    for_item(&format!("{item}:{token}"))
}

pub(super) fn of_comment(comment: &Comment) -> Option<&str> {
    let id = comment.external_id.as_deref().filter(|_| comment.external_source.as_deref() == Some(SOURCE))?;
    id.split_once(':').map(|(_, token)| token)
}

impl Plane {
    pub(super) fn item_made_with(&self, call: Call<'_>, board: &str, token: &str) -> Result<Option<String>> {
        let (place, _) = self.project_keyed(call, board)?;
        let query = format!("external_source={SOURCE}&external_id={}", encoded(token));
        match self.client.get::<Item>(call, &place.path("work-items"), &query) {
            Err(error) if is_missing(&error) => Ok(None),
            item => {
                let mut item = item?;
                self.check_author(call, item.created_by.take().and_then(Expanded::record).as_ref())?;
                Ok(Some(self.remember(&place, &item)))
            }
        }
    }

    pub(super) fn comment_made_with(
        &self,
        call: Call<'_>,
        comments: &[EventRecord],
        token: &str,
    ) -> Result<Option<String>> {
        let has_token = |comment: &&EventRecord| {
            let about = comment.detail.new.as_deref().and_then(|about| serde_json::from_str::<Value>(about).ok());
            about.is_some_and(|about| about[IN_EVENT] == token)
        };
        let Some(comment) = comments.iter().find(has_token) else { return Ok(None) };
        self.check_author(call, comment.actor.as_deref()).map(|()| comment.detail.key.clone())
    }

    /// External ids are shared by a whole project, so another user's token must not pass for a retry of ours.
    fn check_author(&self, call: Call<'_>, author: Option<&TagRecord>) -> Result<()> {
        match author {
            Some(author) if author.key != self.me(call)?.key => Err(Error::new(
                Code::Conflict,
                "another user has used this clientToken in this project; use a new one, such as a UUID",
            )),
            _ => Ok(()),
        }
    }
}
