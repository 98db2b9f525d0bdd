//! Reading what others made in Kanboard, in few calls.

use kanbridge_testkit::kanboard::Mishap;
use serde_json::{Value, json};

use super::{Project, User, admin, endpoint, sql};
use crate::world::{column, text};

#[test]
#[ignore = "needs Kanboard"]
fn one_task_is_read_whole_without_its_board() {
    let project = Project::new();
    let (bare, task) = (project.task(json!({})), project.task(json!({ "tags": ["bug"], "owner_id": project.bob.id })));
    let (child, related) = (project.task(json!({ "title": "child" })), project.task(json!({ "title": "twin" })));
    let hidden =
        project.bob.make("createTask", json!({ "project_id": project.bob.project("Own", &[]), "title": "Secret" }));
    for (other, link) in [(child, 7), (related, 4), (hidden, 3)] {
        project.bob.rpc("createTaskLink", json!({ "task_id": task, "opposite_task_id": other, "link_id": link }));
    }
    project
        .bob
        .rpc("createSubtask", json!({ "task_id": task, "title": "step", "user_id": project.alice.id, "status": 1 }));
    project.bob.rpc("createComment", json!({ "task_id": task, "user_id": project.bob.id, "content": "hello" }));
    project.bob.rpc(
        "createTaskFile",
        json!({ "project_id": project.id, "task_id": task, "filename": "a.txt", "blob": "aGk=" }),
    );

    let card = project.world.card(
        &text(&project.row(task)["url"]).replace(endpoint().trim_end_matches("/jsonrpc.php"), &project.front.url),
    );
    assert_eq!(
        [&card["labels"], &card["assignees"], &card["groups"]],
        [&json!(["bug"]), &json!(["Bob"]), &json!(["Default swimlane"])]
    );
    assert_eq!(column(&card["children"], "title"), ["child"]);
    let links = [
        "a.txt".into(),
        format!("is blocked by #{hidden} (in another project)"),
        format!("duplicates #{related} twin"),
    ];
    assert_eq!(column(&card["links"], "name"), links);
    let about = text(&card["links"][0]["about"]);
    assert!(about.starts_with("2 bytes, 20") && about.ends_with(", by Bob"), "{about}");
    let item = &card["checklists"][0]["items"][0];
    assert_eq!([&item["text"], &item["started"], &item["assignee"]], [&json!("step"), &json!(true), &json!("Alice")]);
    assert_eq!([&card["comments"][0]["author"], &card["comments"][0]["text"]], ["Bob", "hello"]);
    assert_eq!(column(&card["history"], "what").last().unwrap(), "created in Backlog");
    assert_eq!(project.front.take_methods().len(), 10);

    project.card(bare);
    assert_eq!(
        project.front.take_methods(),
        ["getTask", "getTaskTags", "searchTasks", "getColumns", "getProjectActivity"]
    );
}

#[test]
#[ignore = "needs Kanboard"]
fn closed_tasks_have_exactly_their_tags_whatever_the_tags_are_called() {
    let project = Project::new();
    let sets = [
        json!(["bug"]),
        json!(["debug"]),
        json!(["bug", "debug"]),
        json!(["none", "say \"hi\""]),
        json!(["100%"]),
        json!([]),
    ];
    for (number, tags) in sets.iter().cycle().take(30).enumerate() {
        let task = project.task(json!({ "title": format!("task {}", number % sets.len()), "tags": tags }));
        project.bob.rpc("closeTask", json!({ "task_id": task }));
    }

    let cards = project.world.all("search_tasks", "cards", json!({ "query": "task" }));
    assert_eq!(cards.len(), 30);
    for card in &cards {
        let mut labels = card["labels"].as_array().cloned().unwrap_or_default();
        labels.sort_by_key(text);
        assert_eq!(Value::from(labels), sets[text(&card["title"])[5..].parse::<usize>().unwrap()]);
        assert_eq!(card["completed"], true);
    }
    assert!(project.front.take_methods().len() < 30);
}

