//! Reading a card from its tracker around a write, and judging whether the tracker did as asked.

use std::time::Duration;

use kanbridge_model::record::EventRecord;
use kanbridge_model::{Card, CardId, Code, Edit, Error, Field, Outcome, Piece, Presence, Result, TagKind, Time, When};
use kanbridge_trackers::Call;

use super::Sender;
use crate::ingest::Ingest;
use crate::mirror::Reader;
use crate::write::steps::{key_of, shown};

/// A request whose reply was lost may still be at work on the tracker.
const SETTLING: Duration = Duration::from_secs(1);

impl Sender<'_> {
    /// Looks for what an earlier call may have made, and once more if that call's fate is unknown.
    pub(super) fn look(&mut self, find: impl Fn(&mut Self) -> Result<Option<String>>) -> Result<Option<String>> {
        match find(self)? {
            None if self.earlier == Outcome::Unknown => {
                self.service.clock.sleep(SETTLING);
                find(self)
            }
            found => Ok(found),
        }
    }

    pub(super) fn stored(&self, id: CardId) -> Result<Card> {
        self.service.store.read(|tx| tx.card(id))
    }

    /// The card as read from the tracker during this call.
    pub(super) fn live(&mut self, id: CardId) -> Result<Card> {
        if !self.site.live.contains_key(&id) {
            self.fetch(id)?;
        }
        self.stored(id)
    }

    pub(super) fn read_back(&mut self, id: CardId) -> Option<Card> {
        self.site.live.remove(&id);
        self.live(id).inspect_err(|error| tracing::debug!(code = %error.code, "a write could not be read back")).ok()
    }

    pub(super) fn read_back_edits(&mut self, id: CardId, edits: &[Edit]) -> Option<Card> {
        self.read_back(id)?;
        self.read_pieces(id, edits).and_then(|()| self.stored(id)).ok()
    }

    /// Where a tracker reports a card's groups and blockers apart from it, reads those that `edits` touch.
    pub(super) fn read_pieces(&self, id: CardId, edits: &[Edit]) -> Result<()> {
        let (Some(reader), board) = (self.reader(), self.board()?) else { return Ok(()) };
        for edit in edits {
            if let Field::Tag(tag, _) = edit.after
                && board.tag(tag).is_some_and(|tag| TagKind::GROUPS.contains(&tag.kind))
            {
                reader.read_group(tag)?;
            }
        }
        if edits.iter().any(|edit| matches!(edit.after, Field::Blocker(..))) {
            reader.read_piece(id, Piece::Blockers)?;
        }
        reader.read_names(&[id], &[])
    }

    pub(super) fn mismatches(&self, edits: &[Edit], real: &Card) -> Result<Vec<serde_json::Value>> {
        let (board, mut mismatches) = (self.board()?, Vec::new());
        for edit in edits.iter().filter(|edit| !edit.after.is_local() && !took(edit, real)) {
            let side = |field: &Field| self.service.store.read(|tx| shown(tx, &board, real, field));
            if let (Some((field, wanted)), Some((_, got))) = (side(&edit.after)?, side(&real.get(&edit.after))?) {
                mismatches.push(serde_json::json!({ "field": field, "wanted": wanted, "got": got }));
            }
        }
        Ok(mismatches)
    }

    fn reader(&self) -> Option<Reader<'_>> {
        self.service.reader(self.tracker, self.site.board, Call::STEADY)
    }

    pub(super) fn comments(&mut self, id: CardId) -> Result<Vec<EventRecord>> {
        if let Some(reader) = self.reader() {
            return reader.read_piece(id, Piece::Comments);
        }
        if let Some(comments) = self.site.live.get(&id) {
            return Ok(comments.clone());
        }
        let key = self.service.store.read(|tx| key_of(tx, id))?;
        let Some(comments) = self.tracker.comments(Call::STEADY, &key).transpose()? else {
            return self.fetch(id).map(|()| self.site.live[&id].clone());
        };
        self.service.store.write(|tx| Ingest::new(tx, self.site.board)?.comments(id, &comments)).map(|()| comments)
    }

    fn fetch(&mut self, id: CardId) -> Result<()> {
        if self.reader().is_some() {
            self.site.live.insert(id, self.service.reread_card(id)?.comments.unwrap_or_default());
            return Ok(());
        }
        let (card, board) = (self.stored(id)?, self.board()?);
        let report = self.tracker.card(Call::STEADY, card.key.as_deref().unwrap_or_default())?;
        if Some(&report.board) != board.key.as_ref() {
            return Err(Error::new(Code::Conflict, format!("{} has left this board", card.mention())));
        }
        self.service.store.write(|tx| self.service.store_card(tx, board.id, &report, self.service.now().at))?;
        self.site.live.insert(id, report.comments.unwrap_or_default());
        Ok(())
    }

    /// Sets what the mirror cannot learn from the tracker, and renews the caller's claim.
    pub(super) fn keep_local(&self, id: CardId, values: &[Field]) -> Result<()> {
        self.service.store.write(|tx| {
            let stored = tx.card(id)?;
            let mut card = stored.clone();
            values.iter().for_each(|value| card.set(value.clone()));
            self.job.renew_claim(&mut card, self.work.now.at);
            if card == stored || card.presence != Presence::Here { Ok(()) } else { tx.save_card(Some(&stored), &card) }
        })
    }
}

/// Whether the tracker did as asked, allowing for its tidying of text, times and places.
pub(super) fn took(edit: &Edit, real: &Card) -> bool {
    match (&edit.after, real.get(&edit.after)) {
        (wanted, held) if *wanted == held => true,
        // The description's own edit judges the text.
        (Field::Position(_) | Field::Html(_), _) => true,
        (Field::Title(wanted), Field::Title(held)) | (Field::Description(wanted), Field::Description(held)) => {
            wanted.trim() == held.trim() || !real.has(&edit.before)
        }
        (Field::Due(Some(When::At(wanted))), Field::Due(Some(When::At(held))))
        | (Field::Start(Some(When::At(wanted))), Field::Start(Some(When::At(held)))) => {
            wanted.since(held).abs() < Time::MINUTE
        }
        // The last or first minute of a day in the tracker's zone may be how it holds the whole day.
        (Field::Due(Some(When::At(wanted))), Field::Due(Some(day @ When::Day(_)))) => {
            // The zone is unknown, but every zone is within 15 hours of UTC and on a quarter hour.
            let ends_a_quarter_hour = (wanted.0 / Time::MINUTE + 1) % 15 == 0;
            ends_a_quarter_hour && wanted.since(day.ends(&jiff::tz::TimeZone::UTC)).abs() <= 15 * Time::HOUR
        }
        (Field::Start(Some(When::At(wanted))), Field::Start(Some(day @ When::Day(_)))) => {
            wanted.since(day.begins(&jiff::tz::TimeZone::UTC)).abs() <= 15 * Time::HOUR
                && wanted.0 / Time::MINUTE % 15 == 0
        }
        _ => false,
    }
}
