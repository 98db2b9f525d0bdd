//! How many cards a command lists, over as many of a tool's pages as that takes.

use kanbridge_model::{Result, counted, inert, limits};
use kanbridge_service::read::Answer;
use kanbridge_service::{Page, PageArgs};

#[derive(clap::Args)]
pub(crate) struct Paging {
    /// How many cards to show
    #[arg(long, short = 'n', default_value_t = 50, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Show every card that matches
    #[arg(long, short, conflicts_with = "limit")]
    all: bool,
}

impl Paging {
    /// Asks for pages until there are enough rows. `parts` finds the rows and the page in an answer.
    pub(crate) fn gather<T, Row>(
        &self,
        ask: impl Fn(PageArgs) -> Result<Answer<T>>,
        parts: impl Fn(&mut T) -> (&mut Vec<Row>, &mut Page),
    ) -> Result<Answer<T>> {
        let (wanted, mut rows, mut cursor) =
            (if self.all { usize::MAX } else { self.limit as usize }, Vec::new(), None);
        loop {
            let mut answer = ask(PageArgs { limit: Some((wanted - rows.len()).min(limits::PAGE_ROWS)), cursor })?;
            let (new, page) = parts(&mut answer.facts);
            rows.append(new);
            cursor = page.next_cursor.clone();
            if cursor.is_none() || rows.len() == wanted {
                *new = rows;
                return Ok(answer);
            }
        }
    }
}

/// The table, and a line that says how much of the answer it is.
pub(crate) fn with_count(table: &str, shown: usize, total: usize, board: &str) -> String {
    let board = inert::line(board);
    let count = match total {
        0 => return format!("No matching card on {board}"),
        _ if shown == total => format!("{} on {board}", counted(total, "card")),
        _ => format!("{shown} of {total} cards on {board}; --all shows the rest"),
    };
    format!("{table}\n{}", console::style(count).dim())
}
