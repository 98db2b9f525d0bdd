//! The gateway in front of a real Kanboard.

use kanbridge_testkit::kanboard::Mishap;
use kanbridge_testkit::visitor::{Visitor, basic};
use serde_json::{Value, json};

use super::{Project, User, endpoint, sql};
use crate::gateway::start;
use crate::world::{Setup, column, merged, text};

struct Member {
    user: User,
    name: &'static str,
    private_project: i64,
    private_task: i64,
}

#[test]
#[ignore = "needs Kanboard"]
fn two_users_share_two_replicas_for_a_thousand_calls_and_nothing_else() {
    let members = ["Alice", "Bob"].map(|name| {
        let user = User::new(name);
        let private_project = user.project(&format!("Secret of {name}"), &[]);
        let private_task =
            user.make("createTask", json!({ "project_id": private_project, "title": format!("Secret of {name}") }));
        Member { user, name, private_project, private_task }
    });
    let shared = members[0].user.project("Shared", &[&members[1].user]);
    sql(&format!("UPDATE projects SET is_public = 1, token = 'public-access-token' WHERE id = {shared}"));
    let task = members[0].user.make("createTask", json!({ "project_id": shared, "title": "Talk" }));
    let setup = Setup::new().with("KANBOARD_URL", &endpoint()).with("LOG_LEVEL", "debug");
    let mut replicas = [start(&setup, &[]), start(&setup, &[])];

    let converse = |me: &Member, other: &Member| {
        let (schemes, mut heard) = (Visitor::kanboard(&me.user.username, &me.user.token), String::new());
        // Seven kinds of call against twelve ways of making one, so every kind meets every way.
        for turn in 0..500 {
            let visitor = Visitor::clone(&schemes[turn % 3]).in_era(turn / 2 % 2 == 1);
            let (tool, args, allowed) = match turn % 7 {
                0 => ("add_comment", json!({ "taskId": task, "text": format!("{} {turn}", me.name) }), true),
                1 => ("get_boards", json!({}), true),
                2 => ("get_task", json!({ "taskId": me.private_task }), true),
                3 => ("get_task", json!({ "taskId": other.private_task }), false),
                4 => ("search_tasks", json!({ "board": "all", "query": "secret" }), true),
                5 => ("get_board_cards", json!({ "board": format!("kanboard:{}", other.private_project) }), false),
                _ => ("add_comment", json!({ "taskId": other.private_task, "text": "intruding" }), false),
            };
            let reply =
                visitor.request(&replicas[turn % 2].url, "tools/call", json!({ "name": tool, "arguments": args }));
            let (code, said) = (&reply["result"]["structuredContent"]["code"], reply.to_string());
            assert_eq!(*code, if allowed { Value::Null } else { json!("REF_NOT_RESOLVED") }, "{said}");
            assert!(!said.contains(&format!("Secret of {}", other.name)), "{said}");
            assert_eq!(said.contains(&format!("Secret of {}", me.name)), [1, 2, 4].contains(&(turn % 7)), "{said}");
            heard += &said;
        }
        heard
    };
    let heard = std::thread::scope(|scope| {
        let alice = scope.spawn(|| converse(&members[0], &members[1]));
        converse(&members[1], &members[0]) + &alice.join().unwrap()
    });

    let comments = members[0].user.rpc("getAllComments", json!({ "task_id": task }));
    assert_eq!(comments.as_array().unwrap().len(), 144);
    assert!(
        comments
            .as_array()
            .unwrap()
            .iter()
            .all(|comment| text(&comment["comment"]).starts_with(&text(&comment["name"])))
    );
    let output = heard + &replicas[0].process.kill() + &replicas[1].process.kill();
    for Member { user, .. } in &members {
        assert!(!output.contains(&user.token) && !output.contains(&basic(&user.username, &user.token)[6..]));
    }
    assert!(!output.contains("public-access-token"));
    assert_eq!(std::fs::read_dir(setup.home()).unwrap().count(), 0);
}

#[test]
#[ignore = "needs Kanboard"]
fn a_retry_on_another_replica_finds_what_the_first_try_made() {
    let project = Project::new();
    let setup = Setup::new().with("KANBOARD_URL", &project.front.url);
    let replicas = [start(&setup, &[]), start(&setup, &[])];
    let [alice, bob] =
        [&project.alice, &project.bob].map(|user| Visitor::kanboard(&user.username, &user.token)[0].clone());
    let create = json!({ "board": "Launch", "title": "once", "checklist": ["a"], "clientToken": "1" });

    project.front.on_next("createTask", Mishap::ReplyLost);
    assert_eq!(alice.call(&replicas[0].url, "create_task", create.clone())["code"], "OUTCOME_UNKNOWN");
    let ids: Vec<Value> = std::thread::scope(|scope| {
        let retry = || alice.call(&replicas[1].url, "create_task", create.clone())["card"]["id"].take();
        [(); 4].map(|()| scope.spawn(retry)).map(|retry| retry.join().unwrap()).into()
    });
    assert!(ids.iter().all(|id| id.is_string() && *id == ids[0]), "{ids:?}");
    assert_ne!(bob.call(&replicas[0].url, "create_task", create)["card"]["id"], ids[0]);

    let say = |replica: usize, text: &str| {
        let args = json!({ "taskId": ids[0], "text": text, "clientToken": text });
        alice.call(&replicas[replica].url, "add_comment", args)["outcome"].take()
    };
    assert_eq!(["a", "b", "c", "d", "e", "f", "g"].map(|text| say(0, text)), ["applied"; 7]);
    assert_eq!([say(1, "a"), say(1, "g")], ["unchanged"; 2]);
    let card = project.world.card(&text(&ids[0]));
    assert_eq!(
        (&card["commentsTotal"], column(&card["checklists"][0]["items"], "text")),
        (&json!(7), vec![json!("a")])
    );
    assert_eq!(project.world.ok("get_board_cards", json!({}))["total"], 2);
}

