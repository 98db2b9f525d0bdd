//! The stand-in sets the traps that it claims to.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kanbridge_testkit::trello::{Access, DateBounds, Fault, OTHER_MEMBER, RateLimits, Rule};
use kanbridge_testkit::{Shape, Trello};
use serde_json::{Value, json};

const KEY: &str = Trello::KEY;
const TOKEN: &str = Trello::TOKEN;

struct Fixture {
    trello: Trello,
    export: Value,
    agent: ureq::Agent,
}

impl Fixture {
    fn new(cards: usize, actions: usize) -> Self {
        let export = Shape { cards, actions, seed: 1, now: "2020-05-06T09:00:00Z".parse().expect("a date") }.export();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).max_redirects(0).build();
        Self { trello: Trello::start(vec![export.clone()]), export, agent: agent.into() }
    }

    /// Fills in `BOARD` and `CARD`.
    fn path(&self, path: &str) -> String {
        let card = self.export["cards"][0]["id"].as_str().unwrap_or_default();
        path.replace("BOARD", id(&self.export)).replace("CARD", card)
    }

    fn send(&self, token: &str, method: &str, path: &str, body: &str) -> Result<(u16, String), ureq::Error> {
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(self.trello.base_url() + &self.path(path))
            .header("authorization", format!(r#"OAuth oauth_consumer_key="{KEY}", oauth_token="{token}""#))
            .header("content-type", "application/json");
        let mut response = self.agent.run(request.body(body)?)?;
        Ok((response.status().as_u16(), response.body_mut().read_to_string()?))
    }

    fn reply(&self, token: &str, path: &str) -> (u16, String) {
        self.send(token, "GET", path, "").expect("a reply")
    }

    fn get(&self, path: &str) -> Value {
        let (status, body) = self.reply(TOKEN, path);
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).expect("JSON")
    }

    fn list(&self, path: &str) -> Vec<Value> {
        serde_json::from_value(self.get(path)).expect("an array")
    }

    fn call(&self, method: &str, path: &str, body: Value) -> Value {
        self.trello.call(method, &self.path(path), body)
    }

    fn refusal(&self, method: &str, path: &str, body: Value) -> String {
        self.trello.call_as(OTHER_MEMBER, method, &self.path(path), body).expect_err("a refusal").body
    }

    fn newest_types(&self, count: usize) -> Value {
        self.list(&format!("/boards/BOARD/actions?limit={count}")).iter().map(|action| action["type"].clone()).collect()
    }
}

fn id(object: &Value) -> &str {
    object["id"].as_str().expect("an id")
}

#[test]
fn an_untouched_board_exports_as_it_came_but_a_download_stops_at_1000_actions() {
    let f = Fixture::new(60, 1100);

    for key in ["name", "actions", "cards", "lists", "labels", "members"] {
        assert_eq!(f.trello.export(id(&f.export))[key], f.export[key]);
    }
    assert_eq!(f.trello.download(id(&f.export))["actions"].as_array().unwrap().len(), 1000);
}

#[test]
fn credentials_and_permissions_all_fail_with_401() {
    let f = Fixture::new(3, 20);
    f.trello.add_token("reader", OTHER_MEMBER, Access::read_only());
    f.trello.add_token("stranger", OTHER_MEMBER, Access::read_write().only(&[]));
    let unauthorized = (401, "unauthorized permission requested".to_owned());

    assert_eq!(f.reply("reader", "/cards/CARD").0, 200);
    assert_eq!(f.send("reader", "PUT", "/cards/CARD", "{}").unwrap(), unauthorized);
    assert_eq!(f.reply("stranger", "/cards/CARD"), unauthorized);
    assert_eq!(f.reply("stranger", "/members/me/boards").1, "[]");
    f.trello.revoke("reader");
    assert_eq!(f.reply("reader", "/cards/CARD"), (401, "invalid token".to_owned()));
    let by_query = |key| f.agent.get(format!("{}/members/me?key={key}&token={TOKEN}", f.trello.base_url())).call();
    assert_eq!(by_query(KEY).unwrap().status(), 200);
    assert_eq!(by_query("wrong").unwrap().body_mut().read_to_string().unwrap(), "invalid key");
}

#[test]
fn open_cards_include_those_in_archived_lists() {
    let f = Fixture::new(30, 30);
    f.call("PUT", &format!("/lists/{}", id(&f.export["lists"][0])), json!({ "closed": true }));

    assert_eq!(f.list("/boards/BOARD/cards/open").len(), 30);
    assert!(f.list("/boards/BOARD/cards/visible").len() < 30);
    assert_eq!(f.list("/boards/BOARD/lists").len(), 4);
}

