//! Writes to checklists. Adding or renaming an item logs no action; only a tick does.

use serde_json::{Value, json};

use super::board::{items, pick, with};
use super::refusal::{Refusal, Result};
use super::world::{Write, change};

/// Where a checklist is kept.
struct Place {
    board: usize,
    card: String,
    index: usize,
}

impl Write<'_> {
    pub fn create_checklist(&mut self, card: &str) -> Result<Value> {
        let (board, card) = self.world.find_card(self.caller, card)?;
        let name = self.params.nonempty("name")?.unwrap_or("Checklist");
        let pos = self.params.position_or_bottom(self.world.boards[board].checklists_of(&card).iter())?;

        let id = self.new_id();
        let state = &mut self.world.boards[board];
        let checklist =
            json!({ "id": id, "name": name, "idBoard": state.id(), "idCard": card, "pos": pos, "checkItems": [] });
        state.checklists.entry(card.clone()).or_default().push(checklist.clone());
        state.cards[&card]["idChecklists"] = with(&state.cards[&card]["idChecklists"], id.into());
        self.log_card(board, &card, "addChecklistToCard", json!({ "checklist": pick(&checklist, &["id", "name"]) }));
        Ok(checklist)
    }

    pub fn create_check_item(&mut self, checklist: &str) -> Result<Value> {
        let (place, params) = (self.find_checklist(checklist)?, self.params);
        let name = params.required("name")?;
        let state = if params.flag("checked")? == Some(true) { "complete" } else { "incomplete" };
        let pos = params.position_or_bottom(items(self.check_items(&place)).iter())?;

        let item = json!({ "id": self.new_id(), "name": name, "state": state, "pos": pos, "idChecklist": checklist });
        let check_items = self.check_items(&place);
        *check_items = with(check_items, item.clone());
        self.touch_card(place.board, &place.card);
        Ok(item)
    }

    pub fn update_check_item(&mut self, card: &str, id: &str) -> Result<Value> {
        let ((place, index), params) = (self.find_check_item(card, id)?, self.params);
        let name = params.nonempty("name")?.map(Value::from);
        let state = params.one_of("state", &["complete", "incomplete"])?.map(Value::from);
        let pos = params.position(items(self.check_items(&place)).iter())?;

        let item = &mut self.check_items(&place)[index];
        change(item, "name", name);
        change(item, "pos", pos);
        let ticked = change(item, "state", state).is_some();
        let item = item.clone();
        if ticked {
            let checklist = pick(&self.checklists(&place)[place.index], &["id", "name"]);
            let data = json!({ "checklist": checklist, "checkItem": pick(&item, &["id", "name", "state"]) });
            self.log_card(place.board, &place.card, "updateCheckItemStateOnCard", data);
        }
        self.touch_card(place.board, &place.card);
        Ok(item)
    }

    fn find_checklist(&self, id: &str) -> Result<Place> {
        let (board, (card, index)) = self.world.locate(self.caller, id, |board| {
            let mut on_cards = board.checklists.iter().filter(|(card, _)| board.cards.contains_key(*card));
            on_cards.find_map(|(card, checklists)| Some((card, checklists.iter().position(|c| c["id"] == id)?)))
        })?;
        Ok(Place { board, card: card.clone(), index })
    }

    fn find_check_item(&self, card: &str, id: &str) -> Result<(Place, usize)> {
        let (board, card) = self.world.find_card(self.caller, card)?;
        let found = self.world.boards[board].checklists_of(&card).iter().enumerate().find_map(|(index, checklist)| {
            Some((index, items(&checklist["checkItems"]).iter().position(|item| item["id"] == id)?))
        });
        let (index, item) = found.ok_or_else(|| Refusal::no_such(id))?;
        Ok((Place { board, card, index }, item))
    }

    fn checklists(&mut self, place: &Place) -> &mut Vec<Value> {
        self.world.boards[place.board].checklists.entry(place.card.clone()).or_default()
    }

    fn check_items(&mut self, place: &Place) -> &mut Value {
        &mut self.checklists(place)[place.index]["checkItems"]
    }
}
