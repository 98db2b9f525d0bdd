//! `kanbridge show`: one card in full.

use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;
use console::{Style, style};
use jiff::tz::TimeZone;
use kanbridge_model::{Result, When, inert, limits};
use kanbridge_service::PageArgs;
use kanbridge_service::read::{FullCard, Related, TaskArgs};

use super::answer::{On, local, mention};
use crate::setup::Setup;
use crate::table::{self, Cell};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A card's number, id or URL
    card: String,
    /// How many of the newest comments to show
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=limits::PAGE_ROWS as u64))]
    comments: Option<usize>,
    #[command(flatten)]
    on: On,
}

pub(crate) fn run(setup: &Setup, args: Args) -> Result<ExitCode> {
    let service = setup.service()?;
    let task = TaskArgs {
        task_id: args.card,
        board: args.on.board.clone(),
        comments: PageArgs { limit: args.comments, cursor: None },
    };
    args.on.show_answer(service.get_task(&setup.caller(), &task), |answer| {
        let (card, zone) = (answer.facts.card, service.now().zone);
        let id = Cell::styled(mention(card.view.id.as_deref().unwrap_or_default()), Style::new().cyan());
        let head = format!(
            "{id} {}\n{}",
            Cell::styled(&card.view.title, Style::new().bold()),
            facts(&card, &answer.board, &zone)
        );
        let description = card.description.as_deref().map(|text| inert::text(text.trim_end()).into_owned());
        Vec::from_iter([head].into_iter().chain(description).chain(sections(card, &zone))).join("\n\n")
    })
}

fn facts(card: &FullCard, board: &str, zone: &TimeZone) -> String {
    let view = &card.view;
    let names = |names: &Option<Vec<String>>| names.as_ref().map(|names| names.join(", "));
    let moment = |at| local(When::At(at), zone);
    let marks =
        [(view.completed, ", completed"), (view.archived, ", archived"), (view.withheld, ", withheld after a failure")];
    let marks: String = marks.into_iter().filter_map(|(is_set, mark)| is_set.and(Some(mark))).collect();
    let facts = [
        ("Status", Some(format!("{} on {board}{marks}", view.status))),
        (
            "Claimed by",
            view.claimed_by
                .as_ref()
                .zip(view.claimed_until)
                .map(|(name, until)| format!("{name}, until {}", moment(until))),
        ),
        ("Priority", view.priority.map(|priority| priority.to_string())),
        ("Points", view.story_points.map(|points| points.0.to_string())),
        ("Estimate", card.estimate.clone()),
        ("Time spent", card.time_spent.clone()),
        ("Colour", view.color.clone()),
        ("Reference", card.reference.clone()),
        ("Start", view.start_date.map(|when| local(when, zone))),
        ("Due", view.due_date.map(|when| local(when, zone))),
        ("Assignees", names(&view.assignees)),
        ("Labels", names(&view.labels)),
        ("Groups", names(&view.groups)),
        ("Subtask of", view.parent_id.as_deref().map(mention)),
        ("Created", card.created_at.map(moment)),
        ("Closed", view.closed_at.map(moment)),
        ("URL", view.url.clone()),
        ("Source", card.source_url.clone()),
    ];
    // Not a table, which would cut a long URL to fit.
    let line = |(name, value): (&str, Option<String>)| {
        Some(format!("{}  {}", style(format!("{name:10}")).dim(), Cell::new(value?)))
    };
    Vec::from_iter(facts.into_iter().filter_map(line)).join("\n")
}

fn sections(card: FullCard, zone: &TimeZone) -> Vec<String> {
    let section = |name: &str, shown: usize, total: Option<usize>, body: String| {
        let part = total.filter(|total| *total > shown).map_or(String::new(), |total| format!(" ({shown} of {total})"));
        format!("{}{part}\n{body}", Cell::styled(name, Style::new().bold()))
    };
    let tick = |done: bool| if done { "[x]" } else { "[ ]" };
    let moment = |at| Cell::styled(local(When::At(at), zone), Style::new().dim());
    let mut sections = Vec::new();
    for list in card.checklists.into_iter().flatten() {
        let items = list.items.iter().map(|item| format!("{} {}", tick(item.checked), Cell::new(&item.text)));
        sections.push(section(&list.name, 0, None, Vec::from_iter(items).join("\n")));
    }
    for (name, cards, total) in [
        ("Subtasks", card.children, card.children_total),
        ("Blocked by", card.blockers, None),
        ("Blocks", card.blocks, None),
    ] {
        let row = |other: Related| {
            let id = Cell::styled(mention(&other.id), Style::new().cyan());
            let status = if other.archived.is_some() { "archived".into() } else { other.status };
            [Cell::new(tick(other.completed.is_some())), id, Cell::new(status), Cell::new(other.title)]
        };
        sections.extend(cards.map(|cards| {
            section(name, cards.len(), total, table::render([""; 4], cards.into_iter().map(row).collect()))
        }));
    }
    sections.extend(card.links.map(|links| {
        let lines = links
            .iter()
            .map(|link| if link.name == link.url { link.url.clone() } else { format!("{}  {}", link.name, link.url) });
        section("Links", 0, None, Vec::from_iter(lines.map(|line| inert::line(&line).into_owned())).join("\n"))
    }));
    sections.extend(card.comments.map(|comments| {
        let texts = comments.iter().rev().map(|comment| {
            let text = inert::text(comment.text.trim_end()).replace('\n', "\n  ");
            format!("{}  {}\n  {text}", moment(comment.at), Cell::maybe(comment.author.as_ref()))
        });
        section("Comments", comments.len(), card.comments_total, Vec::from_iter(texts).join("\n"))
    }));
    sections.extend(card.history.map(|history| {
        let rows =
            history.into_iter().rev().map(|event| [moment(event.at), Cell::maybe(event.actor), Cell::new(event.what)]);
        section("Recent history", 0, None, table::render([""; 3], rows.collect()))
    }));
    sections
}
