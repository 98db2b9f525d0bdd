//! Writes to a board's structure: the board itself, its lists and its labels.

use serde_json::{Value, json};

use super::board::{Board, text};
use super::refusal::{Refusal, Result};
use super::world::{Write, change};

/// A new board has a label in each of the first six.
const COLORS: [&str; 10] = ["green", "yellow", "orange", "red", "purple", "blue", "sky", "lime", "pink", "black"];

impl Write<'_> {
    pub fn create_board(&mut self) -> Result<Value> {
        let params = self.params;
        let (name, desc) = (params.required("name")?, params.text("desc")?.unwrap_or_default());
        let (lists, labels) = (params.flag("defaultLists")?, params.flag("defaultLabels")?);

        let (id, link) = (self.new_id(), self.new_short_link());
        let url = format!("https://trello.com/b/{link}");
        let mut board = Board::from_export(json!({
            "id": id, "name": name, "desc": desc, "closed": false, "shortLink": link, "url": url, "shortUrl": url,
            "members": [self.world.member(&self.caller.member)],
        }));
        board.created_here_by = Some(self.caller.member.clone());
        if lists != Some(false) {
            for (name, pos) in [("To Do", 16384), ("Doing", 32768), ("Done", 49152)] {
                let list = json!({ "id": self.new_id(), "name": name, "closed": false, "idBoard": id, "pos": pos });
                board.lists.push(list);
            }
        }
        if labels != Some(false) {
            for color in &COLORS[..6] {
                board.labels.push(json!({ "id": self.new_id(), "idBoard": id, "name": "", "color": color }));
            }
        }
        let index = self.world.boards.len();
        self.world.boards.push(board);
        self.log(index, "createBoard", json!({}));
        Ok(self.world.boards[index].head.clone())
    }

    pub fn create_list(&mut self) -> Result<Value> {
        let board = self.board_by_long_id()?;
        let name = self.params.required("name")?;
        // Unlike a card, a list goes to the top unless told otherwise.
        let lists = &self.world.boards[board].lists;
        let pos = self.params.position_or_top(lists.iter())?;

        let id = self.new_id();
        let state = &mut self.world.boards[board];
        let list = json!({ "id": id, "name": name, "closed": false, "idBoard": state.id(), "pos": pos });
        state.lists.push(list.clone());
        self.log(board, "createList", json!({ "list": { "id": id, "name": name } }));
        Ok(list)
    }

    pub fn update_list(&mut self, id: &str) -> Result<Value> {
        let (source, mut index) = self.world.find_list(self.caller, id)?;
        let board = if self.params.get("idBoard").is_some() { self.board_by_long_id()? } else { source };
        let edits = [
            ("name", self.params.nonempty("name")?.map(Value::from)),
            ("pos", self.params.position(self.world.boards[board].lists.iter().filter(|list| list["id"] != id))?),
            ("closed", self.params.flag("closed")?.map(Value::from)),
        ];

        if board != source {
            self.transfer_list(source, board, index);
            index = self.world.boards[board].lists.len() - 1;
        }
        for (field, value) in edits {
            let state = &mut self.world.boards[board];
            if let Some(old) = change(&mut state.lists[index], field, value) {
                let mut data = json!({ "old": { field: old }, "list": state.mention_list(id) });
                data["list"][field] = state.lists[index][field].clone();
                self.log(board, "updateList", data);
            }
        }
        Ok(self.world.boards[board].lists[index].clone())
    }

    pub fn create_label(&mut self) -> Result<Value> {
        let board = self.board_by_long_id()?;
        let name = self.params.text("name")?.ok_or_else(|| Refusal::invalid("name"))?;
        let color = self.params.color(&COLORS)?.ok_or_else(|| Refusal::invalid("color"))?;

        let id = self.new_id();
        let label = json!({ "id": id, "idBoard": self.world.boards[board].id(), "name": name, "color": color });
        self.world.boards[board].labels.push(label.clone());
        self.touch_board(board);
        Ok(label)
    }

    /// The cards come along with no action of their own, so they have no birth on the new board.
    fn transfer_list(&mut self, from: usize, to: usize, index: usize) {
        let mut list = self.world.boards[from].lists.remove(index);
        let id = text(&list, "id").to_owned();
        let (source, target) = (self.world.boards[from].id().to_owned(), self.world.boards[to].id().to_owned());
        list["idBoard"] = target.as_str().into();
        self.world.boards[to].lists.push(list);
        let cards: Vec<_> = self.world.boards[from].cards_in(&id).map(|card| text(card, "id").to_owned()).collect();
        cards.iter().for_each(|card| self.carry_card(from, to, card, &id));
        let list = self.world.boards[to].mention_list(&id);
        self.log(from, "moveListFromBoard", json!({ "list": list, "boardTarget": { "id": target } }));
        self.log(to, "moveListToBoard", json!({ "list": list, "boardSource": { "id": source } }));
    }

    /// A short link works in a path, but not as `idBoard`.
    pub fn board_by_long_id(&self) -> Result<usize> {
        let id = self.params.required("idBoard")?;
        let found = self.world.locate(self.caller, id, |board| (board.id() == id).then_some(()));
        found.map(|(board, ())| board).map_err(|refusal| refusal.about("idBoard"))
    }
}
