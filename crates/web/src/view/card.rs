//! What the card dialog holds.

use kanbridge_model::{Card, Checklist, Standing, Verb};
use kanbridge_service::board_page::{CardLink, CardPage, Scene};
use maud::{Markup, html};
use serde_json::json;

use super::icon::Icon;
use super::links::card_link;
use super::markdown::{self, is_safe_link};
use super::shell::close_button;
use super::wording::count;
use super::{dates, description, properties, tags};

pub(crate) fn content(page: &CardPage) -> Markup {
    let CardPage { scene, card, link, .. } = page;
    html! {
        div #card data-card=(link.id) data-edition=[page.edition()]
            data-title={ (link.number) " " (link.title) } data-args=(json!({ "taskId": link.id })) {
            (bar(page))
            div.card-layout {
                div.card-heading.stack {
                    h2 #card-name .unseen { (link.number) " " (link.title) }
                    form #title-form data-action="update_task_details" data-saves {
                        textarea.bare name="title" aria-label="Title" rows="1" required dir="auto" readonly[!scene.allows(Verb::Edit)] { (card.title) }
                    }
                    (standing(scene, card))
                }
                (properties::side(page))
                div.card-main.stack {
                    (description::section(page))
                    (subtasks(page))
                    (checklists(scene, card))
                    (attachments(card))
                    (comments(page))
                    (history(page))
                }
            }
        }
    }
}

fn bar(CardPage { scene, card, link, parent, .. }: &CardPage) -> Markup {
    html! {
        header.card-bar data-holds-notes {
            div.trail.row {
                @if let Some(parent) = parent { span.clipped { (card_link(scene, parent)) } "›" }
                span { (link.number) }
            }
            @if let Some(url) = card.url.as_ref().filter(|url| is_safe_link(url)) {
                a.button.quiet href=(url) target="_blank" rel="noreferrer" { (Icon::OUTSIDE) "Original" }
            }
            @if !card.archived && scene.allows(if card.completed { Verb::Reopen } else { Verb::Close }) {
                button #complete .quiet data-action="update_task_details" data-args=(json!({ "completed": !card.completed })) {
                    (Icon::CHECK) @if card.completed { "Reopen" } @else { "Complete" }
                }
            }
            @if scene.allows(Verb::Archive) {
                button #archive .quiet data-action="update_task_details" data-args=(json!({ "archived": !card.archived })) {
                    (Icon::ARCHIVE) @if card.archived { "Restore" } @else { "Archive" }
                }
            }
            (close_button())
        }
    }
}

/// What a person should know before touching the card.
fn standing(scene: &Scene, card: &Card) -> Markup {
    html! {
        @if card.archived { p.banner.row.warning { (Icon::ARCHIVE) "This card is archived." } }
        @if scene.board.in_archived_list(card) {
            p.banner.row.warning { (Icon::ARCHIVE) "This card's list is archived. Restore the list, or move the card." }
        }
        @if card.standing == Standing::Withheld {
            p.banner.row.danger { "An agent's attempt failed. The card is not handed out again until someone moves it." }
        }
        @if let Some(claim) = card.live_claim(scene.now.at) {
            div #claim .banner.row.accent data-holds-notes {
                (Icon::AGENT)
                span.grow { "Claimed by " b { bdi { (claim.name) } } " until " (dates::moment(claim.until, &scene.now)) }
                @if scene.allows(Verb::Move) {
                    button.small data-action="start_task" { "Take over" }
                    button.small data-action="finish_task" data-args=(json!({ "outcome": "released" })) { "Release" }
                }
            }
        }
    }
}

fn subtasks(CardPage { scene, card, subtasks, .. }: &CardPage) -> Markup {
    let can_add = scene.board.tracker.capabilities().parents && scene.allows(Verb::Create) && !card.archived;
    let row = |subtask: &CardLink| {
        let to = |status: &str| json!({ "taskId": subtask.id, "status": status });
        html! {
            li.item.done[subtask.closed] id={ "subtask-" (subtask.id) } data-holds-notes {
                input type="checkbox" checked[subtask.closed] disabled[!scene.allows(Verb::Move)] aria-label=(subtask.title)
                    data-action="update_task_status" data-on=(to("done")) data-off=(to("open"));
                (card_link(scene, subtask))
                span.chip { (subtask.list) }
            }
        }
    };
    html! {
        @if can_add || !subtasks.is_empty() {
            section #subtasks aria-label="Subtasks" {
                (heading("Subtasks", subtasks.iter().filter(|subtask| subtask.closed).count(), subtasks.len()))
                ul { @for subtask in subtasks { (row(subtask)) } }
                @if can_add {
                    form.add-item data-action="break_down_task" data-adds {
                        input.bare name="subtasks" data-as="titles" required placeholder="+ Add a subtask" aria-label="Add a subtask" autocomplete="off";
                    }
                }
            }
        }
    }
}

