//! Random lives, checked against the states that the board really went through.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::Step::*;
use super::*;

const DAYS: i64 = 30;

/// Steps fall on whole hours, so many share a moment with another or with the end of a day.
fn random_life(rng: &mut Rng) -> Vec<(Time, Step)> {
    let mut times: Vec<Time> =
        (0..rng.usize(1..12)).map(|_| day(0).plus(rng.i64(0..DAYS * 4) * 6 * Time::HOUR)).collect();
    times.sort();
    let (mut card, mut steps) = (CardState::default(), Vec::new());
    for at in times {
        let step = match rng.u8(..12) {
            _ if card.presence == Presence::Deleted => break,
            0 | 1 if !steps.is_empty() => [Archive, Restore][usize::from(card.archived)],
            2 | 3 if !steps.is_empty() => [Tick, Untick][usize::from(card.completed)],
            4 if steps.len() > 4 => Delete,
            _ => To(ListId((card.list.0 + rng.i64(0..4)) % 5 + 1)),
        };
        take(&mut card, at, step);
        steps.push((at, step));
    }
    steps
}

fn random_board(seed: u64) -> (Story, Vec<Vec<(Time, Step)>>) {
    let (mut rng, mut story) = (Rng::with_seed(seed), Story::new());
    let lives: Vec<_> = (0..20).map(|_| random_life(&mut rng)).collect();
    for life in &lives {
        story.card(life);
    }
    (story, lives)
}

fn truth(lives: &[Vec<(Time, Step)>], at: Time) -> BTreeMap<CardId, Whereabouts> {
    let place = |steps: &Vec<(Time, Step)>| {
        let mut card = CardState::default();
        for (when, step) in steps.iter().filter(|(when, _)| *when <= at) {
            take(&mut card, *when, *step);
        }
        Whereabouts::of(&card)
    };
    (1..).map(CardId).zip(lives.iter().map(place)).filter(|(_, place)| place.is_known() && !place.gone).collect()
}

fn moments() -> impl Iterator<Item = Time> {
    (-1..=DAYS * 2).map(|half_day| day(0).plus(half_day * 12 * Time::HOUR)).flat_map(|at| [at.plus(-1), at])
}

#[test]
fn a_snapshot_at_any_time_is_the_board_as_it_was() {
    for seed in 0..40 {
        let (story, lives) = random_board(seed);
        let timeline = story.timeline(day(DAYS));
        for at in moments() {
            let shown = timeline.snapshot(at).filter(Past::was_shown).inspect(|card| assert_eq!(card.doubt, None));
            let mut expected = truth(&lives, at);
            expected.retain(|_, place| place.is_shown());
            assert_eq!(
                shown.map(|card| (card.life.card, card.then.unwrap())).collect::<BTreeMap<_, _>>(),
                expected,
                "seed {seed} at {at}"
            );
        }
    }
}

#[test]
fn with_history_missing_a_snapshot_is_right_or_says_that_it_cannot_tell() {
    let mut sure = 0;
    for seed in 0..40 {
        let (mut story, lives) = random_board(seed);
        let gap = Span { from: day(18), to: day(21) };
        story.begin_history(day(6)).lose(gap).gaps.open(gap);
        let timeline = story.timeline(day(DAYS));
        for at in moments() {
            let expected = truth(&lives, at);
            for card in timeline.snapshot(at).filter(|card| card.doubt.is_none() && card.was_shown()) {
                assert_eq!(
                    card.list(),
                    expected.get(&card.life.card).map(|place| place.list),
                    "seed {seed} at {at}: {card:?}"
                );
                sure += 1;
            }
        }
    }
    assert!(sure > 20_000, "{sure}");
}

#[test]
fn cumulative_flow_sums_to_the_cards_that_existed() {
    for seed in 0..40 {
        let ((story, lives), now) = (random_board(seed), utc(day(DAYS)));
        let calendar = Calendar::new(Unit::Day, day(-1).date(&now.zone), now.date(), &now.zone);
        let flow = story.timeline(now.at).cumulative_flow(&calendar, now.at);
        for (index, (_, span)) in calendar.periods().enumerate() {
            let existed =
                truth(&lives, span.to.plus(-1)).into_values().filter(|place| !place.archived || place.list == DONE);
            assert_eq!(flow.values().map(|counts| counts[index]).sum::<usize>(), existed.count(), "seed {seed}");
        }
    }
}
