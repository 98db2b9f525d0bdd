//! The columns and the cards in them.

use kanbridge_model::search::Query;
use kanbridge_model::{CardState, Category, Priority, Standing, TagKind, Verb};
use kanbridge_service::board_page::{BoardPage, Column, DueFilter, Filters, Scene, StateFilter, Tile};
use maud::{Markup, html};
use serde_json::json;

use super::icon::{self, Icon};
use super::links::card_url;
use super::wording::{capitalised, count, points, title};
use super::{dates, tags};

const MOST_AVATARS: usize = 4;
const MOST_LABELS: usize = 8;

pub(crate) fn board(page: &BoardPage, filters: &Filters) -> Markup {
    let (scene, query) = (&page.scene, filters.query());
    let is_movable = scene.allows(Verb::Move) && filters.state != Some(StateFilter::Archived);
    html! {
        main #board {
            @if !page.has_cards && scene.board.is_built_in() && !scene.is_read_only() { (welcome(scene)) }
            div #columns .columns data-movable[is_movable] {
                @for each in &page.columns { (column(scene, each, query.as_ref())) }
                @if scene.allows(Verb::EditBoard) {
                    button.quiet.square.add-list data-opens="list-settings" aria-label="Add a list" title="Add a list" { (Icon::PLUS) }
                }
            }
        }
    }
}

fn welcome(scene: &Scene) -> Markup {
    html! {
        div #welcome .welcome {
            section {
                h2 { (Icon::PLUS) "Add a card" }
                p { "Type its title in any list below, or press " kbd { "C" } ". Drag it along as the work goes on." }
                button.primary data-starts-adding { "Add the first card" }
            }
            section {
                h2 { (Icon::UPLOAD) "Import a board" }
                p { "Bring in a Trello export with its history, a CSV file, or a Task Master list." }
                button data-opens="import" { "Import a file" }
            }
            section {
                h2 { (Icon::AGENT) "Connect an agent" }
                p { "This prints the settings for an MCP client. What the agent does then shows here as it happens." }
                pre {
                    "kanbridge connect claude-code"
                    @if scene.board.name != kanbridge_service::MAIN { " --board '" (scene.board.name.replace('\'', r"'\''")) "'" }
                }
            }
        }
    }
}

fn column(scene: &Scene, column: &Column, query: Option<&Query>) -> Markup {
    let list = &column.list;
    html! {
        section.column id={ "column-" (list.id) } data-number=(list.id) data-list=(list.public_id()) aria-label=(list.name) {
            header {
                (icon::category(list.category))
                h2.clipped dir="auto" title=(list.name) { (list.name) }
                (tally(column))
                span.points-total.muted { @if column.points.0 > 0.0 { (points(column.points.0)) } }
                @if scene.can_set_up {
                    button.quiet.square data-opens="list-settings" aria-label={ "Settings of " (list.name) } { (Icon::MORE) }
                }
            }
            ul.cards id={ "cards-" (list.id) } {
                @if column.above > 0 { li.more.above id={ "above-" (list.id) } { (count(column.above)) " more" } }
                @for each in &column.tiles { (tile(scene, each, query)) }
                @if let Some(next) = &column.next {
                    li.more.below id={ "below-" (list.id) } data-card=(next) { (count(column.below)) " more" }
                }
            }
            @if scene.allows(Verb::Create) {
                form.quick-add data-action="create_task" data-args=(json!({ "status": list.public_id() })) data-adds {
                    input.bare name="title" required placeholder="+ Add a card" aria-label={ "Add a card to " (list.name) }
                        autocomplete="off" enterkeyhint="done";
                }
            }
        }
    }
}

fn tally(column: &Column) -> Markup {
    let limit = column.list.wip_limit.map(|limit| limit as usize);
    let is_over = limit.is_some_and(|limit| column.total > limit);
    html! {
        span.count.muted[!is_over].chip[is_over].danger[is_over].over-limit[is_over]
            title=[limit.map(|limit| format!("The WIP limit is {limit}"))]
        {
            @if column.matching != column.total { (count(column.matching)) " of " }
            (count(column.total))
            @if let Some(limit) = limit { " / " (limit) }
            @if is_over { span.unseen { ", over the limit" } }
        }
    }
}

