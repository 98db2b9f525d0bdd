//! Ids that a file's tool gives to new work once their first card has gone, as Task Master and Backlog.md do.

use kanbridge_model::record::CardRecord;
use kanbridge_model::{Card, Presence, Result, Time, quoted, same_name};

use super::Ingest;

impl Ingest<'_> {
    /// Notes, on the card as last imported, that its source has dropped it.
    pub(super) fn remember_dropped(&self, card: &Card) -> Result<()> {
        let mut base = self.tx.imported_card(card.id)?.unwrap_or_else(|| card.clone());
        if base.presence == Presence::Here {
            base.presence = Presence::Absent;
            self.tx.save_imported_card(&base, true)?;
        }
        Ok(())
    }

    /// Takes the id from `card` if it left the source and `record` brings it back as other work. Gives a note for
    /// the report then, and also where that may have happened between two imports.
    pub(super) fn free_reused_key(&self, card: &mut Card, record: &CardRecord) -> Result<Option<String>> {
        let born_together = card.created_at != Time::default() && card.created_at == record.created_at;
        // A card of version 0 is known only from history.
        if born_together || card.version == 0 {
            return Ok(None);
        }
        let base = self.tx.imported_card(card.id)?;
        let last = base.as_ref().unwrap_or(card);
        if same_name(&last.title, &record.title) || same_name(&card.title, &record.title) {
            return Ok(None);
        }
        let (mention, key, old, new) = (card.mention(), &record.key, quoted(&last.title), quoted(&record.title));
        if card.presence == Presence::Here && last.presence == Presence::Here {
            let advice = "If that is other work under a reused id, check the card's status and comments.";
            return Ok(base.is_some().then(|| {
                format!("The source renamed {mention}, which was edited here, from {old} to {new}. {advice}")
            }));
        }
        let note =
            format!("The source gave the id {key} to {new}, which is a new card; {mention}, {old}, stays as it was.");
        let retired = format!("{key} (formerly, #{})", card.id);
        self.tx.rekey_card(card.id, &retired)?;
        (card.key, card.url) = (Some(retired), None);
        Ok((card.presence == Presence::Here).then_some(note))
    }
}
