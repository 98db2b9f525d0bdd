//! The menu of boards, and the dialogs that add one.

use kanbridge_model::TrackerKind;
use kanbridge_service::board_page::Shelf;
use maud::{Markup, html};

use super::icon::Icon;
use super::links::board_url;
use super::shell::dialog;
use super::wording::explained;

/// The menu is filled when it opens.
pub(crate) fn frame() -> Markup {
    html! {
        nav #board-menu .menu popover aria-label="Boards" { div #boards {} }
        (dialog("new-board", "New board", false, html! {
            form.stack {
                label.field { "Name" input required autofocus autocomplete="off"; }
                div.buttons { button.primary { "Create board" } }
            }
        }))
        (dialog("import", "Import a board", false, html! {
            form.stack {
                p.muted { "A Trello or kanbridge export, a CSV file, or Task Master's tasks.json. " "Importing a newer Trello export brings its board up to date, and keeps the edits made here." }
                label.field { "File" input type="file" required autofocus; }
                label.field { "Board name" input name="board" placeholder="The name in the file" autocomplete="off"; }
                details {
                    summary { "Dates and encoding" }
                    div.row {
                        label.field.grow {
                            "Dates"
                            select name="dates" {
                                option value="" { "As the file shows" }
                                option value="day-first" { "Day first" }
                                option value="month-first" { "Month first" }
                            }
                        }
                        label.field.grow { "Encoding" input name="encoding" placeholder="UTF-8" autocomplete="off"; }
                    }
                }
                div.buttons { button.primary { "Import" } }
            }
        }))
    }
}

pub(crate) fn boards(shelves: &[Shelf], current: Option<&str>, can_add: bool) -> Markup {
    html! {
        div #boards {
            @for shelf in shelves {
                section id={ "boards-" (shelf.tracker) } {
                    h2 { @if shelf.tracker == TrackerKind::Local { "Built in" } @else { (shelf.tracker.name()) } }
                    @match &shelf.boards {
                        Ok(boards) if boards.is_empty() => p.muted { "No open boards" },
                        Ok(boards) => @for (name, reference) in boards {
                            @let is_current = current == Some(reference);
                            a.button.quiet href=(board_url("/", reference)) aria-current=[is_current.then_some("true")] {
                                bdi.clipped.grow { (name) }
                                @if is_current { (Icon::CHECK) }
                            }
                        },
                        Err(error) => p.muted { (explained(error)) },
                    }
                }
            }
            hr;
            @if can_add {
                button.quiet data-opens="new-board" { (Icon::PLUS) "New board" }
                button.quiet data-opens="import" { (Icon::UPLOAD) "Import a file" }
            }
            @if let Some(board) = current {
                div.exports.row {
                    span.row.grow { (Icon::DOWNLOAD) "Export as" }
                    @for (file, name) in [("board.json", "JSON"), ("board.csv", "CSV"), ("board.md", "Markdown")] {
                        a.button.quiet href=(board_url(&format!("/export/{file}"), board)) download { (name) }
                    }
                }
            }
        }
    }
}
