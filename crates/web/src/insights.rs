//! The pages about a board's past: its charts, their CSV files, and the board at an earlier date.

use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{Path, Query, RawQuery};
use axum::http::header;
use axum::response::IntoResponse;
use kanbridge_model::{Error, Result, WindowArgs};
use kanbridge_service::board_page::{Scene, Source};
use kanbridge_service::flow::{ForecastArgs, Insights, InsightsArgs, Scope, Snapshot};
use kanbridge_service::{Caller, Service};
use serde::Deserialize;

use crate::reply::{Refusal, Reply, bad_address};
use crate::view::insights::{Chart, Table};
use crate::view::{insights, past};
use crate::visitor::Visitor;

/// More dots than this hide each other. A CSV file has every card.
pub(crate) const MOST_DOTS: usize = 1000;
const CARDS_A_LIST: usize = 100;

#[derive(Default, Deserialize)]
pub(crate) struct Choices {
    pub board: Option<String>,
    pub days: Option<f64>,
    pub since: Option<String>,
    pub before: Option<String>,
    pub period: Option<String>,
    #[serde(alias = "memberId", alias = "member_id")]
    pub member: Option<String>,
    pub label: Option<String>,
    pub group: Option<String>,
    pub cards: Option<u32>,
    pub by: Option<String>,
    pub seed: Option<u64>,
    pub at: Option<String>,
}

type Chosen = Result<Query<Choices>, QueryRejection>;

pub(crate) async fn page(visitor: Visitor, choices: Chosen, RawQuery(query): RawQuery) -> Reply {
    let page = visitor.call(move |service, caller| {
        let Query(choices) = choices.map_err(bad_address)?;
        let (scene, found) = choices.insights(service, caller, MOST_DOTS)?;
        Ok(insights::page(&scene, &found, &choices, query.as_deref().unwrap_or_default()))
    });
    page.await.map_err(Refusal::page)
}

pub(crate) async fn csv(
    visitor: Visitor,
    chart: Result<Path<Chart>, PathRejection>,
    choices: Chosen,
) -> impl IntoResponse {
    let file = visitor.call(move |service, caller| {
        let Path(chart) = chart.map_err(|_| Error::unresolved("there is no chart of that name"))?;
        let (scene, found) = choices.map_err(bad_address)?.insights(service, caller, usize::MAX)?;
        kanbridge_service::flow::csv(Table::of(chart, &scene, &found).into_records())
    });
    let headers = [(header::CONTENT_TYPE, "text/csv; charset=utf-8"), (header::CONTENT_DISPOSITION, "attachment")];
    file.await.map(|file| (headers, file)).map_err(Refusal::page)
}

pub(crate) async fn history(visitor: Visitor, choices: Chosen) -> Reply {
    let page = visitor.call(move |service, caller| {
        let (scene, then) = choices.map_err(bad_address)?.past(service, caller, Source::Tracker)?;
        Ok(past::page(&scene, &then))
    });
    page.await.map_err(Refusal::page)
}

/// Asked for at each step of the slider, so it leaves the tracker alone: the page has just read it.
pub(crate) async fn past_board(visitor: Visitor, choices: Chosen) -> Reply {
    let part = visitor.call(move |service, caller| {
        let (scene, then) = choices.map_err(bad_address)?.past(service, caller, Source::Mirror)?;
        Ok(past::board(&scene, &then))
    });
    Ok(part.await?)
}

impl Choices {
    pub(crate) fn insights(
        &self,
        service: &Service,
        caller: &Caller<'_>,
        most_cards: usize,
    ) -> Result<(Scene, Insights)> {
        let scene = service.scene(caller, self.board.as_deref(), Source::Mirror)?;
        let Self { days, since, before, period, member, label, group, cards, by, seed, .. } = self;
        let scope = Scope {
            board: Some(scene.reference.clone()),
            label: label.clone(),
            member_id: member.clone(),
            group: group.clone(),
        };
        let args = InsightsArgs {
            forecast: ForecastArgs { scope, cards: *cards, by: by.clone(), seed: *seed },
            window: WindowArgs { since: since.clone(), before: before.clone(), days: *days, period: period.clone() },
            most_cards,
        };
        let answer = service.insights(caller, &args)?;
        Ok((with_outage(scene, answer.age.stale_reason), answer.facts))
    }

    /// With no date, a week ago, or the day of the first card if the board is younger.
    pub(crate) fn past(&self, service: &Service, caller: &Caller<'_>, source: Source) -> Result<(Scene, Snapshot)> {
        let scene = service.scene(caller, self.board.as_deref(), Source::Mirror)?;
        let board_on = |day: &str| service.past_board(caller, &scene.reference, source, day, CARDS_A_LIST);
        let week_ago = scene.now.date().saturating_sub(jiff::Span::new().weeks(1)).to_string();
        let mut answer = board_on(self.at.as_ref().unwrap_or(&week_ago))?;
        if let Some(first) = answer.facts.first_card_at.filter(|first| self.at.is_none() && *first > answer.facts.at) {
            answer = board_on(&first.min(scene.now.at).date(&scene.now.zone).to_string())?;
        }
        Ok((with_outage(scene, answer.age.stale_reason), answer.facts))
    }
}

fn with_outage(mut scene: Scene, reason: Option<String>) -> Scene {
    scene.outage = reason;
    scene
}
