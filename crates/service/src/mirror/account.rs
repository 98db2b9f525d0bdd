//! Whose credential this is, and which boards it can see.

use kanbridge_model::record::BoardRecord;
use kanbridge_model::{Code, Result, Time};
use kanbridge_store::{Account, Directory, Tx};
use kanbridge_trackers::{Call, Tracker, both_if};

use super::{Stale, refusal_first};
use crate::Service;

/// Trello allows 100 listings in 15 minutes, so a name is not looked up again on every call.
const LISTING_LASTS: i64 = 15 * Time::MINUTE;

impl Service {
    /// Asks the tracker once for each credential.
    pub(crate) fn account(&self, call: Call<'_>, tracker: &dyn Tracker) -> Result<Account> {
        let identity = tracker.identity()?;
        if let Some(account) = self.store.read(|tx| known_account(tx, tracker))? {
            return Ok(account);
        }
        let me = tracker.me(call)?;
        let source = format!("{} {} {}", tracker.kind(), identity.address, me.key);
        let account = Account { source, name: me.handle.unwrap_or(me.name), member_key: me.key };
        self.store.write(|tx| tx.save_account(&identity.fingerprint, &account)).map(|()| account)
    }

    /// Asks for the account while `work` runs.
    pub(super) fn beside_account<T>(
        &self,
        call: Call<'_>,
        tracker: &dyn Tracker,
        work: impl FnOnce() -> T,
    ) -> (Result<Account>, T) {
        both_if(!tracker.knows_me(), || self.account(call, tracker), work)
    }

    /// After a refusal the credential is unconfirmed again, so a later outage cannot open the mirror to it.
    pub(crate) fn noting_refusal<T>(&self, tracker: &dyn Tracker, result: Result<T>) -> Result<T> {
        if let (Err(error), Ok(identity)) = (&result, tracker.identity())
            && error.code == Code::AuthError
        {
            self.store.write(|tx| tx.forget_account(&identity.fingerprint))?;
        }
        result
    }

    /// The account's boards: a recent listing if that `suffices`, else a fresh one, else in an outage the last one.
    pub(crate) fn directory(
        &self,
        call: Call<'_>,
        tracker: &dyn Tracker,
        suffices: impl Fn(&[BoardRecord]) -> bool,
    ) -> Result<(Vec<BoardRecord>, Option<Stale>)> {
        let now = self.now().at;
        let kept = self
            .store
            .read(|tx| known_account(tx, tracker)?.map_or(Ok(None), |account| tx.directory(&account.source)))?;
        if let Some(kept) =
            kept.as_ref().filter(|kept| now.since(kept.listed_at) < LISTING_LASTS && suffices(&kept.boards))
        {
            return Ok((kept.boards.clone(), None));
        }
        let (account, boards) = self.beside_account(call, tracker, || tracker.boards(call));
        match (self.noting_refusal(tracker, refusal_first(account, boards)), kept) {
            (Ok((account, boards)), _) => {
                let directory = Directory { listed_at: now, boards };
                self.store.write(|tx| tx.save_directory(&account.source, &directory))?;
                Ok((directory.boards, None))
            }
            (Err(error), Some(kept)) if error.is_outage() => {
                Ok((kept.boards, Some(Stale { as_of: kept.listed_at, cause: error })))
            }
            (Err(error), _) => Err(error),
        }
    }
}

/// The account that the tracker has confirmed this credential to be, if it has.
pub(crate) fn known_account(tx: &Tx<'_>, tracker: &dyn Tracker) -> Result<Option<Account>> {
    tx.account(&tracker.identity()?.fingerprint)
}
