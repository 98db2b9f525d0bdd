//! Boards in and out of files.

mod backlog;
mod backup;
mod reimport;
mod round_trip;
mod sheets;
mod task_master;

use kanbridge_model::Result;
use kanbridge_service::export::Format;
use kanbridge_service::import::{ImportOptions, ImportReport};
use serde_json::{Value, json};

use crate::world::{World, text};

pub use self::{backlog::TASK as BACKLOG_TASK, task_master::tasks as task_master_tasks};

pub fn onto(board: &str) -> ImportOptions {
    ImportOptions { board: Some(board.into()), ..ImportOptions::default() }
}

impl World {
    pub fn upload(&self, file: impl AsRef<[u8]>, options: &ImportOptions) -> Result<ImportReport> {
        self.service.import(&self.caller, file.as_ref(), 0, options)
    }

    pub fn exported(&self, board: &str, format: Format) -> String {
        let mut file = Vec::new();
        self.service.export(&self.caller, Some(board), format, &mut file).unwrap();
        String::from_utf8(file).unwrap()
    }

    /// Each card in full, in order of number.
    fn whole_cards(&self, board: &str) -> Vec<Value> {
        let rows = self.all("get_board_cards", "cards", json!({ "board": board, "includeClosed": true }));
        let mut numbers: Vec<i64> = rows.iter().map(|row| text(&row["id"]).parse().unwrap()).collect();
        numbers.sort_unstable();
        numbers.iter().map(|number| self.card(&number.to_string())).collect()
    }
}

/// Each field of `expected` has that value on the card; null means that it is absent.
#[track_caller]
fn assert_has(card: &Value, expected: Value) {
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(&card[field], value, "{field} of {card}");
    }
}
