//! Comments, which are actions. Editing one changes history in place and logs nothing new.

use serde_json::{Value, json};

use super::board::text;
use super::refusal::{Refusal, Result};
use super::world::Write;

impl Write<'_> {
    pub fn comment(&mut self, card: &str) -> Result<Value> {
        let (board, card) = self.world.find_card(self.caller, card)?;
        let list = self.world.boards[board].mention_list_of(&card);
        let data = json!({ "text": self.params.required("text")?, "list": list });
        Ok(self.log_card(board, &card, "commentCard", data))
    }

    pub fn edit_comment(&mut self, id: &str) -> Result<Value> {
        let (board, mut comment) = self.own_comment(id)?;
        comment["data"]["text"] = self.params.required("text")?.into();
        comment["data"]["dateLastEdited"] = self.date();
        self.world.boards[board].history.replace(&comment);
        self.touch_card(board, text(&comment["data"]["card"], "id"));
        Ok(comment)
    }

    fn own_comment(&self, id: &str) -> Result<(usize, Value)> {
        let (board, action) = self.world.locate(self.caller, id, |board| Some(board.history.get(id)?.to_value()))?;
        if action["type"] != "commentCard" {
            return Err(Refusal::new(400, "action is not a comment"));
        }
        let allowed = self.caller.may_edit_comment_by(text(&action, "idMemberCreator"));
        if allowed { Ok((board, action)) } else { Err(Refusal::unauthorized()) }
    }
}