#[test]
#[ignore = "needs Kanboard"]
fn parents_and_blockers_decide_what_is_ready() {
    let project = Project::new();
    let [parent, child, blocker, waiter] =
        ["parent", "child", "blocker", "waiter"].map(|title| project.task(json!({ "title": title })));
    for (task, other, link) in [(child, parent, 6), (blocker, waiter, 2)] {
        project.bob.rpc("createTaskLink", json!({ "task_id": task, "opposite_task_id": other, "link_id": link }));
    }
    let names = |args| column(&project.world.ok("get_board_cards", args)["cards"], "name");

    assert_eq!(names(json!({ "ready": true })), ["child", "blocker"]);
    assert_eq!(names(json!({ "parentId": parent })), ["child"]);
    project.bob.rpc("closeTask", json!({ "task_id": blocker }));
    assert_eq!(names(json!({ "ready": true })), ["child", "waiter"]);
}

#[test]
#[ignore = "needs Kanboard"]
fn the_caller_learns_who_they_are_and_what_is_theirs_on_every_project() {
    let project = Project::new();
    let other = project.alice.project("Other", &[]);
    project.task(json!({ "title": "late", "owner_id": project.alice.id, "date_due": "2020-01-01 10:00" }));
    project.task(json!({ "title": "not mine", "owner_id": project.bob.id, "date_due": "2020-01-01 10:00" }));
    project.alice.rpc("createTask", json!({ "project_id": other, "title": "mine too", "owner_id": project.alice.id }));
    project.bob.rpc("closeTask", json!({ "task_id": project.task(json!({ "owner_id": project.alice.id })) }));
    let mine = json!({ "board": "all", "memberId": "me" });
    let dashboard = json!({ "board": "all", "memberId": "me", "completed": false });

    sql(&format!("UPDATE users SET email = 'a@example.com', timezone = 'UTC' WHERE id = {}", project.alice.id));
    let me = project.world.ok("get_boards", json!({}))["accounts"][0].take();
    assert_eq!(
        ["username", "name", "email", "role", "timezone"].map(|field| text(&me[field])),
        [&*project.alice.username, "Alice", "a@example.com", "app-user", "UTC"]
    );
    assert_eq!(column(&project.world.ok("get_board_cards", dashboard)["cards"], "name"), ["late", "mine too"]);
    assert_eq!(column(&project.world.ok("get_overdue_cards", mine)["cards"], "cardName"), ["late"]);
}

#[test]
#[ignore = "needs Kanboard"]
fn an_outage_is_answered_from_the_mirror_and_a_lost_membership_is_not() {
    let project = Project::new();
    project.task(json!({}));
    project.world.ok("get_board_cards", json!({}));

    project.front.on_next("getBoard", Mishap::Unavailable);
    let stale = project.world.ok("get_board_cards", json!({}));
    assert_eq!([&stale["stale"], &stale["total"]], [&json!(true), &json!(1)]);
    admin().rpc("removeProjectUser", json!({ "project_id": project.id, "user_id": project.alice.id }));
    project.world.fails("REF_NOT_RESOLVED", "get_board_cards", json!({}));
}

#[test]
#[ignore = "needs Kanboard"]
fn a_wrong_token_fails_once_however_often_it_is_tried() {
    let project = Project::new();
    let world = User { token: "wrong".into(), ..project.alice.clone() }.connected(&project.front.url).open();
    let args = json!({ "board": format!("kanboard:{}", project.id) });

    std::thread::scope(|scope| {
        (0..20).for_each(|_| drop(scope.spawn(|| world.fails("AUTH_ERROR", "get_stale_cards", args.clone()))));
    });
    assert_eq!(admin().rpc("getUser", json!({ "user_id": project.alice.id }))["nb_failed_login"], 1);
    project.world.ok("get_board_lists", json!({}));
}

#[test]
#[ignore = "needs Kanboard"]
fn a_task_that_gets_a_deleted_one_s_number_gets_nothing_else_of_it() {
    let project = Project::new();
    let made = project.write("create_task", json!({ "title": "first" }));
    let id = text(&made["card"]["id"]);
    project.world.ok("get_board_actions", json!({}));
    // Other tests take the next numbers, so the row is made anew in place.
    sql(&format!(
        "DELETE FROM project_activities WHERE task_id = {id};
         UPDATE tasks SET title = 'second', date_creation = date_creation + 5 WHERE id = {id}"
    ));

    assert_eq!(project.write("undo", json!({ "changeId": made["changeId"] }))["outcome"], "skipped");
    let card = project.world.card(&id);
    assert_eq!([&card["title"], &card["completed"], &card["history"]], [&json!("second"), &Value::Null, &Value::Null]);
    assert_eq!(column(&project.world.ok("get_board_cards", json!({}))["cards"], "name"), ["second"]);
}
