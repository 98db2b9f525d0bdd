//! The steps that amend a card on a tracker, or send it to another board.

use kanbridge_model::{
    Amendment, Board, Card, CardId, Code, Error, Landing, List, Op, Outcome, Result, Tag, TagKind, quoted,
};
use kanbridge_trackers::{Call, Write};
use serde::Serialize;
use serde_json::json;

use super::Sender;
use crate::resolve::Remote;

impl Sender<'_> {
    pub(super) fn amend(&mut self, id: CardId, amendment: &Amendment) -> Result<Outcome> {
        if let Amendment::Transfer { to, copy, landing } = amendment {
            return self.transfer(id, amendment, to, *copy, landing);
        }
        let amendment = &self.identified(id, amendment)?;
        if self.holds(id, amendment)? {
            return Ok(self.found());
        }
        if !amendment.reversed().map_or(Ok(true), |as_before| self.holds(id, &as_before))? {
            let message = "it has changed since this call was first tried; look at the card, and use a new clientToken";
            return Err(Error::new(Code::Conflict, message));
        }
        self.send(Write::Amend { card: &self.stored(id)?, amendment, token: None })?;
        let is_unnamed = matches!(amendment, Amendment::Link(tie) if !tie.is_named());
        let Ok(amendment) = &(if is_unnamed { self.identified(id, amendment) } else { Ok(amendment.clone()) }) else {
            return Ok(Outcome::Unverified);
        };
        match self.read_back(id) {
            None => Ok(Outcome::Unverified),
            Some(_) if self.holds(id, amendment)? => self.keep_local(id, &[]).map(|()| Outcome::Applied),
            Some(card) => Err(self.not_applied(&format!("{} is not as asked", card.mention()))),
        }
    }

    /// A link that exists tells its relation's name, by which it is read back, and its number, by which an undo remakes it.
    fn identified(&mut self, id: CardId, amendment: &Amendment) -> Result<Amendment> {
        if let (Amendment::Link(tie), Some(lookups)) = (amendment, self.tracker.lookups())
            && (!tie.is_named() || (!tie.present && tie.number.is_none()))
            && let Some(tie) =
                lookups.identify(Call::STEADY, self.board()?.public_id(), &self.stored(id)?.mention(), tie)?
        {
            self.entry().step.op = Op::Amend { card: id, amendment: Amendment::Link(tie.clone()) };
            return Ok(Amendment::Link(tie));
        }
        Ok(amendment.clone())
    }

    fn holds(&mut self, id: CardId, amendment: &Amendment) -> Result<bool> {
        let (card, comments) = (self.live(id)?, &self.site.live[&id]);
        let text =
            |key: &str| comments.iter().find(|comment| comment.detail.key.as_deref() == Some(key))?.comment.as_deref();
        Ok(amendment.holds(&card, text))
    }

    fn transfer(
        &mut self,
        id: CardId,
        amendment: &Amendment,
        to: &str,
        copy: bool,
        landing: &Landing,
    ) -> Result<Outcome> {
        let (card, token) = (self.stored(id)?, self.token().filter(|_| copy));
        if let Some(token) = &token {
            self.entry().made = self.look(|this| this.tracker.find_card(Call::STEADY, to, token))?;
            if self.entry().made.is_some() {
                return Ok(self.found());
            }
            // A copy gets its token only in a second request, so one without it may exist.
            if self.earlier.may_have_applied() {
                let message =
                    "the first try may have made a copy; look at that board, and use a new clientToken if not";
                return Err(Error::new(Code::Conflict, message));
            }
        }
        let made = self.send(Write::Amend { card: &card, amendment, token: token.as_deref() })?.or(card.key);
        self.entry().made.clone_from(&made);
        let Some((tracker, key)) = self.site.tracker.clone().zip(made) else { return Ok(Outcome::Unverified) };
        let Ok(real) = self.service.glance_at_card(Call::STEADY, &Remote { tracker, key }) else {
            return Ok(Outcome::Unverified);
        };
        let (board, real) = self.service.store.read(|tx| Ok((tx.board(real.board)?, tx.brief_card(real.id)?)))?;
        let mismatches = if board.public_id() == to {
            missed(landing, &board, &real)
        } else {
            vec![Mismatch { field: "board", wanted: to.to_owned(), got: Some(board.public_id().to_owned()) }]
        };
        if mismatches.is_empty() {
            return Ok(Outcome::Applied);
        }
        let fields: Vec<&str> = mismatches.iter().map(|mismatch| mismatch.field).collect();
        let (task, advice) = (real.mention(), "correct that task, and do not transfer it again");
        let what = match (copy, board.public_id() == to) {
            (true, _) => format!("the copy {task} was made, but has another {}; {advice}", fields.join(", ")),
            (false, true) => format!("{task} was moved, but has another {}; {advice}", fields.join(", ")),
            (false, false) => format!("{task} is on {}", quoted(&board.name)),
        };
        let error = self.not_applied(&what).with("mismatches", &mismatches);
        Err(error.with("partialCard", json!({ "id": real.key, "url": real.url })))
    }
}

#[derive(Serialize)]
struct Mismatch {
    field: &'static str,
    wanted: String,
    got: Option<String>,
}

/// The parts of `landing` that `real` lacks on its new board.
fn missed(landing: &Landing, board: &Board, real: &Card) -> Vec<Mismatch> {
    let list = landing.list.iter().map(|key| ("status", key, board.list(real.list).map(List::public_id)));
    let tags = landing.tags.iter().map(|(kind, key)| {
        let field = if *kind == TagKind::Member { "assignee" } else { kind.word() };
        (field, key, board.tags_of(real, *kind).next().map(Tag::public_id))
    });
    let differing = list.chain(tags).filter(|(_, wanted, got)| got.as_ref() != Some(wanted));
    differing.map(|(field, wanted, got)| Mismatch { field, wanted: wanted.clone(), got }).collect()
}
