//! What every page shares: the document, the top bar and the frame of a dialog.

use kanbridge_model::Error;
use kanbridge_service::board_page::Scene;
use maud::{DOCTYPE, Markup, PreEscaped, Render, html};

use super::icon::Icon;
use super::links::board_url;
use super::wording::explained;
use super::{notes, sign_in, switcher};
use crate::assets::{self, Bundle};

/// The pages about a board, as the top bar lists them.
const SECTIONS: &[(&str, &str)] = &[("/", "Board"), ("/insights", "Insights"), ("/history", "History")];

pub(crate) struct Page<'a> {
    pub title: &'a str,
    /// The board that the page's scripts ask about.
    pub scene: Option<&'a Scene>,
    pub bundle: &'a Bundle,
}

impl Page<'_> {
    pub(crate) fn around(&self, content: Markup) -> Markup {
        let head = html! { link rel="icon" href=(*assets::ICON_URL); script { (PreEscaped(&*assets::THEME_SCRIPT)) } (self.bundle) };
        let body = html! {
            body
                data-board=[self.scene.map(|scene| &scene.reference)]
                data-title=[self.scene.map(|scene| &scene.board.name)]
                data-tracker=[self.scene.map(|scene| scene.board.tracker.name())]
            {
                (content)
                div #notices {}
                div #announcer .unseen role="status" {}
                template #unreachable { (notes::unreachable()) }
            }
        };
        document(self.title, head, body)
    }
}

pub(crate) fn document(title: &str, head: impl Render, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                (head)
            }
            (body)
        }
    }
}

/// `path` is the page's own, and `controls` are what it adds to the bar.
pub(crate) fn top_bar(scene: Option<&Scene>, path: &str, controls: Markup) -> Markup {
    html! {
        header.top-bar {
            h1 {
                button.quiet popovertarget="board-menu" aria-keyshortcuts="b" title="Switch board (B)" {
                    bdi.clipped { (scene.map_or("Boards", |scene| &scene.board.name)) } (Icon::DOWN)
                }
            }
            @if let Some(scene) = scene {
                nav aria-label="Views of this board" {
                    @for (section, name) in SECTIONS {
                        a.button.quiet href=(board_url(section, &scene.reference)) aria-current=[(*section == path).then_some("page")] { (name) }
                    }
                }
            }
            (controls)
            button #theme .quiet.square aria-label="Switch between light and dark" title="Light or dark (T)" aria-keyshortcuts="t" { (Icon::THEME) }
            @if let Some(name) = scene.and_then(|scene| scene.signed_in_as.as_ref()) { (sign_in::sign_out_button(name)) }
        }
        (switcher::frame())
    }
}

/// Opened by any button whose `data-opens` is its id.
pub(crate) fn dialog(id: &str, title: &str, is_wide: bool, body: Markup) -> Markup {
    html! {
        dialog.wide[is_wide] id=(id) aria-label=(title) {
            header { h2.grow { (title) } (close_button()) }
            div.dialog-body { (body) }
        }
    }
}

pub(crate) fn close_button() -> Markup {
    html! { button.quiet.square type="button" data-closes aria-label="Close" { (Icon::CLOSE) } }
}

/// A page that has only a problem to show, and the way to another board.
pub(crate) fn problem_page(error: &Error) -> Markup {
    Page { title: "This page cannot be shown", scene: None, bundle: &assets::PROBLEM }.around(html! {
        (top_bar(None, "", html! { span.grow {} }))
        main.sheet.stack {
            h2 { "This page cannot be shown" }
            p role="alert" { (explained(error)) }
            p { button.primary popovertarget="board-menu" { "Choose a board" } }
        }
    })
}
