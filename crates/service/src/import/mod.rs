//! Bringing a board in from a file, all or nothing.

mod foreign;
mod own;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use kanbridge_model::advice::NAME_BOARD;
use kanbridge_model::{Board, Code, Error, Gaps, Result, Span, TrackerKind, clip, guard, limits};
use kanbridge_store::{SyncState, Tx};
pub use kanbridge_trackers::formats::DateOrder;
use kanbridge_trackers::formats::{self, Contents, Source, unreadable};
use serde::Serialize;

pub use crate::ingest::Kept;
use crate::read::Range;
use crate::resolve::{built_in_named, given};

use crate::{Caller, Role, Service, Watcher};

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImportReport {
    pub board: String,
    /// False when an earlier import of the board was brought up to date.
    pub created: bool,
    /// What the file holds.
    pub lists: usize,
    pub cards: usize,
    pub members: usize,
    pub labels: usize,
    pub checklists: usize,
    pub attachments: usize,
    pub comments: usize,
    pub actions: usize,
    /// What changed on the board.
    pub cards_added: usize,
    pub cards_updated: usize,
    pub cards_removed: usize,
    pub actions_added: usize,
    pub history_complete: bool,
    pub history_gaps: Vec<Range>,
    pub local_edits_kept: Vec<Kept>,
    /// What someone should look at: links that were refused, and ids that may now mean other work.
    pub notes: Vec<String>,
    pub left_out: serde_json::Map<String, serde_json::Value>,
}

/// What a file cannot say about itself.
#[derive(Debug, Default, Clone)]
pub struct ImportOptions {
    /// Instead of the name in the file.
    pub board: Option<String>,
    /// An upload's name, which a CSV file gives to its board.
    pub file_name: Option<String>,
    pub dates: Option<DateOrder>,
    /// Such as `windows-1252`, for a file that is not UTF-8.
    pub encoding: Option<String>,
}

impl Service {
    /// `path` is a file, or a Backlog.md folder.
    pub fn import_file(&self, caller: &Caller<'_>, path: &Path, options: &ImportOptions) -> Result<ImportReport> {
        // A pipe has no full path, and can still be read.
        let full = path.canonicalize().unwrap_or_else(|_| path.file_name().unwrap_or_default().into());
        let read = |source: Source<'_>| {
            if path.is_dir() {
                return formats::read_folder(source).map(Contents::Foreign);
            }
            let file = File::open(path).map_err(unreadable)?;
            let length = file.metadata().map_err(unreadable)?.len();
            formats::read(Watched::new(file, length, caller.watcher)?, source)
        };
        self.import_with(caller, &full, options, read).map_err(|error| error.about(path.display()))
    }

    /// `length` is what the file is expected to hold, or 0 if that is not known.
    pub fn import(
        &self,
        caller: &Caller<'_>,
        file: impl Read,
        length: u64,
        options: &ImportOptions,
    ) -> Result<ImportReport> {
        let name = options.file_name.as_deref().and_then(|name| Path::new(name).file_name()).unwrap_or_default();
        self.import_with(caller, name.as_ref(), options, |source| {
            formats::read(Watched::new(file, length, caller.watcher)?, source)
        })
    }

    fn import_with(
        &self,
        caller: &Caller<'_>,
        path: &Path,
        options: &ImportOptions,
        read: impl FnOnce(Source<'_>) -> Result<Contents>,
    ) -> Result<ImportReport> {
        if self.settings.read_only {
            return Err(guard::read_only_refusal());
        }
        caller.grant.require(Role::Admin)?;
        caller.grant.require_every_board()?;
        let contents = read(Source {
            path,
            dates: options.dates,
            encoding: given(options.encoding.as_deref()),
            now: &self.now(),
        })?;
        let name = given(options.board.as_deref());
        self.store.write(|tx| {
            tx.expect_bulk()?;
            match contents {
                Contents::Foreign(snapshot) => {
                    let source = &snapshot.layout.board;
                    let board = destination(self, tx, name, &source.name, Some(&source.key))?;
                    foreign::store(tx, caller, board, snapshot)
                }
                Contents::Own(dump) => {
                    own::store(tx, caller, destination(self, tx, name, &dump.board.name, None)?, dump)
                }
            }
        })
    }
}

/// The earlier import of the source with this `key`, or an empty board of that name, or a new one.
fn destination(
    service: &Service,
    tx: &Tx<'_>,
    chosen: Option<&str>,
    own_name: &str,
    key: Option<&str>,
) -> Result<Board> {
    let is_earlier = |board: &Board| key.is_some() && board.key.as_deref() == key;
    let earlier: Vec<_> = tx.heads("")?.into_iter().map(|head| head.board).filter(is_earlier).collect();
    let own_name = clip(own_name.trim(), limits::NAME_CHARS - 1);
    let name = match (chosen, &earlier[..]) {
        (None, [earlier]) => &earlier.name,
        _ => chosen.unwrap_or(&own_name),
    };
    let name = limits::line("the board's name", name, limits::NAME_CHARS)
        .and_then(|name| service.check_built_in_name(&name).map(|()| name))
        .map_err(|error| error.about(NAME_BOARD))?;
    let board = match built_in_named(tx, &name)? {
        Some(id) => tx.board(id)?,
        None => tx.board(tx.add_board(TrackerKind::Local, "", &name, &SyncState::default())?)?,
    };
    if !is_earlier(&board) && (board.key.is_some() || tx.has_cards(board.id)?) {
        let message = format!("another board is already called {:?}; {NAME_BOARD}", board.name);
        return Err(Error::new(Code::Conflict, message));
    }
    Ok(board)
}

/// To be called for each of `total` things stored.
fn progress(watcher: &dyn Watcher, total: usize) -> impl FnMut() -> Result<()> {
    let mut done = 0;
    move || {
        done += 1;
        if done % 1024 == 0 {
            watcher.progress(done, Some(total as u64), "storing");
            if watcher.is_cancelled() {
                return Err(Error::new(Code::Cancelled, "the import was cancelled, and nothing was changed"));
            }
        }
        Ok(())
    }
}

impl ImportReport {
    fn with_gaps(self, gaps: &Gaps) -> Self {
        let gaps = gaps.within(Span::ALL);
        Self { history_complete: gaps.is_empty(), history_gaps: gaps.into_iter().map(Range::from).collect(), ..self }
    }
}

/// Reports how much of a file has been read, and stops at the limit when its length was not known.
struct Watched<'a, R> {
    file: R,
    read: u64,
    length: u64,
    watcher: &'a dyn Watcher,
}

impl<'a, R> Watched<'a, R> {
    fn new(file: R, length: u64, watcher: &'a dyn Watcher) -> Result<Self> {
        if length > limits::IMPORT_BYTES {
            return Err(Error::invalid(format!("the file has {length} bytes; the limit is 1 GB")));
        }
        Ok(Self { file, read: 0, length, watcher })
    }
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.read += count as u64;
        if self.read > limits::IMPORT_BYTES {
            return Err(std::io::Error::other("it is larger than the limit of 1 GB"));
        }
        self.watcher.progress(self.read, Some(self.length).filter(|length| *length > 0), "reading");
        Ok(count)
    }
}
