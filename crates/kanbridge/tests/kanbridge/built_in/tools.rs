//! What the behaviour suite cannot ask of every tracker: boards, lists, limits, days and several boards at once.

use kanbridge_model::{Time, TrackerKind};
use kanbridge_testkit::Shape;
use serde_json::{Value, json};

use crate::world::{Setup, World, column, text};

#[test]
fn lists_are_added_renamed_reordered_and_archived() {
    let world = World::new();
    let manage = |args: Value| world.ok("manage_board", crate::world::merged(args, json!({ "board": "Second" })));
    world.ok("manage_board", json!({ "action": "create_board", "name": "Second" }));
    world.fails("CONFLICT", "manage_board", json!({ "action": "create_board", "name": "second" }));

    manage(json!({ "action": "add_list", "name": "Icebox", "position": "top" }));
    manage(json!({ "action": "update_list", "listId": "active", "name": "Doing", "wipLimit": 3 }));
    manage(json!({ "action": "update_list", "listId": "In Review", "archived": true }));
    manage(json!({ "action": "update_list", "listId": "Icebox", "position": 2, "category": "cancelled" }));

    let lists = world.ok("get_board_lists", json!({ "board": "second" }))["lists"].take();
    assert_eq!(column(&lists, "name"), ["New", "Icebox", "Doing", "Closed"]);
    assert_eq!([&lists[1]["category"], &lists[2]["wipLimit"]], [&json!("cancelled"), &json!(3)]);
    let events = world.ok("get_list_changes", json!({ "board": "second" }))["events"].take();
    assert_eq!(column(&events, "type"), ["list_archived", "list_renamed", "list_created"]);
    assert_eq!([&events[1]["from"], &events[1]["to"]], ["Active", "Doing"]);
}

#[test]
fn a_card_goes_to_the_place_asked_for() {
    let world = World::new();
    let ids = ["a", "b", "c", "d"].map(|title| world.create(json!({ "title": title })));
    let place = |at: usize, position: Value| {
        world.ok("update_task_status", json!({ "taskId": ids[at], "status": "New", "position": position }));
        String::from_iter(column(&world.ok("get_board_cards", json!({}))["cards"], "name").iter().map(text))
    };

    assert_eq!(place(3, json!("top")), "dabc");
    assert_eq!(place(3, json!(3)), "abdc");
    assert_eq!(place(0, json!("bottom")), "bdca");
    assert_eq!(place(2, json!(format!("before:{}", ids[3]))), "bcda");
}

#[test]
fn bad_input_names_its_cause_and_changes_nothing() {
    let world = World::new();
    let id = world.create(json!({ "title": "one" }));
    let (before, change) = (world.card(&id), world.service.latest_change().unwrap());
    let cases = [
        ("create_task", json!({ "title": " " }), "title is empty"),
        ("create_task", json!({ "title": "x".repeat(16_385) }), "the limit is 16384"),
        ("create_task", json!({ "title": "a", "description": "x".repeat((1 << 20) + 1) }), "the limit is 1 MB"),
        (
            "create_task",
            json!({ "title": "a", "dueDate": "2027-02-30" }),
            "the due date: \"2027-02-30\" is not a real date",
        ),
        ("create_task", json!({ "title": "a", "storyPoints": -1 }), "story points must be from 0"),
        (
            "create_task",
            json!({ "title": "a", "labels": ["new"], "status": "Doign" }),
            "use one of: New, Active, In Review, Closed",
        ),
        ("create_task", json!({ "titel": "a" }), "did you mean title?"),
        ("create_task", json!({ "title": "a", "clientToken": "a]b" }), "clientToken cannot hold"),
        ("create_task", json!({ "title": "a", "board": "mian" }), "use one of: main"),
        ("update_task_status", json!({ "taskId": 99, "status": "New" }), "there is no card #99"),
        ("update_task_status", json!({ "taskId": "one", "status": "New" }), "names no card"),
        ("update_task_details", json!({ "taskId": id, "title": "two", "clear": ["title"] }), "clear cannot take"),
        (
            "break_down_task",
            json!({ "taskId": id, "subtasks": vec![json!({ "title": "a" }); 201] }),
            "the limit is 200",
        ),
        (
            "break_down_task",
            json!({ "taskId": id, "subtasks": [{ "title": "a" }, { "title": "" }] }),
            "subtask 2: title is empty",
        ),
        ("manage_board", json!({ "action": "create_board", "name": "Kanboard:3" }), "reads as the address"),
        (
            "manage_board",
            json!({ "action": "create_board", "name": "https://trello.com/b/launch01" }),
            "reads as the address",
        ),
        ("manage_board", json!({ "action": "create_board", "name": crate::trello::BOARD }), "reads as the address"),
        ("manage_board", json!({ "action": "create_board", "name": "All" }), "means every board"),
        ("get_board_cards", json!({ "board": "," }), "no board is called"),
        ("get_board_cards", json!({ "limit": 1001 }), "limit must be from 1 to 1000"),
        ("get_board_cards", json!({ "cursor": "nonsense" }), "cursor must be"),
        ("get_list_flow", json!({ "days": 7, "since": "2027-01-01" }), "give only one of"),
        ("get_board_actions", json!({ "actionTypes": ["moveCard"] }), "no type of action is called"),
    ];
    for (tool, args, cause) in cases {
        let failure = world.call(tool, args);
        assert!(failure["message"].as_str().is_some_and(|message| message.contains(cause)), "{cause}: {failure}");
    }
    assert_eq!((world.card(&id), world.service.latest_change().unwrap()), (before, change));
}

