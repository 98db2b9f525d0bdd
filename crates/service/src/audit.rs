//! The audit log: one JSON line for each step, refusal and failure. It repeats the ledger for people and their tools.

use std::collections::BTreeSet;
use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, ErrorKind, Write};

use kanbridge_model::{Code, Error, Result, Time, TrackerKind, WindowArgs, same_name};
use serde_json::{Map, Value};

use crate::Service;

/// What a line may hold on standard error, which gets no card's text.
const LOGGED_FIELDS: [&str; 14] = [
    "ts",
    "verb",
    "tool",
    "ok",
    "id",
    "session",
    "actor",
    "user",
    "outcome",
    "code",
    "changeId",
    "board",
    "scope",
    "clientToken",
];

/// With no file, standard error.
pub(crate) struct AuditLog(Option<File>);

impl AuditLog {
    /// One write to a file opened for appending, so lines of several processes never mix.
    pub(crate) fn append(&self, lines: impl IntoIterator<Item = Map<String, Value>>) {
        let written = |mut line: Map<String, Value>| {
            line.retain(|field, _| self.0.is_some() || LOGGED_FIELDS.contains(&field.as_str()));
            format!("{}\n", Value::Object(line))
        };
        let text: String = lines.into_iter().map(written).collect();
        let to_stderr = || std::io::stderr().write_all(text.as_bytes());
        if let Err(error) = self.0.as_ref().map_or_else(to_stderr, |mut file| file.write_all(text.as_bytes())) {
            tracing::warn!(%error, "cannot write to the audit log; the ledger still has the change");
        }
    }
}

/// All parts must hold.
#[derive(Debug, Default)]
pub struct LogFilter {
    /// Fields of a line, each with the value that it must have.
    pub fields: Vec<(&'static str, String)>,
    pub failed_only: bool,
    pub window: WindowArgs,
    pub limit: usize,
}

impl Service {
    /// Opened before the write that it will record, so that a log that cannot be kept stops the write.
    pub(crate) fn audit_log(&self, tracker: TrackerKind) -> Result<AuditLog> {
        if self.settings.stateless {
            return Ok(AuditLog(None));
        }
        let path = self.settings.audit_log(tracker);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.create(true).append(true);
        let folder = path.parent().filter(|folder| *folder != self.settings.home);
        folder
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| options.open(&path))
            .map(|file| AuditLog(Some(file)))
            .map_err(|error| {
                Error::new(
                    Code::InvalidConfig,
                    format!("the audit log {} cannot be written ({error}), so nothing was", path.display()),
                )
            })
    }

    /// The newest lines that match, oldest first, from every tracker's log.
    pub fn read_log(&self, filter: &LogFilter) -> Result<Vec<Map<String, Value>>> {
        let window = filter.window.resolve(None, &self.now())?;
        let mut found: Vec<(Time, Map<String, Value>)> = Vec::new();
        let keep_newest = |found: &mut Vec<(Time, _)>| {
            found.sort_by_key(|(at, _)| *at);
            found.drain(..found.len().saturating_sub(filter.limit));
        };
        for path in TrackerKind::ALL.iter().map(|tracker| self.settings.audit_log(*tracker)).collect::<BTreeSet<_>>() {
            let unreadable = |error| Error::invalid(format!("{} cannot be read: {error}", path.display()));
            let file = match File::open(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                file => file.map_err(unreadable)?,
            };
            for line in BufReader::new(file).split(b'\n') {
                // A full disk can cut a line short, and other tools may share the file.
                let Ok(line) = serde_json::from_slice::<Map<String, Value>>(&line.map_err(unreadable)?) else {
                    continue;
                };
                let text = |key: &str| line.get(key).and_then(Value::as_str);
                let agrees = |(key, wanted): &(&str, String)| text(key).is_some_and(|value| same_name(value, wanted));
                let wanted =
                    filter.fields.iter().all(agrees) && !(filter.failed_only && line.get("ok") == Some(&true.into()));
                if let Some(at) = text("ts").and_then(|at| at.parse().ok()).filter(|at| wanted && window.contains(*at))
                {
                    found.push((at, line));
                }
                if found.len() / 2 > filter.limit {
                    keep_newest(&mut found);
                }
            }
        }
        keep_newest(&mut found);
        Ok(found.into_iter().map(|(_, line)| line).collect())
    }
}