#[test]
fn cards_page_by_id_and_big_reads_are_refused() {
    let f = Fixture::new(320, 0);
    let first = f.list("/boards/BOARD/cards/all?limit=300&fields=name");
    let rest = f.list(&format!("/boards/BOARD/cards/all?limit=300&before={}", id(&first[299])));

    assert_eq!(first[0].as_object().unwrap().keys().collect::<Vec<_>>(), ["id", "name"]);
    assert_eq!((rest.len(), first.iter().chain(&rest).map(id).collect::<HashSet<_>>().len()), (20, 320));
    assert_eq!(f.reply(TOKEN, "/boards/BOARD/cards/all?limit=1001").0, 400);
    assert!(f.reply(TOKEN, "/boards/BOARD/cards/all?actions=all").1.contains("API_TOO_MANY_CARDS_REQUESTED"));
    f.trello.set_max_unpaged_cards(100);
    assert_eq!(f.reply(TOKEN, "/boards/BOARD?cards=all").0, 449);
}

#[test]
fn paging_actions_by_id_loses_some() {
    let f = Fixture::new(20, 300);
    let actions = f.export["actions"].as_array().unwrap();
    let pair = actions.windows(2).find(|pair| id(&pair[0]) < id(&pair[1])).unwrap();
    let after = f.list(&format!("/boards/BOARD/actions?limit=1000&before={}", id(&pair[0])));

    assert!(!after.is_empty() && !after.contains(&pair[1]));
    assert_eq!(f.list("/boards/BOARD/actions"), actions[..50]);
    assert_eq!(f.reply(TOKEN, "/boards/BOARD/actions?limit=1000&page=1").0, 400);
}

#[test]
fn date_bounds_can_be_either_kind() {
    let f = Fixture::new(5, 60);
    let date = f.export["actions"][3]["date"].as_str().unwrap();
    let exactly = format!("/boards/BOARD/actions?since={date}&before={date}");

    assert!(f.list(&exactly).is_empty());
    f.trello.set_date_bounds(DateBounds::Inclusive);
    assert_eq!(f.list(&exactly), [f.export["actions"][3].clone()]);
}

#[test]
fn labels_stop_at_50_unless_asked() {
    let f = Fixture::new(1, 0);
    for n in 0..50 {
        f.call("POST", "/labels", json!({ "idBoard": f.export["id"], "name": n.to_string(), "color": null }));
    }

    assert_eq!(f.get("/boards/BOARD?labels=all")["labels"].as_array().unwrap().len(), 50);
    assert_eq!(f.list("/boards/BOARD/labels?limit=1000").len(), 56);
}

#[test]
fn a_cards_life_is_logged_until_deleting_it_erases_the_log() {
    let f = Fixture::new(0, 0);
    f.trello.set_now("2030-01-02T03:04:05Z".parse().unwrap());
    let (lists, member) = (&f.export["lists"], json!({ "value": f.trello.member_id() }));
    let card = format!("/cards/{}", id(&f.call("POST", "/cards", json!({ "idList": lists[0]["id"], "name": "a" }))));
    f.call("PUT", &card, json!({ "idList": lists[1]["id"], "due": "2030-02-01", "name": "a" }));
    f.call("POST", &format!("{card}/idMembers"), member.clone());
    f.call("POST", &format!("{card}/idLabels"), json!({ "value": f.export["labels"][0]["id"] }));
    let checklist = f.call("POST", &format!("{card}/checklists"), Value::Null);
    let item = f.call("POST", &format!("/checklists/{}/checkItems", id(&checklist)), json!({ "name": "b" }));
    f.call("PUT", &format!("{card}/checkItem/{}", id(&item)), json!({ "state": "complete" }));
    let comment = f.call("POST", &format!("{card}/actions/comments"), json!({ "text": "c" }));
    f.call("PUT", &format!("/actions/{}", id(&comment)), json!({ "text": "d" }));

    let read = f.get(&format!("{card}?checklists=all&actions=commentCard"));
    assert_eq!(read["dateLastActivity"], "2030-01-02T03:04:05.000Z");
    assert_eq!(read["labels"][0]["name"], "bug");
    assert_eq!(read["checklists"][0]["checkItems"][0]["state"], "complete");
    assert_eq!(read["actions"][0]["data"]["text"], "d");
    assert_eq!(f.list(&format!("{card}/actions")).len(), 2);
    assert_eq!(f.list(&format!("{card}/actions?filter=all")).len(), 7);
    assert_eq!(f.refusal("POST", &format!("{card}/idMembers"), member), "member is already on the card");
    assert_eq!(f.refusal("PUT", &card, json!({ "name": "e", "desc": "x".repeat(16385) })), "invalid value for desc");
    assert_eq!(f.get(&card)["name"], "a");

    f.call("DELETE", &card, Value::Null);
    assert_eq!(f.newest_types(50), json!(["deleteCard"]));
    assert_eq!(f.reply(TOKEN, &card).0, 404);
}

