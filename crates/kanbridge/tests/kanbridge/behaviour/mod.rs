//! What must hold on every kind of board. Each tracker's tests name a fixture to `behaves_like_a_board!`.

pub mod flow;
pub mod pages;
pub mod reads;
pub mod writes;

use std::any::Any;

use kanbridge_model::TrackerKind;
use serde_json::{Value, json};

use crate::world::{Setup, World, merged, text};

/// An empty board, with the labels `bug` and `docs`.
pub struct Fixture {
    pub tracker: TrackerKind,
    /// Has the credentials, and no write setting.
    pub setup: Setup,
    /// As the `board` argument.
    pub board: String,
    /// The names of an unstarted, a started and a done list.
    pub lists: [&'static str; 3],
    /// The usernames of two members.
    pub members: [String; 2],
    /// Whatever must live as long as the test, such as a server.
    pub _server: Box<dyn Any>,
}

/// A fixture with confirmed writes on, and its `wip` and `done` lists set.
pub struct Board {
    pub fixture: Fixture,
    pub world: World,
}

impl Fixture {
    pub fn open(self) -> Board {
        let setup =
            self.configured(json!({})).with(&format!("{}_ENABLE_WRITES", self.tracker.word().to_uppercase()), "true");
        Board { world: setup.open(), fixture: self }
    }

    pub fn configured(&self, policy: Value) -> Setup {
        let [_, wip, done] = self.lists;
        let usual =
            json!({ "lists": { "wip": wip, "done": done }, "defaults": { "escalateToAlias": self.members[1] } });
        self.setup.clone().with("KANBRIDGE_BOARD", &self.board).policy(self.tracker, merged(usual, policy))
    }
}

impl Board {
    #[track_caller]
    pub fn write(&self, tool: &str, args: Value) -> Value {
        self.world.ok(tool, merged(args, json!({ "confirm": true })))
    }

    #[track_caller]
    pub fn refuses(&self, code: &str, tool: &str, args: Value) -> Value {
        self.world.fails(code, tool, merged(args, json!({ "confirm": true })))
    }

    #[track_caller]
    pub fn add(&self, title: &str) -> String {
        text(&self.write("create_task", json!({ "title": title }))["card"]["id"])
    }

    /// Another process on the same store, unattended within this board and these of its lists.
    pub fn fenced(&self, allow: Value, lists: &[&str], more: Value) -> World {
        let all = self.world.all("get_board_lists", "lists", json!({}));
        let ids: Vec<&Value> =
            all.iter().filter(|list| lists.contains(&list["name"].as_str().unwrap())).map(|list| &list["id"]).collect();
        let name = self.world.ok("get_board_lists", json!({}))["board"].take();
        let boards = self.world.all("get_boards", "boards", json!({}));
        let id = if self.fixture.tracker == TrackerKind::Plane { "shortLink" } else { "id" };
        let board = &boards.iter().find(|board| board["name"] == name).unwrap()[id];
        let autonomous = json!({ "enabled": true, "allow": allow, "scope": { "boards": [board], "lists": ids } });
        self.fixture.configured(json!({ "autonomous": merged(autonomous, more) })).open()
    }
}

/// Makes a test of each scenario. Attributes, such as `#[ignore]`, go on every one.
macro_rules! behaves_like_a_board {
    ($(#[$attribute:meta])* $fixture:path) => {
        behaves_like_a_board!(@each [$(#[$attribute])*] $fixture, reads:
            lists_members_and_labels_are_listed,
            cards_are_filtered_and_paged,
            due_dates_make_cards_overdue_or_upcoming,
            moves_are_counted_by_member_and_list,
            search_finds_prefixes_accents_and_cjk,
            the_day_counts_what_closed_and_what_is_active,
            changes_follow_a_cursor
        );
        behaves_like_a_board!(@each [$(#[$attribute])*] $fixture, pages: the_page_shows_a_card_moves_it_and_edits_it);
        behaves_like_a_board!(@each [$(#[$attribute])*] $fixture, flow:
            flow_follows_cards_from_start_to_finish
        );
        behaves_like_a_board!(@each [$(#[$attribute])*] $fixture, writes:
            a_card_is_created_with_all_its_fields,
            a_move_is_made_once,
            an_edit_leaves_other_fields_and_labels_alone,
            checklist_items_are_added_and_ticked,
            what_the_tracker_cannot_hold_is_refused,
            a_start_date_is_set_cleared_and_put_back,
            what_only_some_boards_have_is_kept_or_refused,
            a_dry_run_changes_nothing,
            a_token_never_makes_a_second_card_or_comment,
            a_finished_card_is_commented_and_closed,
            a_failed_card_is_escalated_and_withheld,
            a_claim_keeps_other_agents_off,
            the_fence_checks_verb_then_scope_before_any_step,
            an_undo_leaves_later_edits_alone,
            a_session_is_undone_newest_first
        );
    };
    (@each $attributes:tt $fixture:path, $suite:ident: $($scenario:ident),+) => {
        $(behaves_like_a_board!(@one $attributes $fixture, $suite, $scenario);)+
    };
    (@one [$(#[$attribute:meta])*] $fixture:path, $suite:ident, $scenario:ident) => {
        #[test]
        $(#[$attribute])*
        fn $scenario() {
            crate::behaviour::$suite::$scenario(&$fixture().open());
        }
    };
}