#[test]
fn a_token_belongs_to_one_call_on_one_board_by_one_claimant() {
    let world = World::new();
    world.ok("manage_board", json!({ "action": "create_board", "name": "other" }));
    world.create(json!({ "title": "one", "clientToken": "make" }));
    world.ok("start_task", json!({ "agent": "first", "clientToken": "take" }));

    world.fails("CONFLICT", "create_task", json!({ "title": "one", "clientToken": "make", "board": "other" }));
    world.fails("CONFLICT", "start_task", json!({ "agent": "second", "clientToken": "take" }));
    assert_eq!(
        world.ok("create_task", json!({ "title": "one", "clientToken": "make", "agent": "second" }))["replayed"],
        true
    );

    world.ok("add_comment", json!({ "taskId": 1, "text": "mine", "agent": "second" }));
    world.ok("undo", json!({ "agent": "first", "clientToken": "back" }));
    world.fails("CONFLICT", "undo", json!({ "agent": "second", "clientToken": "back" }));
}

#[test]
fn reads_flow_and_writes_take_the_same_names() {
    let world = World::new();
    world.ok("manage_board", json!({ "action": "add_group", "kind": "cycle", "name": "S1" }));
    world.create(json!({ "title": "in", "status": "open", "groups": ["cycle:S1"] }));
    world.create(json!({ "title": "out", "status": "wip" }));

    assert_eq!(column(&world.ok("get_board_cards", json!({ "listId": "open" }))["cards"], "name"), ["in"]);
    world.ok("start_task", json!({}));
    assert_eq!(column(&world.ok("get_flow_metrics", json!({ "group": "cycle:S1" }))["inProgress"], "title"), ["in"]);
}

#[test]
fn a_crowded_card_still_gives_small_answers() {
    let world = World::new();
    let (id, title) = (world.create(json!({ "title": "one" })), "A title of about forty-five characters, or so");
    let many = |count| Vec::from_iter((0..count).map(|n| format!("{title} {n}")));
    let split = world.ok(
        "break_down_task",
        json!({ "taskId": id, "subtasks": Vec::from_iter(many(200).iter().map(|title| json!({ "title": title }))) }),
    );
    world.ok("update_checklist", json!({ "taskId": id, "add": many(100) }));
    world.ok("add_comment", json!({ "taskId": id, "text": "é".repeat(40_000) }));

    for answer in [split, world.card(&id), world.ok("create_task", json!({ "title": "two", "checklist": many(200) }))] {
        assert!(answer.to_string().len() < 20_000);
    }
    assert_eq!(
        text(&world.ok("get_task", json!({ "taskId": id, "limit": 1 }))["card"]["comments"][0]["text"]).len(),
        80_000
    );
}

#[test]
fn input_at_each_limit_is_kept_whole() {
    let world = World::new();
    let (title, megabyte) = ("é".repeat(16_384), "word ".repeat(1 << 18)[..1 << 20].to_owned());
    let names = Vec::from_iter((0..200).map(|n| format!("{n:0>200}")));
    let id = world.create(json!({ "title": title, "description": megabyte, "labels": names, "checklist": names }));
    world.ok("add_comment", json!({ "taskId": id, "text": megabyte }));
    world.ok("break_down_task", json!({ "taskId": id, "subtasks": vec![json!({ "title": title[..2000] }); 200] }));

    let card = world.ok("get_task", json!({ "taskId": id, "limit": 1000 }))["card"].take();
    assert!([&card["title"], &card["description"], &card["comments"][0]["text"]] == [&title, &megabyte, &megabyte]);
    assert_eq!((&card["labels"], &card["childrenTotal"]), (&json!(names), &json!(200)));
}

#[test]
fn subtasks_nest_eight_deep() {
    let world = World::new();
    let deepest = (0..8).fold(world.create(json!({ "title": "root" })), |parent, _| {
        world.create(json!({ "title": "a", "parentId": parent }))
    });

    world.fails("INVALID_INPUT", "create_task", json!({ "title": "a", "parentId": deepest }));
}

