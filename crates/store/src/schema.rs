//! The store's format. Its tables are declared once, in SQLite's words, and each engine adds what is its own.

use kanbridge_model::{Code, Error, Result};

pub(crate) struct Migration {
    tables: &'static str,
    sqlite: &'static str,
    postgres: &'static str,
}

/// Forward only. A store's format is the number of these that it has had.
pub(crate) const MIGRATIONS: &[Migration] = &[
    Migration {
        tables: include_str!("../migrations/0001_boards.sql"),
        sqlite: include_str!("../migrations/0001_boards.sqlite.sql"),
        postgres: include_str!("../migrations/0001_boards.postgres.sql"),
    },
    Migration { tables: include_str!("../migrations/0002_descriptions_and_extras.sql"), sqlite: "", postgres: "" },
];

/// The "C" collation orders text by its bytes, as SQLite does.
const POSTGRES_WORDS: [(&str, &str); 5] = [
    (" INTEGER", " BIGINT"),
    (" REAL", " DOUBLE PRECISION"),
    (" TEXT", " TEXT COLLATE \"C\""),
    (", WITHOUT ROWID", ""),
    (" STRICT", ""),
];

impl Migration {
    pub(crate) fn for_sqlite(&self) -> String {
        [self.tables, self.sqlite].concat()
    }

    pub(crate) fn for_postgres(&self) -> String {
        let translate = |sql: String, (from, to): &(&str, &str)| sql.replace(from, to);
        POSTGRES_WORDS.iter().fold(self.tables.to_owned(), translate) + self.postgres
    }
}

pub(crate) fn known_format(format: usize) -> Result<usize> {
    if format > MIGRATIONS.len() {
        let known = MIGRATIONS.len();
        let message = format!("the store has format {format} and this kanbridge knows only {known}; upgrade kanbridge");
        return Err(Error::new(Code::StoreFailed, message));
    }
    Ok(format)
}
