//! Boards as files. A reader takes the whole file or none of it, and never touches the store.

mod backlog;
mod dates;
mod draft;
pub mod json;
mod loops;
pub mod markdown;
pub mod sheet;
mod task_master;

use std::io::{Cursor, Read};
use std::path::Path;

pub use backlog::read as read_folder;
use data_encoding::HEXLOWER;
pub use dates::DateOrder;
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use kanbridge_model::advice::NAME_ENCODING;
use kanbridge_model::record::Snapshot;
use kanbridge_model::{Error, Now, Result, quoted};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use crate::trello;

/// This much of a file tells its format.
const HEAD_BYTES: u64 = 1 << 16;
/// How serde_json words bytes that are not UTF-8; it has no kind of error for them.
pub(crate) const NOT_UNICODE: &str = "invalid unicode code point";

pub enum Contents {
    /// Another tool's board, which a later file from the same source can bring up to date.
    Foreign(Snapshot),
    Own(json::Dump),
}

/// What a file cannot say about itself.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// In full where the file is on this machine; an upload has only a name.
    pub path: &'a Path,
    pub dates: Option<DateOrder>,
    /// For a file with no byte-order mark that is not UTF-8.
    pub encoding: Option<&'a str>,
    pub now: &'a Now,
}

pub fn read(file: impl Read, source: Source<'_>) -> Result<Contents> {
    let (mut rest, mut head) = (source.decode(file)?, Vec::new());
    rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    // Quotes inside JSON strings are escaped, so only real keys match below.
    let dense: String = String::from_utf8_lossy(&head).split_ascii_whitespace().collect();
    let file = Cursor::new(head).chain(rest);
    let has_extension = |wanted| source.path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(wanted));
    if dense.is_empty() {
        Err(Error::invalid("the file is empty; export the board again"))
    } else if dense.starts_with("PK\u{3}\u{4}") || has_extension("xls") {
        Err(Error::invalid("this is a workbook or an archive; save the sheet as CSV UTF-8 and import that"))
    } else if has_extension("md") {
        Err(Error::invalid("one Markdown file is not a board; for Backlog.md, give its backlog folder"))
    } else if !(dense.starts_with("{\"") || dense.starts_with("[{") || has_extension("json")) {
        sheet::read(&text(file)?, source).map(Contents::Foreign)
    } else if dense.contains(r#""application":"kanbridge""#) {
        json::read(file).map(Contents::Own)
    } else if dense.contains(r#""tasks":["#) {
        task_master::read(&text(file)?, source).map(Contents::Foreign)
    } else {
        trello::read_export(file).map(Contents::Foreign)
    }
}

impl Source<'_> {
    fn decode<R: Read>(self, file: R) -> Result<impl Read + use<R>> {
        let named = |label: &str| {
            let unknown = format!("{} is not an encoding; try windows-1252 or shift_jis", quoted(label));
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| Error::invalid(unknown))
        };
        let encoding = self.encoding.map(named).transpose()?.filter(|encoding| *encoding != encoding_rs::UTF_8);
        let mut decoder = DecodeReaderBytesBuilder::new();
        Ok(decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(file))
    }

    /// The key of a board that has no id but its place on this machine. Two uploads are never the same board.
    fn key(self, tool: &str) -> String {
        if !self.path.is_absolute() {
            return unique_key(tool);
        }
        let hash = Sha256::digest(self.path.as_os_str().as_encoded_bytes());
        format!("{tool}-{}", HEXLOWER.encode(&hash[..8]))
    }
}

fn unique_key(tool: &str) -> String {
    format!("{tool}-{:016x}", fastrand::u64(..))
}

/// All of a decoded file, with line feeds for line ends and accents joined to their letters.
fn text(mut file: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    let text = String::from_utf8(bytes).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        not_utf8().about(format_args!("line {}", before.split(|byte| *byte == b'\n').count()))
    })?;
    let text = if text.is_ascii() { text } else { text.nfc().collect() };
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text })
}

fn not_utf8() -> Error {
    Error::invalid(format!("the text is not UTF-8; save it as UTF-8, or {NAME_ENCODING}"))
}

pub fn unreadable(error: std::io::Error) -> Error {
    Error::invalid(format!("the file cannot be read: {error}"))
}

/// `kind` is what the file was taken for.
pub(crate) fn bad_json(error: &serde_json::Error, kind: &str) -> Error {
    use serde_json::error::Category;
    let why = error.to_string();
    if why.starts_with(NOT_UNICODE) {
        return not_utf8().about(format_args!("line {}", error.line()));
    }
    Error::invalid(match error.classify() {
        Category::Io => format!("the file cannot be read: {why}"),
        Category::Eof => format!("the file is cut off ({why}); export the board again"),
        Category::Syntax => format!("the file is not valid JSON ({why}); export the board again"),
        Category::Data => {
            let what = why.rsplit_once(" at line ").map_or(why.as_str(), |(what, _)| what);
            format!(
                "the file is not {kind} (line {}, column {}: {})",
                error.line(),
                error.column(),
                kanbridge_model::clip(what, 300)
            )
        }
    })
}