#[test]
fn cards_and_lists_change_boards() {
    let f = Fixture::new(20, 40);
    let other = f.call("POST", "/boards", json!({ "name": "Other" }));
    f.call("PUT", "/cards/CARD", json!({ "idBoard": other["id"] }));
    f.call("PUT", &format!("/lists/{}", id(&f.export["lists"][0])), json!({ "idBoard": other["id"] }));
    let other = f.trello.export(id(&other));

    assert_eq!(f.newest_types(2), json!(["moveListFromBoard", "moveCardFromBoard"]));
    assert_eq!(other["actions"][1]["type"], "moveCardToBoard");
    assert_eq!(f.list("/boards/BOARD/cards/all").len() + other["cards"].as_array().unwrap().len(), 20);
}

#[test]
fn a_long_url_or_a_get_with_a_body_gets_html() {
    let f = Fixture::new(1, 0);
    let (status, page) = f.send(TOKEN, "GET", "/cards/CARD", "{}").unwrap();

    assert_eq!((status, page.contains("<html>")), (403, true));
    assert_eq!(f.reply(TOKEN, &format!("/cards/CARD?fields={}", "x".repeat(9000))).0, 414);
}

#[test]
fn each_rate_limit_has_its_own_error() {
    let f = Fixture::new(1, 0);
    let window = Duration::from_secs(600);
    f.trello.set_rate_limits(Some(RateLimits { per_token: 2, per_key: 3, members: 1, window, members_window: window }));
    f.trello.add_token("second", OTHER_MEMBER, Access::read_only());
    let error = |token, path| serde_json::from_str::<Value>(&f.reply(token, path).1).unwrap()["error"].clone();

    assert_eq!([error(TOKEN, "/members/me"), error(TOKEN, "/members/me")], [Value::Null, json!("RATE_LIMIT_EXCEEDED")]);
    assert_eq!(
        [error(TOKEN, "/cards/CARD"), error(TOKEN, "/cards/CARD")],
        [Value::Null, json!("API_TOKEN_LIMIT_EXCEEDED")]
    );
    assert_eq!(
        [error("second", "/cards/CARD"), error("second", "/cards/CARD")],
        [Value::Null, json!("API_KEY_LIMIT_EXCEEDED")]
    );
    assert_eq!((f.trello.requests().len(), f.trello.connections()), (6, 1));
}

#[test]
fn faults_differ_in_whether_the_write_lands() {
    let ran = Arc::new(AtomicBool::new(false));
    let hook = Arc::new({
        let ran = Arc::clone(&ran);
        move || ran.store(true, Ordering::SeqCst)
    });
    let cases = [
        (Fault::Status(409, "conflict".into()), Some(409), false),
        (Fault::HtmlPage(502), Some(502), false),
        (Fault::RateLimited { retry_after: Some(1) }, Some(429), false),
        (Fault::EchoCredentials, Some(500), false),
        (Fault::Redirect, Some(302), false),
        (Fault::Ignore, Some(200), false),
        (Fault::CutOffBody, None, true),
        (Fault::DropRequest, None, false),
        (Fault::DropReply, None, true),
        (Fault::Run { after_applying: true, hook }, None, true),
    ];
    for (fault, status, lands) in cases {
        let f = Fixture::new(1, 0);
        f.trello.inject(Rule::new(fault).writes().path("/cards").skip(1));
        let rename = |name| f.send(TOKEN, "PUT", "/cards/CARD", &json!({ "name": name }).to_string());

        assert_eq!(rename("first").unwrap().0, 200);
        assert_eq!(rename("second").ok().map(|(status, _)| status), status);
        assert_eq!(f.get("/cards/CARD")["name"], if lands { "second" } else { "first" });
        assert_eq!(rename("third").unwrap().0, 200);
    }
    assert!(ran.load(Ordering::SeqCst));
}
