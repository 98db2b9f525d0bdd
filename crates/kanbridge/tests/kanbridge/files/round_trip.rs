//! Our JSON imports back to the board that it came from.

use kanbridge_service::export::Format;
use kanbridge_testkit::Shape;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::{assert_has, onto};
use crate::fuzz::{any_text, seeded};
use crate::trello::stand_in;
use crate::world::{World, column, merged, text};

fn generated(cards: usize, actions: usize, seed: u64) -> Value {
    Shape { cards, actions, seed, now: "2026-06-01T00:00:00Z".parse().unwrap() }.export()
}

/// A call of a write tool. Many are refused, as they would be in life.
fn call() -> impl Strategy<Value = (&'static str, Value)> {
    let lists = vec!["New", "Active", "Closed", "Doing", "Done", "wip", "done", "Extra"];
    (0..16, 1..8u8, 1..8u8, any_text(), select(lists), 0.0..100.0f64).prop_map(
        |(kind, card, other, words, list, points)| {
            let (title, other, name) = (format!("T{words}"), other.to_string(), format!("n, \"{other}\""));
            let on_card = |args| merged(json!({ "taskId": card.to_string() }), args);
            match kind {
                0 | 1 => (
                    "create_task",
                    json!({ "title": title, "description": words, "storyPoints": points, "labels": [name] }),
                ),
                2 => (
                    "create_task",
                    json!({ "title": title, "parentId": other, "dueDate": "2030-05-06", "checklist": [title] }),
                ),
                3 => (
                    "create_task",
                    json!({ "title": title, "blockedBy": [other], "priority": "high", "assignees": ["me"] }),
                ),
                4 | 5 => ("update_task_status", on_card(json!({ "status": list, "position": "top" }))),
                6 => (
                    "update_task_details",
                    on_card(json!({ "addBlockedBy": [other], "addLabels": [name], "estimate": "2h" })),
                ),
                7 => (
                    "update_task_details",
                    on_card(json!({ "parentId": other, "dueDate": "2030-05-06T09:00:00.123Z" })),
                ),
                8 => ("update_task_details", on_card(json!({ "archived": true, "title": title }))),
                9 => ("add_comment", on_card(json!({ "text": title }))),
                10 => ("update_checklist", on_card(json!({ "add": [title], "check": ["1"] }))),
                11 => ("start_task", json!({})),
                12 => ("finish_task", on_card(json!({ "outcome": "failed", "comment": title }))),
                13 => {
                    ("manage_board", json!({ "action": "add_list", "name": "Extra", "position": "top", "wipLimit": 3 }))
                }
                14 => ("manage_board", json!({ "action": "update_list", "listId": list, "name": title })),
                _ => ("undo", json!({})),
            }
        },
    )
}

fn without_time_of_export(file: &str) -> Vec<&str> {
    file.lines().filter(|line| !line.starts_with("\"exportedAt\"")).collect()
}

/// What a reader sees of a card, with other cards named by title.
fn unnumbered(mut card: Value) -> Value {
    for related in ["children", "blockers", "blocks"] {
        card[related] = column(&card[related], "title").into();
    }
    card["comments"] = [column(&card["comments"], "text"), column(&card["comments"], "author")].concat().into();
    card["history"] = [column(&card["history"], "at"), column(&card["history"], "actor")].concat().into();
    card["parentId"] = card["parentId"].is_null().into();
    card.as_object_mut().unwrap().retain(|field, _| !["id", "url", "blockedBy"].contains(&field.as_str()));
    card
}

proptest! {
    #![proptest_config(seeded(12))]

    /// The board goes to a store in which every number differs, and from there to an empty one, where none does.
    #[test]
    fn a_random_board_comes_back_the_same(start in prop::option::of(any::<u64>()), calls in prop::collection::vec(call(), 0..50)) {
        let (first, second, third) = (World::new(), World::new(), World::new());
        start.map(|seed| first.import(&generated(5, 25, seed), "main").unwrap());
        for (tool, args) in calls {
            first.call(tool, merged(args, json!({ "board": "main", "agent": "ana" })));
        }
        second.create(json!({ "title": "Already here", "labels": ["other"] }));
        let file = first.exported("main", Format::Json);

        second.upload(&file, &onto("Copy")).unwrap();
        third.upload(second.exported("Copy", Format::Json), &onto("main")).unwrap();

        let again = third.exported("main", Format::Json);
        prop_assert_eq!(without_time_of_export(&again), without_time_of_export(&file));
        let seen = |world: &World, board| Vec::from_iter(world.whole_cards(board).into_iter().map(unnumbered));
        prop_assert_eq!(seen(&second, "Copy"), seen(&first, "main"));
        for tool in ["get_board_lists", "get_board_members", "get_top_card_movers"] {
            let args = json!({ "board": "main" });
            let rows = |world: &World| Vec::from_iter(world.ok(tool, args.clone()).as_object().unwrap().values().filter(|value| value.is_array()).cloned());
            prop_assert_eq!(rows(&third), rows(&first));
        }
    }
}

