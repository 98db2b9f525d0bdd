//! Telling a repeated call from a new one, by its `clientToken` or by what the rate limit held back.
//!
//! A token belongs to the board and not to an agent, like its marker on a tracker, so one agent can finish another's call.

use data_encoding::HEXLOWER;
use kanbridge_model::guard::Mode;
use kanbridge_model::{Amendment, Code, Error, Field, Now, Op, Outcome, Result, Time, WriteTool};
use kanbridge_store::{Change, Entry, Tx, Undo};
use sha2::{Digest, Sha256};

use super::Job;
use super::site::Site;
use super::work::Work;

impl Job<'_> {
    /// The earlier call that this one repeats.
    pub(super) fn earlier(&self, tx: &Tx<'_>, site: &Site, now: &Now) -> Result<Option<Work>> {
        let implied = (self.token.is_none() && self.mode() == Mode::Autonomous).then(|| self.implied_token(site));
        let Some(token) = self.token.or(implied.as_deref()) else { return Ok(None) };
        let changes = tx.changes_with_token(token)?;
        // A board has a mirror for each account, and one undo can span boards.
        let is_elsewhere = |change: &&Change| {
            let (Ok(other), Ok(here)) = (tx.head(change.board), tx.head(site.board)) else { return false };
            change.tool != WriteTool::Undo
                && other.board.public_id() != here.board.public_id()
                && self.caller.grant.check(&other.board).is_ok()
        };
        let here = changes.iter().find(|change| change.board == site.board);
        let Some(change) = here.or_else(|| changes.iter().find(is_elsewhere)).cloned() else { return Ok(None) };
        if implied.is_none() && change.fingerprint != Some(self.fingerprint(site)) {
            let message = format!(
                "this clientToken was used for a different {} call; use a new one for each change",
                change.tool
            );
            return Err(Error::new(Code::Conflict, message).with("changeId", change.id));
        }
        let entries = tx.entries(change.id)?;
        let next = entries.iter().position(|entry| !entry.outcome.is_settled()).unwrap_or(entries.len());
        // Without a token of its own, a call resumes only what the rate limit has just held back.
        let was_held_back = entries.get(next).is_some_and(|entry| entry.outcome == Outcome::Planned)
            && entries.iter().all(|entry| entry.undo == Undo::NotTried)
            && now.at.since(change.at) < Time::DAY;
        if implied.is_some() && !was_held_back {
            return Ok(None);
        }
        let mut work = Work { change, ran: next..entries.len(), entries, resumed: true, now: now.clone() };
        work.restamp();
        self.check_claims(tx, &work).map(|()| Some(work))
    }

    /// Another agent may have claimed a card since the steps that would take it from them were planned.
    fn check_claims(&self, tx: &Tx<'_>, work: &Work) -> Result<()> {
        for Entry { step, .. } in &work.entries[work.ran.clone()] {
            let Some(card) = step.op.card().map(|id| tx.brief_card(id)).transpose()? else { continue };
            let Some(claim) = card.live_claim(work.now.at) else { continue };
            let displaces = match &step.op {
                Op::Edit { edits, .. } => edits.iter().any(|edit| {
                    matches!(edit.after, Field::List(_) | Field::Completed(_) | Field::Archived(_) | Field::Claim(_))
                        && !card.has(&edit.after)
                }),
                Op::Amend { amendment, .. } => matches!(amendment, Amendment::Transfer { copy: false, .. }),
                _ => false,
            };
            let undone = step.undoes.map(|step| tx.recorded_change(step.change)).transpose()?.flatten();
            let is_own = undone.iter().chain([&work.change]).any(|change| change.owner.as_ref() == Some(&claim.owner));
            if displaces && !is_own {
                self.caller.actor(None).check_claim(&card, work.now.at)?;
            }
        }
        Ok(())
    }

    /// The card counts by what it is, since a retry may name it another way.
    pub(super) fn fingerprint(&self, site: &Site) -> String {
        let mut asked = self.request.asked.clone();
        if let (Some(task), Some(card)) = (asked.get_mut("taskId"), site.card) {
            *task = card.0.into();
        }
        // A claim or an undo is for one agent, and any call is for one sign-in, so another's repeat is a different call.
        let is_personal = matches!(self.request.tool, WriteTool::StartTask | WriteTool::Undo);
        let agent = self.caller.agent.as_deref().filter(|_| is_personal).unwrap_or_default();
        let sign_in = self.caller.grant.name().map(|name| format!("{name}/")).unwrap_or_default();
        digest(&format!("{} {} {sign_in}{agent} {asked}", self.request.tool, site.board))
    }

    /// Holds a space, so no caller's token can equal it.
    pub(super) fn implied_token(&self, site: &Site) -> String {
        format!("implied {}", digest(&format!("{} {}", self.caller.shown(), self.fingerprint(site))))
    }
}

/// Each step that makes something needs a token of its own to be found by.
pub(super) fn step_token(token: &str, entries: &[Entry], at: usize) -> String {
    let is_alike =
        |entry: &&Entry| std::mem::discriminant::<Op>(&entry.step.op) == std::mem::discriminant(&entries[at].step.op);
    match entries[..at].iter().filter(is_alike).count() {
        0 => token.to_owned(),
        earlier => format!("{token}~{earlier}"),
    }
}

pub fn digest(text: &str) -> String {
    HEXLOWER.encode(&Sha256::digest(text)[..16])
}