#[test]
#[ignore = "needs Kanboard"]
fn every_listed_tool_works_with_no_stored_state() {
    let project = Project::new();
    let gateway = start(&Setup::new().with("KANBOARD_URL", &endpoint()), &[]);
    let [alice, ..] = Visitor::kanboard(&project.alice.username, &project.alice.token);
    let (task, other) = (project.task(json!({ "score": 2 })), project.task(json!({})));
    let comment =
        project.alice.make("createComment", json!({ "task_id": task, "user_id": project.alice.id, "content": "a" }));
    project.alice.project("Other", &[]);

    for tool in alice.request(&gateway.url, "tools/list", json!({}))["result"]["tools"].as_array().unwrap() {
        let name = text(&tool["name"]);
        let mut args = match name.as_str() {
            "get_member_activity" => json!({ "memberName": "me" }),
            "search_tasks" => json!({ "query": "task" }),
            "create_task" => json!({ "title": "new" }),
            "update_task_status" => json!({ "status": "Done", "position": "top" }),
            "update_task_details" => json!({ "assignees": ["me"], "priority": "high" }),
            "break_down_task" => json!({ "subtasks": [{ "title": "part" }] }),
            "add_comment" => json!({ "text": "b" }),
            "update_checklist" => json!({ "add": ["step"] }),
            "manage_board" => json!({ "action": "update_list", "listId": "Ready", "wipLimit": 3 }),
            "edit_comment" => json!({ "commentId": comment, "text": "c" }),
            "edit_checklist_item" => json!({ "item": "step", "started": true }),
            "link_tasks" => json!({ "relation": "relates to", "otherId": other }),
            "transfer_task" => json!({ "toBoard": "Other" }),
            _ => json!({}),
        };
        let needs =
            |key: &str| tool["inputSchema"]["required"].as_array().is_some_and(|keys| keys.contains(&json!(key)));
        if needs("taskId") {
            args["taskId"] = json!(task);
        } else if tool["inputSchema"]["properties"]["board"].is_object() {
            args["board"] = json!("Launch");
        }
        let answer = alice.call(&gateway.url, &name, args);
        assert_ne!(answer["ok"], false, "{name}: {answer}");
        assert_eq!(answer["outcome"] == "applied", tool["annotations"]["readOnlyHint"] == false, "{name}: {answer}");
    }
}

#[test]
#[ignore = "needs Kanboard"]
fn a_repeated_create_board_with_one_token_makes_one_project() {
    let project = Project::new();
    let gateway = start(&Setup::new().with("KANBOARD_URL", &project.front.url), &[]);
    let [alice, ..] = Visitor::kanboard(&project.alice.username, &project.alice.token);
    let create = || {
        alice.call(
            &gateway.url,
            "manage_board",
            json!({ "action": "create_board", "name": "Second", "clientToken": "1" }),
        )
    };

    project.front.on_next("createMyPrivateProject", Mishap::ReplyLost);
    assert_eq!(create()["code"], "OUTCOME_UNKNOWN");
    assert_eq!([create()["board"].take(), create()["board"].take()], ["Second"; 2]);
    assert_eq!(column(&project.alice.rpc("getMyProjects", json!({})), "name"), ["Launch", "Second"]);
}

#[test]
#[ignore = "needs Kanboard"]
fn colours_descriptions_filters_and_link_types_pass_through() {
    let project = Project::new();
    let gateway = start(&Setup::new().with("KANBOARD_URL", &project.front.url), &[]);
    let [alice, ..] = Visitor::kanboard(&project.alice.username, &project.alice.token);
    let call = |tool, args| {
        alice.call(&gateway.url, tool, merged(args, json!({ "board": format!("kanboard:{}", project.id) })))
    };
    let other = project.task(json!({}));

    let id = call("create_task", json!({ "title": "one", "color": "Red" }))["card"]["id"].take();
    assert_eq!(call("get_task", json!({ "taskId": id }))["card"]["color"], "red");
    project.front.take_methods();
    assert_eq!(column(&call("search_tasks", json!({ "query": "color:red" }))["cards"], "title"), ["one"]);
    assert_eq!(project.front.take_methods(), ["searchTasks"]);
    call("manage_board", json!({ "action": "update_list", "listId": "Backlog", "description": "Unsorted" }));
    assert_eq!(call("get_board_lists", json!({}))["lists"][0]["description"], "Unsorted");
    assert_eq!(call("link_tasks", json!({ "taskId": id, "relation": 10, "otherId": other }))["outcome"], "applied");
    assert_eq!(call("get_board_groups", json!({ "relations": true }))["relations"][0], json!({ "name": "fixes" }));
}
