//! The board page: its bars and panels, around the columns.

use kanbridge_model::guard::Mode;
use kanbridge_service::board_page::{BoardPage, CardPage, Filters, Scene};
use maud::{Markup, html};

use super::icon::Icon;
use super::shell::{Page, dialog, top_bar};
use super::wording::count;
use super::{card, columns, dates, filters};

const SHORTCUTS: [(&[&str], &str); 12] = [
    (&["←", "↓", "↑", "→"], "Go from card to card; H, J, K and L work too"),
    (&["Enter"], "Open the card"),
    (&["Space"], "Pick the card up, carry it with the arrows, and drop it"),
    (&["Shift", "→"], "Move the card one step, in any direction"),
    (&["C"], "Add a card to this list"),
    (&["/"], "Search"),
    (&["N"], "Suggest the next task"),
    (&["A"], "Show or hide activity"),
    (&["B"], "Switch board"),
    (&["T"], "Light or dark"),
    (&["Ctrl", "Enter"], "Save a description or a comment"),
    (&["Esc"], "Cancel or close"),
];

pub(crate) fn page(board: &BoardPage, filters: &Filters, open: Option<&CardPage>) -> Markup {
    let scene = &board.scene;
    let page = Page { title: &scene.board.name, scene: Some(scene), bundle: &crate::assets::BOARD };
    page.around(html! {
        (top_bar(Some(scene), "/", controls(board, filters)))
        section.tool-bar aria-label="Filters and status" {
            (filters::form(board, filters))
            (source(scene))
            span #connection role="status" data-change=(scene.change) { "Connecting…" }
        }
        (outage(scene))
        div.workspace {
            (columns::board(board, filters))
            aside #activity-panel aria-label="Activity" hidden {
                header.row {
                    h2.grow { "Activity" }
                    button.quiet.square data-toggles-activity aria-label="Hide activity" { (Icon::CLOSE) }
                }
                div #activity {}
            }
        }
        dialog #card-dialog aria-labelledby="card-name" tabindex="-1" {
            @if let Some(open) = open { (card::content(open)) } @else { div #card {} }
        }
        (dialog("list-settings", "Lists", true, html! { div #lists {} }))
        (dialog("help", "Keyboard shortcuts", false, shortcuts()))
        (dialog("question", "Are you sure?", false, question()))
    })
}

/// Everything that a change to the board can alter.
pub(crate) fn parts(board: &BoardPage, filters: &Filters) -> Markup {
    html! { (figures(board)) (filters::form(board, filters)) (source(&board.scene)) (columns::board(board, filters)) }
}

fn controls(board: &BoardPage, filters: &Filters) -> Markup {
    html! {
        (figures(board))
        label.search {
            (Icon::SEARCH)
            input #search type="search" name="q" value=[&filters.q] placeholder="Search" aria-label="Search cards"
                aria-keyshortcuts="/" autocomplete="off";
            kbd aria-hidden="true" { "/" }
        }
        button #suggest .quiet aria-keyshortcuts="n" title="Suggest next task (N)" { (Icon::SPARK) span.wordy { "Suggest next task" } }
        button #activity-toggle .quiet data-toggles-activity aria-keyshortcuts="a" title="Activity (A)" aria-expanded="false" {
            (Icon::ACTIVITY) span.wordy { "Activity" }
        }
        button.quiet.square data-opens="help" aria-keyshortcuts="?" aria-label="Keyboard shortcuts" title="Keyboard shortcuts (?)" { (Icon::HELP) }
    }
}

fn figures(BoardPage { scene, figures, .. }: &BoardPage) -> Markup {
    html! {
        ul #figures .figures {
            li { b { (count(figures.active)) } " active" }
            @if scene.board.tracker.capabilities().points { li { b { (figures.backlog_points.0) } " backlog points" } }
            li { b { (count(figures.closed_today)) } " closed today" }
        }
    }
}

/// Where the board comes from, and what limits there are on changing it.
fn source(scene: &Scene) -> Markup {
    let tracker = scene.board.tracker;
    let limit = match scene.mode {
        Mode::Open => None,
        Mode::ReadOnly => {
            Some(("Read-only", "This server was started read-only, or your sign-in can only read".into()))
        }
        Mode::Off => Some(("Read-only", format!("Set {}_ENABLE_WRITES=true to edit", tracker.word().to_uppercase()))),
        Mode::Confirm => {
            Some(("Edits ask first", format!("A change is sent to {} once you confirm it", tracker.name())))
        }
        Mode::Autonomous if scene.is_read_only() => {
            Some(("Read-only", "The autonomous settings allow nothing here".into()))
        }
        Mode::Autonomous => Some(("Limited edits", "Only what the autonomous settings allow".into())),
    };
    html! {
        div #source .row {
            @if let Some((name, why)) = limit { span.chip title=(why) { (name) } }
            @if let Some(at) = scene.synced_at {
                span.muted { "Synced with " (tracker.name()) " " (dates::ago(at, &scene.now)) }
                button #sync .small { "Sync now" }
            }
        }
    }
}

pub(crate) fn outage(scene: &Scene) -> Markup {
    html! {
        div #outage .warning role="status" {
            @if let Some(reason) = &scene.outage {
                (scene.board.tracker.name()) " cannot be read, so this is the last copy: " (reason)
            }
        }
    }
}

fn shortcuts() -> Markup {
    html! {
        dl.shortcuts {
            @for (keys, effect) in SHORTCUTS { dt { @for key in keys { kbd { (key) } } } dd { (effect) } }
        }
    }
}

/// Its script fills it in.
fn question() -> Markup {
    html! {
        form.stack method="dialog" {
            p {}
            label { span.row { input type="checkbox"; "Do not ask again in this tab" } }
            div.buttons { button { "Cancel" } button.primary value="yes" autofocus { "Yes" } }
        }
    }
}