#[test]
fn history_names_cards_by_their_new_numbers() {
    let world = World::new();
    let (blocker, card) = (world.create(json!({ "title": "First" })), world.create(json!({ "title": "Second" })));
    world.ok("update_task_details", json!({ "taskId": card, "addBlockedBy": [blocker], "addLabels": ["bug"] }));

    world.upload(world.exported("main", Format::Json), &onto("Copy")).unwrap();

    let said = column(&world.card("4")["history"], "what");
    assert!(said.contains(&json!("added the blocker #3")) && said.contains(&json!("added bug")), "{said:?}");
}

#[test]
fn a_remote_board_becomes_a_built_in_one_with_the_same_history() {
    let board = generated(30, 200, 1);
    let (id, (_trello, setup)) = (text(&board["id"]), stand_in(vec![board]));
    let (remote, local) = (setup.open(), World::new());

    let report = local.upload(remote.exported(&id, Format::Json), &onto("Copy")).unwrap();

    assert_eq!((report.cards, report.history_complete), (30, true));
    let moves = |world: &World, board: &str| {
        world.ok("get_top_card_movers", json!({ "board": board, "since": "2020-01-01" }))["movers"].take()
    };
    assert!(moves(&remote, &id)[0].is_object());
    assert_eq!(moves(&local, "Copy"), moves(&remote, &id));
    assert_eq!(local.upload(remote.exported(&id, Format::Csv), &onto("Sheet")).unwrap().cards, 30);
}

#[test]
fn a_copy_still_prefers_local_edits_to_a_later_trello_export() {
    let (first, second, export) = (World::new(), World::new(), generated(3, 10, 2));
    first.import(&export, "Launch").unwrap();
    first.ok("update_task_details", json!({ "taskId": "1", "title": "Ours" }));
    second.upload(first.exported("Launch", Format::Json), &onto("Launch")).unwrap();

    let report = second.import(&export, "Launch").unwrap();

    assert_eq!((report.created, report.cards_added, report.local_edits_kept.len()), (false, 0, 1));
    assert_has(&second.card("1"), json!({ "title": "Ours" }));
}

#[test]
fn a_damaged_or_newer_export_is_refused_whole() {
    let world = World::new();
    let parent = world.create(json!({ "title": "Parent" }));
    world.create(json!({ "title": "Child", "parentId": parent }));
    let (file, before) = (world.exported("main", Format::Json), world.service.latest_change().unwrap());
    let cases = [
        (file.replace("\"version\": 1", "\"version\": 2"), "version 2"),
        (file.replace("\"parent\":1", "\"parent\":9"), "card 2: the file has no card 9"),
        (file.replace("\"parent\":1", "\"parent\":2"), "card 2 is a subtask of itself"),
        (file.replace("\"Child\",\"id\":2", "\"Child\",\"id\":1"), "more than one card has the id 1"),
        (file[..file.len() - 20].to_owned(), "cut off"),
    ];
    for (file, cause) in cases {
        let message = world.upload(file, &onto("Copy")).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
    assert!(world.upload(&file, &onto("main")).unwrap_err().message.contains("another board is already called"));
    assert_eq!(world.service.latest_change().unwrap(), before);
}

#[test]
fn markdown_shows_text_as_it_was_typed() {
    let world = World::new();
    world.create(
        json!({ "title": "<b>*a*</b> \u{1b}[2J", "description": "# Big\n```", "checklist": ["One"], "storyPoints": 2 }),
    );

    let expected = "# main\n\n## New (1)\n\n- [ ] **#1** \\<b\\>\\*a\\*\\</b\\> �\\[2J\n  - Points: 2\n  - [ ] One\n  > # Big\n  > ```\n\n## Active (0)";
    let page = world.exported("main", Format::Markdown);
    assert!(page.starts_with(expected), "{page}");
}

#[test]
fn markdown_shows_a_descriptions_html_as_text_and_leaves_its_code_alone() {
    let cases = [
        ("a <img onerror=x>\r<!-- b", "  > a &lt;img onerror=x>\n  > &lt;!-- b\n"),
        ("`Vec<u8>` <https://example.com> <b>", "  > `Vec<u8>` <https://example.com> &lt;b>\n"),
        ("    <code>\n\n- <div>\n  <p>", "  >     <code>\n  >\n  > - &lt;div>\n  >   &lt;p>\n"),
        ("x <a b='`'> `<img>`", "  > x &lt;a b='`'> `&lt;img>`\n"),
    ];
    for (description, expected) in cases {
        let world = World::new();
        world.create(json!({ "title": "a", "description": description }));

        let page = world.exported("main", Format::Markdown);

        assert!(page.contains(expected), "{page}");
    }
}

#[test]
fn an_export_into_a_missing_folder_says_so() {
    let ran = crate::world::Setup::new().run(&["export", "--output", "nowhere/board.json"]);

    assert!(ran.code == 1 && ran.err.contains("nowhere does not exist"), "{ran:?}");
}
