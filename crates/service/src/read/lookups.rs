//! Questions that go straight to a tracker. Their answers are partial cards or no cards at all, so no mirror keeps them.

use kanbridge_model::record::{CardRecord, Layout};
use kanbridge_model::{Code, Error, Priority, Result, TagKind};
use kanbridge_trackers::{Call, Lookups, side_by_side};

use super::{Answer, BOARDS_AT_ONCE, BoardArgs, BoardTotal, Found, Hit, SearchArgs};
use crate::grant::out_of_sight;
use crate::page::Pager;
use crate::resolve::{BoardRef, Named, Remote, given};
use crate::view::{CardView, Number, flag, short, some};
use crate::{Caller, Service};

pub(super) fn takes_filters(board: &BoardRef, query: &str) -> bool {
    matches!(board, BoardRef::Remote(remote) if remote.tracker.lookups().is_some_and(|its| its.has_filters(query)))
}

impl Service {
    /// `None` unless the argument is true.
    pub(super) fn look_up<T>(
        &self,
        caller: &Caller<'_>,
        on: &BoardArgs,
        (argument, value): (&str, Option<bool>),
        ask: impl FnOnce(&dyn Lookups, &str) -> Result<T>,
    ) -> Result<Option<T>> {
        let look = || self.ask_tracker(caller, &self.resolve_board(caller, on.board.as_deref())?, argument, ask);
        (value == Some(true)).then(look).transpose()
    }

    fn ask_tracker<T>(
        &self,
        caller: &Caller<'_>,
        board: &BoardRef,
        what: &str,
        ask: impl FnOnce(&dyn Lookups, &str) -> Result<T>,
    ) -> Result<T> {
        let unsupported = || Error::new(Code::Unsupported, format!("only a Kanboard board takes {what}"));
        let BoardRef::Remote(Remote { tracker, key }) = board else { return Err(unsupported()) };
        let lookups = tracker.lookups().ok_or_else(unsupported)?;
        if !caller.grant.admits(tracker.kind(), key) {
            return Err(out_of_sight());
        }
        self.noting_refusal(&**tracker, self.account(Call::STEADY, &**tracker).and_then(|_| ask(lookups, key)))
    }

    pub(super) fn search_by_filters(
        &self,
        caller: &Caller<'_>,
        args: &SearchArgs,
        named: &[Named],
        several: bool,
    ) -> Result<Answer<Found>> {
        if given(args.status_filter.as_deref()).is_some() {
            return Err(Error::invalid("statusFilter does not go with filters; put column:\"NAME\" in the query"));
        }
        let call = Call { cancelled: &|| caller.watcher.is_cancelled(), background: false };
        let mut pager = Pager::new(&args.on.page)?;
        let found = side_by_side(named, BOARDS_AT_ONCE, |(_, board)| {
            self.ask_tracker(caller, &board.clone()?, "filters", |lookups, key| lookups.filter(call, key, &args.query))
        });
        let (mut totals, mut failures, mut searched) = (Vec::new(), Vec::new(), Vec::new());
        for (order, ((asked, _), found)) in (0..).zip(named.iter().zip(&found)) {
            match found {
                Ok((layout, _)) if searched.contains(&&layout.board.key) => {}
                Ok((layout, cards)) => {
                    searched.push(&layout.board.key);
                    let place = |card: &CardRecord| [order, card.key.parse().unwrap_or_default(), 0, 0];
                    let total = Some(pager.offer_all(cards.iter().map(|card| (place(card), (layout, card)))));
                    // Only a task tells its board's name.
                    let names = [Some(&*layout.board.name), Some(asked), Some(&layout.board.key)];
                    let board = short(names.into_iter().find_map(given).unwrap_or_default());
                    totals.push(BoardTotal { board, total, ..BoardTotal::default() });
                }
                Err(error) if error.code == Code::Unsupported => {
                    totals.push(BoardTotal {
                        board: short(asked),
                        note: Some(error.message.clone()),
                        ..BoardTotal::default()
                    });
                }
                Err(error) if !several || error.code == Code::Cancelled => return Err(error.clone()),
                Err(error) => failures.push((asked.clone(), error.clone())),
            }
        }
        if let ([], [(name, error), ..]) = (&searched[..], &failures[..]) {
            return Err(error.clone().about(name));
        }
        let (cards, page) = pager.finish(|(layout, card)| {
            let board = several.then(|| short(&layout.board.name));
            Ok(Hit { card: CardView { board, ..view(layout, card) }, snippet: None })
        })?;
        let omitted = (!cards.is_empty()).then_some("labels, parentId, blockedBy");
        self.answer(
            args.on.board.as_deref(),
            several,
            Found { cards, page, archived_matches: None, omitted },
            totals,
            failures,
        )
    }
}

fn view(layout: &Layout, card: &CardRecord) -> CardView {
    let names = |kinds: &[TagKind]| {
        let tags = card.tags.iter().filter(|(kind, _)| kinds.contains(kind));
        let tags = tags.filter_map(|(kind, key)| layout.tags.iter().find(|tag| (&tag.kind, &tag.key) == (kind, key)));
        some(tags.map(|tag| short(&tag.name)).collect())
    };
    CardView {
        id: Some(card.key.clone()),
        title: short(&card.title),
        status: short(layout.lists.iter().find(|list| list.key == card.list).map_or("", |list| &list.name)),
        url: card.url.clone(),
        story_points: card.points.map(Number),
        priority: Some(card.priority).filter(|priority| *priority != Priority::None),
        color: card.extras.chosen_color(),
        start_date: card.start,
        due_date: card.due,
        completed: flag(card.completed),
        closed_at: card.closed_at.filter(|_| card.completed),
        assignees: names(&[TagKind::Member]),
        groups: names(TagKind::GROUPS),
        ..CardView::default()
    }
}
