//! The steps that make a board on a tracker, or change its lists and labels.

use std::sync::Arc;

use kanbridge_model::{Board, BoardOptions, List, Op, Outcome, Result, Tag, same_name};
use kanbridge_trackers::{Call, Write};

use super::Sender;

impl Sender<'_> {
    pub(super) fn add_board(&mut self, name: &str, options: &BoardOptions) -> Result<Outcome> {
        // With no ledger, any call that has a token may be a retry.
        let may_repeat =
            self.earlier != Outcome::Planned || (self.service.settings.stateless && self.token().is_some());
        let boards = if may_repeat { self.tracker.boards(Call::STEADY)? } else { Vec::new() };
        let since = self.work.change.at.plus(-kanbridge_model::Time::MINUTE);
        let is_ours = |key: &str| self.tracker.born(key).is_none_or(|born| born >= since);
        let found = boards.into_iter().find(|board| board.name == name && is_ours(&board.key)).map(|board| board.key);
        let key = if found.is_some() { found } else { self.send(Write::AddBoard { name, options })? };
        let Some(Ok(board)) = key.map(|key| self.service.refresh_layout(self.tracker, &key)) else {
            return Ok(Outcome::Unverified);
        };
        self.entry().made = Some(board.to_string());
        Ok(Outcome::Applied)
    }

    pub(super) fn add_list(&mut self, planned: &List) -> Result<Outcome> {
        let named = |board: &Board| board.open_lists().find(|list| same_name(&list.name, &planned.name)).cloned();
        let mut list = named(&*self.board()?);
        if list.is_none() {
            self.entry().made = self.send(Write::AddList(planned))?;
            let Some(board) = self.read_layout() else { return Ok(Outcome::Unverified) };
            list = named(&board);
        }
        let list = list.ok_or_else(|| self.not_applied("the list is not on the board"))?;
        let list = self.keep_settings(&List { guessed: true, wip_limit: None, ..planned.clone() }, planned, list)?;
        (self.entry().made, self.entry().step.op) = (list.key.clone(), Op::AddList(list));
        Ok(Outcome::Applied)
    }

    pub(super) fn edit_list(&mut self, before: &List, after: &List) -> Result<Outcome> {
        let mut board = self.board()?;
        let is_setting = self.entry().step.op.is_list_setting(board.tracker);
        if !is_setting {
            self.send(Write::EditList { before, after })?;
            let Some(read) = self.read_layout() else { return Ok(Outcome::Unverified) };
            board = read;
        }
        let list = board
            .list(after.id)
            .filter(|list| list.name.trim() == after.name.trim() && list.archived == after.archived);
        let list = list.cloned().ok_or_else(|| self.not_applied("the list is as it was"))?;
        self.entry().step.op = Op::EditList { before: before.clone(), after: self.keep_settings(before, after, list)? };
        Ok(Outcome::Applied)
    }

    pub(super) fn add_tag(&mut self, planned: &Tag) -> Result<Outcome> {
        let has_it = |board: &Board| {
            board.tags.iter().any(|tag| tag.kind == planned.kind && !tag.gone && tag.is_called(&planned.name))
        };
        if has_it(&*self.board()?) {
            return Ok(self.found());
        }
        self.entry().made = self.send(Write::AddTag(planned))?;
        match self.read_layout() {
            None => Ok(Outcome::Unverified),
            Some(board) if has_it(&board) => Ok(Outcome::Applied),
            Some(_) => Err(self.not_applied(&format!("the {} is not on the board", planned.kind))),
        }
    }

    /// A list's category is kept here, and so is its WIP limit unless the tracker holds that.
    fn keep_settings(&self, before: &List, after: &List, real: List) -> Result<List> {
        self.service.store.write(|tx| {
            // Not `real`, whose category may come from the settings file.
            let Some(mut list) = tx.board(self.site.board)?.list(real.id).cloned() else { return Ok(real) };
            if (before.category, before.guessed) != (after.category, after.guessed) {
                (list.category, list.guessed) = (after.category, after.guessed);
            }
            if !self.site.kind.capabilities().wip_limits {
                list.wip_limit = after.wip_limit;
            } else if list.wip_limit != after.wip_limit {
                return Err(self.not_applied("the list has another limit"));
            }
            if list.description != after.description {
                return Err(self.not_applied("the list has another description"));
            }
            tx.save_list(self.site.board, &list)?;
            Ok(List { category: after.category, guessed: after.guessed, ..list })
        })
    }

    fn read_layout(&self) -> Option<Arc<Board>> {
        self.service.refresh_layout(self.tracker, self.board().ok()?.key.as_deref()?).ok()?;
        self.board().ok()
    }
}