#[test]
fn days_begin_and_end_in_the_users_zone() {
    let world = Setup::in_zone("NZST-12").open();
    world.clock.set("2030-05-06T11:00:00Z");
    world.create(json!({ "title": "due today", "dueDate": "2030-05-06" }));
    world.create(json!({ "title": "closed", "status": "done", "storyPoints": 0.1 }));
    world.create(json!({ "title": "closed", "status": "done", "storyPoints": 0.2 }));
    let figures = || {
        (
            world.ok("get_overdue_cards", json!({}))["total"].take(),
            world.ok("get_daily_summary", json!({}))["pointsClosedToday"].take(),
        )
    };

    assert_eq!(figures(), (json!(0), json!(0.3)));
    world.clock.advance(Time::HOUR + Time::MINUTE);
    assert_eq!(figures(), (json!(1), json!(0)));
}

#[test]
fn an_empty_main_is_not_passed_off_as_the_users_board() {
    let world = World::new();
    assert_eq!(world.ok("get_overdue_cards", json!({}))["total"], 0);
    world.ok("manage_board", json!({ "action": "create_board", "name": "real" }));

    assert_eq!(world.fails("REF_NOT_RESOLVED", "get_overdue_cards", json!({}))["details"]["choices"], json!(["real"]));
    let id = world.create(json!({ "title": "one", "board": "real" }));
    world.fails("REF_NOT_RESOLVED", "add_comment", json!({ "taskId": id, "board": "main", "text": "hello" }));
}

#[test]
fn a_default_answer_is_small_and_its_pages_add_up() {
    let world = World::new();
    let export = Shape { cards: 400, actions: 3000, seed: 5, now: jiff::Timestamp::now() }.export();
    world.import(&export, "main").unwrap();
    let questions = [
        ("get_board_cards", "cards", json!({})),
        ("get_board_actions", "actions", json!({})),
        ("get_board_actions", "actions", json!({ "actionTypes": ["updateCard:idList", "commentCard"] })),
        ("get_card_movements", "movements", json!({})),
        ("get_stale_cards", "cards", json!({ "staleDays": 1 })),
        ("suggest_next_task", "cards", json!({})),
        ("search_tasks", "cards", json!({ "query": "login" })),
    ];
    for (tool, rows, args) in questions {
        let (first, all) = (world.ok(tool, args.clone()), world.all(tool, rows, args));
        let distinct: std::collections::HashSet<String> = all.iter().map(Value::to_string).collect();

        assert!(first.to_string().len() < 20_000 && !all.is_empty(), "{tool}");
        assert_eq!([all.len(), distinct.len()], [first["total"].as_u64().unwrap() as usize; 2], "{tool}");
    }
}

#[test]
fn truncated_is_set_only_when_something_is_unread() {
    let world = World::new();
    let id = world.create(json!({ "title": "one" }));
    world.ok("update_task_status", json!({ "taskId": id, "status": "Active" }));
    world.ok("add_comment", json!({ "taskId": id, "text": "hello" }));
    let scan = |most| {
        let answer = world.ok("get_top_card_movers", json!({ "maxActions": most }));
        json!([answer["totalMovements"], answer["actionsScanned"], answer["truncated"]])
    };

    assert_eq!([scan(1), scan(2), scan(3)], [json!([0, 1, true]), json!([1, 2, true]), json!([1, 3, false])]);
}

#[test]
fn a_plan_larger_than_the_budget_resumes_where_it_stopped() {
    let rules = json!({
        "enabled": true, "allow": ["task.create"], "scope": { "boards": ["main"], "lists": ["New"] },
        "rateLimit": { "writesPerMinute": 4 },
    });
    let world = Setup::new().policy(TrackerKind::Local, json!({ "autonomous": rules })).open();
    let parent = world.create(json!({ "title": "parent" }));
    let split = json!({ "taskId": parent, "subtasks": Vec::from_iter((0..6).map(|n| json!({ "title": format!("part {n}") }))) });

    assert_eq!(world.fails("RATE_LIMITED", "break_down_task", split.clone())["details"]["stepsDone"], 3);
    let restarted = world.setup.clone().open();
    assert!(
        restarted.fails("RATE_LIMITED", "create_task", json!({ "title": "more" }))["details"]["retryAfterSeconds"]
            .as_i64()
            > Some(20)
    );
    world.clock.advance(45 * Time::SECOND);
    let session =
        [world.caller.session.clone(), restarted.ok("break_down_task", split)["session"].as_str().map(str::to_owned)];
    assert_eq!(world.card(&parent)["childrenTotal"], 6);

    world.clock.advance(Time::MINUTE);
    world.fails("RATE_LIMITED", "undo", json!({ "session": session[0] }));
    world.clock.advance(Time::MINUTE);
    world.ok("undo", json!({ "session": session[0] }));
    assert_eq!(world.ok("get_board_cards", json!({}))["total"], 0);
}