fn checklists(scene: &Scene, card: &Card) -> Markup {
    let first = Checklist { name: Card::DEFAULT_CHECKLIST.into(), ..Checklist::default() };
    let can_begin = scene.board.tracker.capabilities().checklists && scene.allows(Verb::EditChecklist);
    let offered = (card.checklists.is_empty() && can_begin).then_some(&first);
    html! { @for (place, each) in card.checklists.iter().chain(offered).enumerate() { (checklist(scene, place, each)) } }
}

fn checklist(scene: &Scene, place: usize, checklist: &Checklist) -> Markup {
    let items: Vec<_> = checklist.items.iter().filter(|item| !item.removed).collect();
    let can_edit = scene.allows(Verb::EditChecklist);
    html! {
        section id={ "checklist-" (place) } {
            (heading(&checklist.name, items.iter().filter(|item| item.checked).count(), items.len()))
            ul {
                @for item in &items {
                    @let verb = if item.checked { Verb::EditChecklist } else { Verb::Check };
                    li.item.done[item.checked] id={ "item-" (item.id) } data-holds-notes {
                        label {
                            input type="checkbox" checked[item.checked] disabled[!scene.allows(verb)]
                                data-action="update_checklist" data-on=(json!({ "check": [item.id] })) data-off=(json!({ "uncheck": [item.id] }));
                            bdi { (item.text) }
                        }
                        @if can_edit && scene.board.tracker.capabilities().removes_items {
                            button.quiet.small.square aria-label={ "Remove " (item.text) } data-action="update_checklist"
                                data-args=(json!({ "remove": [item.id] })) { (Icon::CLOSE) }
                        }
                    }
                }
            }
            @if can_edit {
                form.add-item data-action="update_checklist" data-args=(json!({ "checklistName": checklist.name })) data-adds {
                    input.bare name="add" data-as="list" required placeholder="+ Add an item" autocomplete="off"
                        aria-label={ "Add an item to " (checklist.name) };
                }
            }
        }
    }
}

fn heading(name: &str, done: usize, total: usize) -> Markup {
    html! {
        header.row {
            h2.clipped dir="auto" { (name) }
            @if total > 0 {
                progress value=(done) max=(total) aria-label={ (name) " done" } {}
                span.muted { (done) "/" (total) }
            }
        }
    }
}

fn attachments(card: &Card) -> Markup {
    html! {
        @if !card.links.is_empty() {
            section #attachments {
                (heading("Links", 0, 0))
                ul {
                    @for link in &card.links {
                        @let name = if link.name.trim().is_empty() { &link.url } else { &link.name };
                        li.item {
                            (Icon::OUTSIDE)
                            @if is_safe_link(&link.url) { a href=(link.url) target="_blank" rel="noreferrer" { (name) } } @else { (name) }
                        }
                    }
                }
            }
        }
    }
}

fn comments(CardPage { scene, link, comments, comment_count, .. }: &CardPage) -> Markup {
    html! {
        section #comments aria-label="Comments" {
            header.row { h2 { "Comments" } span.muted { (count(*comment_count)) } }
            @if scene.allows(Verb::Comment) {
                form.comment-form.stack id={ "comment-on-" (link.id) } data-action="add_comment" {
                    textarea name="text" required placeholder="Write a comment" aria-label="Comment" rows="1" dir="auto" {}
                    div.buttons { button.primary { "Comment" } }
                }
            }
            @for comment in comments {
                @let author = comment.author.and_then(|id| scene.board.tag(id)).map_or("Someone", tags::name);
                article.comment id={ "comment-" (comment.id) } {
                    header.row { (tags::avatar(author)) b.clipped { (author) } (dates::ago(comment.at, &scene.now)) }
                    (markdown::render(&comment.text))
                }
            }
            @if *comment_count > comments.len() { p.comment { (older("comments", comments.len())) } }
        }
    }
}

fn history(CardPage { scene, history, has_older_history, .. }: &CardPage) -> Markup {
    html! {
        @if !history.is_empty() {
            section #history .history aria-label="History" {
                (heading("History", 0, 0))
                ol {
                    @for event in history {
                        li { span.grow { b { bdi { (event.actor.as_deref().unwrap_or("Someone")) } } " " (event.what) } (dates::ago(event.at, &scene.now)) }
                    }
                }
                @if *has_older_history { (older("history", history.len())) }
            }
        }
    }
}

/// Asks for twice as many rows.
pub(crate) fn older(what: &str, shown: usize) -> Markup {
    html! { button.small data-rows=(shown * 2) { "Show older " (what) } }
}
