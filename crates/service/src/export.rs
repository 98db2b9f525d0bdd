//! Taking a board, or the whole store, out as a file.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;

use kanbridge_model::{BoardId, Code, Error, Presence, Result, Span, Time};
use kanbridge_store::Tx;
use kanbridge_trackers::formats::json::{self, Dump};
use kanbridge_trackers::formats::{markdown, sheet};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::mirror::Need;
use crate::read::Age;
use crate::{Caller, Service};

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Json,
    Csv,
    Markdown,
}

#[derive(Debug, Serialize)]
pub struct ExportReport {
    pub board: String,
    pub cards: usize,
    #[serde(flatten)]
    pub age: Age,
}

impl Service {
    /// Writes the board as it stands at one moment. `out` should be buffered.
    pub fn export(
        &self,
        caller: &Caller<'_>,
        board: Option<&str>,
        format: Format,
        out: impl Write,
    ) -> Result<ExportReport> {
        let (mut named, several) = self.resolve_boards(caller, board)?;
        let Some((_, board)) = named.pop().filter(|_| !several) else {
            return Err(Error::invalid("an export holds one board; name one, or copy them all with kanbridge backup"));
        };
        // Closing times come from history, so even a table needs it.
        let need = Need::WHOLE_BOARD;
        let (now, (id, stale)) = (self.now().at, self.open_board(caller, &board?, need)?);
        self.store.read(|tx| {
            let mut dump = self.dump(tx, id, now)?;
            let cards = dump.cards.iter().filter(|card| card.presence == Presence::Here).count();
            let report = ExportReport { board: dump.board.name.clone(), cards, age: Age::of(stale) };
            match format {
                Format::Csv => sheet::write(&dump, out),
                Format::Markdown => markdown::write(&dump, out),
                Format::Json => {
                    add_comments_and_imports(tx, &mut dump)?;
                    let (mut writer, mut failure) = (json::Writer::begin(dump, out).map_err(unwritable)?, None);
                    tx.scan_detailed(id, Span::ALL, |event, detail| {
                        failure = writer.event(event, detail).err();
                        if failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
                    })?;
                    failure.map_or_else(|| writer.end(), Err)
                }
            }
            .map_or_else(|error| Err(unwritable(error)), |()| Ok(report))
        })
    }

    fn dump(&self, tx: &Tx<'_>, id: BoardId, now: Time) -> Result<Dump> {
        let head = tx.head(id)?;
        let (board, mut gaps) = (self.layout(tx, &head)?.as_ref().clone(), head.sync.gaps);
        gaps.extend(head.sync.comment_gaps.within(Span::ALL));
        if !board.is_built_in() {
            // A copy makes its own history from here on.
            gaps.fill(Span { from: now, to: Time::MAX });
        }
        let mut cards = tx.cards(id)?;
        cards.sort_unstable_by_key(|card| card.id.0.abs());
        // A mirror's `as_of` is by our clock, and a later Trello export would be compared with it by Trello's.
        let as_of =
            if board.is_built_in() { head.sync.as_of } else { Some(tx.newest_event_at(id)?.unwrap_or_default()) };
        Ok(Dump { board, exported_at: now, as_of, gaps, cards, ..Dump::default() })
    }

    /// Copies the store as it stands at one moment, while others go on writing. Returns the file's size.
    pub fn backup(&self, file: &Path) -> Result<u64> {
        let copy = || {
            if file.symlink_metadata().is_ok() {
                return Err(Error::new(
                    Code::Conflict,
                    "the file exists, and a backup overwrites nothing; give a new name",
                ));
            }
            let draft = beside(file)?;
            self.store.copy_to(draft.path())?;
            let kept = draft.as_file().sync_all().and_then(|()| Ok(draft.persist_noclobber(file)?));
            kept.and_then(|file| file.metadata()).map(|details| details.len()).map_err(unwritable)
        };
        copy().map_err(|error| error.about(file.display()))
    }

    /// Replaces `file` only once the export is whole.
    pub fn export_file(
        &self,
        caller: &Caller<'_>,
        board: Option<&str>,
        format: Format,
        file: &Path,
    ) -> Result<ExportReport> {
        let about = |error: Error| error.about(file.display());
        if file.symlink_metadata().is_ok_and(|details| !details.is_file()) {
            return Err(about(Error::invalid(
                "this is not a plain file; leave out --output to write to standard output",
            )));
        }
        let draft = beside(file).map_err(about)?;
        let report = self.export(caller, board, format, io::BufWriter::new(draft.as_file()))?;
        draft.as_file().sync_all().and_then(|()| Ok(draft.persist(file)?)).map_err(unwritable).map_err(about)?;
        Ok(report)
    }
}

fn add_comments_and_imports(tx: &Tx<'_>, dump: &mut Dump) -> Result<()> {
    for list in &dump.board.lists {
        dump.imported_lists.extend(tx.imported_list(list.id)?);
    }
    for card in &dump.cards {
        dump.comments.extend(tx.comments(card.id, None, usize::MAX)?.into_iter().rev());
        dump.imported_cards.extend(card.key.as_ref().map(|_| tx.imported_card(card.id)).transpose()?.flatten());
    }
    Ok(())
}

/// A private file in the same folder, which is removed unless it is kept.
fn beside(file: &Path) -> Result<NamedTempFile> {
    let file = std::path::absolute(file).map_err(unwritable)?;
    let folder = file.parent().unwrap_or(&file);
    NamedTempFile::new_in(folder).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            Error::invalid(format!("the folder {} does not exist; make it first", folder.display()))
        }
        kind => unwritable(kind.into()),
    })
}

/// A reader that has gone, as `head` does, wanted no more.
fn unwritable(error: io::Error) -> Error {
    let code = if error.kind() == io::ErrorKind::BrokenPipe { Code::Cancelled } else { Code::InvalidInput };
    Error::new(code, format!("the output cannot be written: {error}"))
}