fn tile(scene: &Scene, tile: &Tile, query: Option<&Query>) -> Markup {
    let Tile { link, state, subtasks: (closed, subtasks), .. } = tile;
    let chips = chips(scene, tile);
    html! {
        li.card.closed[link.closed] id={ "card-" (link.id) } data-card=(link.id) data-cursor=(tile.cursor) {
            div.card-head {
                span { (link.number) }
                @if state.completed { span role="img" aria-label="Completed" title="Completed" { (icon::category(Category::Done)) } }
                @if let Some(parent) = &tile.parent {
                    span.clipped title={ "Subtask of " (parent.number) } { "↳ " bdi { (parent.title) } }
                }
                (assignees(scene, state))
            }
            a.card-title href=(card_url(scene, &link.id)) draggable="false" dir="auto" { (highlighted(title(&link.title), query)) }
            @if let Some(snippet) = &tile.snippet { p.snippet dir="auto" { (highlighted(snippet, query)) } }
            @if !chips.0.is_empty() { div.chips { (chips) } }
            @if *subtasks > 0 {
                div.subtask-progress {
                    progress value=(closed) max=(subtasks) aria-label="Subtasks closed" {}
                    (closed) "/" (subtasks)
                }
            }
        }
    }
}

fn assignees(scene: &Scene, card: &CardState) -> Markup {
    let names: Vec<&str> = scene.board.tags_of(card, TagKind::Member).map(tags::name).collect();
    html! {
        @if !names.is_empty() {
            span.avatars role="img" aria-label={ "Assigned to " (names.join(", ")) } title=(names.join(", ")) {
                @for name in names.iter().take(MOST_AVATARS) { (tags::avatar(name)) }
                @if names.len() > MOST_AVATARS { "+" (names.len() - MOST_AVATARS) }
            }
        }
    }
}

fn chips(scene: &Scene, tile: &Tile) -> Markup {
    let Tile { state: card, blockers, items: (ticked, items), .. } = tile;
    let labels = [TagKind::Label].iter().chain(TagKind::GROUPS).flat_map(|kind| scene.board.tags_of(card, *kind));
    let labels: Vec<_> = labels.collect();
    html! {
        @if let Some(claim) = card.live_claim(scene.now.at) {
            span.chip.accent title={ "Claimed until " (dates::moment(claim.until, &scene.now)) } {
                (Icon::AGENT) span.unseen { "Claimed by " } bdi.clipped { (claim.name) }
            }
        }
        @if card.standing == Standing::Withheld { span.chip.danger { "Attempt failed" } }
        @if !blockers.is_empty() {
            @let numbers: Vec<&str> = blockers.iter().map(|blocker| &*blocker.number).collect();
            span.chip.warning title=(blockers[0].title) { (Icon::BLOCKED) span.clipped { "Blocked by " (numbers.join(", ")) } }
        }
        @if card.priority != Priority::None {
            span.chip.danger[card.priority == Priority::Urgent && !tile.link.closed] title="Priority" {
                (icon::priority(card.priority)) (capitalised(card.priority.word()))
            }
        }
        (due(scene, card))
        @if let Some(amount) = card.points { span.chip { (points(amount)) } }
        @if *items > 0 { span.chip.success[ticked == items] title="Checklist" { (Icon::CHECKLIST) (ticked) "/" (items) } }
        @for label in labels.iter().take(MOST_LABELS) { span.chip { (tags::marked(label)) } }
        @if labels.len() > MOST_LABELS { span.chip { "+" (labels.len() - MOST_LABELS) } }
    }
}

fn due(scene: &Scene, card: &CardState) -> Markup {
    let Some(day) = card.due.map(|due| dates::day(due, &scene.now)) else { return Markup::default() };
    html! {
        @match DueFilter::of(&scene.board, card, &scene.now) {
            Some(DueFilter::Overdue) => span.chip.danger { (Icon::CALENDAR) "Overdue · " (day) },
            Some(DueFilter::Soon) => span.chip.warning { (Icon::CALENDAR) "Due " (day) },
            None => span.chip title="Due date" { (Icon::CALENDAR) (capitalised(&day)) },
        }
    }
}

fn highlighted(text: &str, query: Option<&Query>) -> Markup {
    let matches = query.map(|query| query.matches(text)).unwrap_or_default();
    let ends = || [0].into_iter().chain(matches.iter().map(|found| found.end));
    html! {
        @for (found, from) in matches.iter().zip(ends()) { (&text[from..found.start]) mark { (&text[found.clone()]) } }
        (&text[ends().next_back().unwrap_or(0)..])
    }
}
