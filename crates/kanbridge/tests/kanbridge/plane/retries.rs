//! What a `clientToken` finds on Plane, and what it must not.

use kanbridge_testkit::Plane;
use kanbridge_testkit::plane::{Fault, Rule};
use serde_json::{Value, json};

use super::{Project, confirmed, connected};
use crate::world::{column, text};

#[test]
fn a_retry_after_a_lost_reply_or_a_failed_attach_makes_nothing_twice() {
    let project = Project::new();
    project.cycle("Now", -2, 5);
    let world = project.open();
    let create = confirmed(json!({ "title": "one", "groups": ["Now"], "clientToken": "t" }));
    let comment = confirmed(json!({ "taskId": "SDK-1", "text": "<b>a</b>\n\nb", "clientToken": "c" }));

    project.plane.inject(Rule::new(Fault::DropReply).writes());
    world.fails("OUTCOME_UNKNOWN", "create_task", create.clone());
    project.plane.inject(Rule::new(Fault::HtmlPage(503)).writes());
    world.fails("MCP_ERROR", "create_task", create.clone());
    assert_eq!(world.ok("create_task", create)["card"]["groups"], json!(["Now"]));
    project.plane.inject(Rule::new(Fault::DropReply).writes());
    world.fails("OUTCOME_UNKNOWN", "add_comment", comment.clone());
    world.ok("add_comment", comment);

    let items = project.call("ada", "GET", "work-items", Value::Null);
    let comments =
        project.call("ada", "GET", &format!("work-items/{}/comments", text(&items["results"][0]["id"])), Value::Null);
    assert_eq!(items["count"], 1);
    assert_eq!(column(&comments["results"], "comment_html"), ["<p>&lt;b&gt;a&lt;/b&gt;</p><p>b</p>"]);
    assert_eq!(comments["results"][0]["access"], "INTERNAL");
}

#[test]
fn a_token_matches_only_its_own_user_s_item_and_comment() {
    let project = Project::new();
    let create = confirmed(json!({ "title": "one", "clientToken": "t" }));
    let comment = confirmed(json!({ "taskId": "SDK-1", "text": "a", "clientToken": "c" }));
    // Each has a store of its own, so only Plane knows the token.
    let user = |name| {
        connected(&project.plane).with("PLANE_API_KEY", &Plane::key(name)).with("PLANE_ENABLE_WRITES", "true").open()
    };

    for (tool, args) in [("create_task", create), ("add_comment", comment)] {
        assert_eq!(user("ada").ok(tool, args.clone())["outcome"], "applied");
        project.plane.take_requests();
        assert_eq!(user("ada").ok(tool, args.clone())["outcome"], "unchanged");
        assert!(text(&user("ben").fails("CONFLICT", tool, args)["message"]).contains("another user"));
        assert_eq!(project.writes(), 0);
    }
}

#[test]
fn a_retry_of_a_create_still_says_what_plane_dropped() {
    for (mishap, first) in [(None, "NOT_APPLIED"), (Some(Fault::DropReply), "OUTCOME_UNKNOWN")] {
        let project = Project::new();
        // The workspace's list still shows him as a member.
        project.plane.demote(&project.id, "ben");
        let (world, create) =
            (project.open(), confirmed(json!({ "title": "one", "assignees": ["ben"], "clientToken": "t" })));
        mishap.into_iter().for_each(|fault| project.plane.inject(Rule::new(fault).writes()));
        world.fails(first, "create_task", create.clone());

        let retry = world.fails("NOT_APPLIED", "create_task", create);

        assert_eq!((&retry["details"]["partialCard"]["id"], project.writes()), (&json!("SDK-1"), 1), "{retry}");
    }
}
