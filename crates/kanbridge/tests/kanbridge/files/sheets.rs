//! CSV, as Trello, spreadsheets and people save it.

use kanbridge_service::export::Format;
use kanbridge_service::import::{DateOrder, ImportOptions};
use serde_json::{Value, json};

use super::{assert_has, onto};
use crate::world::{Setup, World, column};

const PLAIN: &str = "Title,Status,Due Date,Points,Labels\nCafé,Done,2030-05-31,1.5,\"a, b\"\nTea,To Do,2030-06-02,,b\n";

fn cards_of(file: impl AsRef<[u8]>, options: ImportOptions) -> Vec<Value> {
    let world = World::new();
    world.upload(file, &ImportOptions { board: Some("main".into()), ..options }).unwrap();
    world.whole_cards("main")
}

#[test]
fn every_way_of_saving_a_sheet_gives_the_same_cards() {
    let expected = cards_of(PLAIN, ImportOptions::default());
    assert_has(
        &expected[0],
        json!({ "title": "Café", "status": "Done", "completed": true, "dueDate": "2030-05-31", "storyPoints": 1.5, "labels": ["a", "b"] }),
    );
    assert_has(
        &expected[1],
        json!({ "status": "To Do", "dueDate": "2030-06-02", "createdAt": null, "storyPoints": null }),
    );
    let tabs = PLAIN.replace(',', "\t").replace("a\t b", "a, b").replace('\n', "\r\n");
    let saved: [Vec<u8>; 8] = [
        format!("\u{feff}{PLAIN}").replace('\n', "\r").into(),
        format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        "sep=;\r\nTITLE ;status;DUE;Story Points;Tags\r\nCafé;Done;31.05.2030;1,5;a, b\r\n;;;;\r\nTea;To Do;02.06.2030;;B\r\n".into(),
        "Sprint plan\nName,Sprint 3\n\nTask, List, Deadline, Points, Labels,\nCafé, Done, 5/31/30, 1.5, \"a, b\",\n  \nTea, To Do, 6/2/30, n/a, b,".into(),
        "Labels|Points|Due|Status|Title\na;b|1.5|31 May 2030|Done|Cafe\u{301}\nb||47636|To Do|Tea\n".into(),
        "Summary,Status,Due Date,Points,Labels,Labels\nCafé,Done,31/May/30 12:00 AM,1.5,a,b\nTea,To Do,2/Jun/30 12:00 AM,,b,\n".into(),
        format!("{PLAIN}Total,,,1.5,\n").into(),
        format!("```csv\n{PLAIN}```\n").into(),
    ];
    for file in saved {
        assert_eq!(cards_of(&file, ImportOptions::default()), expected, "{}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn a_code_page_is_refused_until_it_is_named() {
    let file = b"Title\nTea\nCaf\xe9 \x80\n";

    let message = World::new().upload(file, &onto("main")).unwrap_err().message;
    assert!(message.starts_with("line 3") && message.contains("--encoding windows-1252"), "{message}");
    let cards = cards_of(file, ImportOptions { encoding: Some("windows-1252".into()), ..ImportOptions::default() });
    assert_eq!(cards[1]["title"], "Café €");
}

#[test]
fn a_trello_export_in_a_code_page_is_not_mangled() {
    let file = b"{\"id\":\"1\",\"name\":\"Caf\xe9\",\"lists\":[],\"cards\":[]}";

    assert!(World::new().upload(file, &onto("main")).unwrap_err().message.contains("not UTF-8"));
}

#[test]
fn an_ambiguous_date_is_refused_with_the_way_to_say_which() {
    let setup = Setup::new();
    std::fs::write(setup.home().join("plan.csv"), "Title,Due\n\nTea,01/02/2030\n").unwrap();

    let refused = setup.run(&["import", "plan.csv"]);
    assert!(
        refused.code == 1 && refused.err.contains("plan.csv: row 3: Due:") && refused.err.contains("--dates day-first"),
        "{refused:?}"
    );
    assert_eq!(setup.run(&["import", "plan.csv", "--dates", "day-first"]).code, 0);
    assert_eq!(setup.open().whole_cards("plan")[0]["dueDate"], "2030-02-01");
    let month_first = ImportOptions { dates: Some(DateOrder::MonthFirst), ..ImportOptions::default() };
    assert_eq!(cards_of("Title,Due\nTea,01/02/2030", month_first)[0]["dueDate"], "2030-01-02");
}

#[test]
fn a_bad_row_is_named_and_nothing_is_imported() {
    let world = World::new();
    let before = world.service.latest_change().unwrap();
    let cases = [
        ("Title,Points\n\"Two\nlines\",1\nB,many\n", "row 3: Points: \"many\" is not a number"),
        ("Title;Points\nA;1,234\n", "row 2: Points: the comma"),
        ("Title,Due\nA,31/01/2030\nB,01/31/2030\n", "row 3: Due: \"01/31/2030\" is not a real date with the day first"),
        ("Title,Status\nA,New\n,New\n", "row 3: the title is empty"),
        ("Title,Status\nMilk, eggs,New\n", "row 2: there are 3 cells under 2 headings"),
        ("Title,Status\nA,New\n\"B,New\nC,New\n", "row 3: a cell opens with a quote"),
        ("Title,Status\n\"A,New\nB,\"New\"\n", "row 2: a cell opens with a quote"),
        ("ID,Title\n1,A\n1,B\n", "row 3: the id \"1\" is also that of row 2"),
        ("ID,Title,Blocked By\n1,A,2\n2,B,1\n", "row 2 → row 3 → row 2"),
        ("ID,Title,Parent\n1,A,2\n2,B,1\n", "row 2: subtasks nest"),
        ("Colour,Size\nred,3\n", "no column is headed Title"),
        ("PK\u{3}\u{4}", "save the sheet as CSV"),
        (" \n", "empty"),
    ];
    for (file, cause) in cases {
        let message = world.upload(file, &onto("Sheet")).unwrap_err().message;
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(world.service.latest_change().unwrap(), before);
}

#[test]
fn trellos_csv_keeps_its_flags_and_a_later_one_updates_the_board() {
    let header = "Card ID,Card Name,Card URL,Card Description,Labels,Members,Due Date,Attachment Count,Attachment Links,\
        Comment Count,Last Activity Date,List ID,List Name,Board ID,Board Name,Archived,Due Complete";
    let file = |title: &str, day: u8| {
        format!(
            "{header}\n600000000000000000000101,{title},https://trello.com/c/abcdefgh,\"One\ntwo\",\"Bug (red), (green)\",\
             \"ana, bo\",2026-03-01T12:00:00.000Z,1,https://example.com/a,2,2026-01-0{day}T00:00:00.000Z,11,Done,1,Launch,false,false\n"
        )
    };
    let world = World::new();

    let report = world.upload(file("Old", 1), &ImportOptions::default()).unwrap();
    let later = world.upload(file("New", 2), &ImportOptions::default()).unwrap();

    assert_eq!(
        (report.board.as_str(), json!(report.left_out)),
        ("Launch", json!({ "cells of the column \"Comment Count\"": 1 }))
    );
    assert_eq!((later.created, later.cards_added, later.cards_updated), (false, 0, 1));
    let expected = json!({ "title": "New", "description": "One\ntwo", "labels": ["Bug", "green"], "assignees": ["ana", "bo"],
        "completed": null, "status": "Done", "dueDate": "2026-03-01T12:00:00.000Z", "createdAt": "2021-01-14T08:25:36.000Z" });
    assert_has(&world.card("1"), expected);
}

#[test]
fn another_sheet_of_the_same_name_never_replaces_a_board() {
    let (world, named) =
        (World::new(), ImportOptions { file_name: Some("tasks.csv".into()), ..ImportOptions::default() });
    world.upload("Title\nMilk, eggs\n", &named).unwrap();

    assert!(world.upload("Title\nOther\n", &named).unwrap_err().message.contains("--board"));
    assert_has(&world.whole_cards("tasks")[0], json!({ "title": "Milk, eggs", "status": "New" }));
}

#[test]
fn no_exported_cell_is_a_formula_and_the_sheet_imports_back() {
    let (world, copy) = (World::new(), World::new());
    for title in ["=1+1", "+a", "@SUM(A1)", "'=kept", "＝wide", "a;=b"] {
        world.create(
            json!({ "title": title, "description": "- item\n\"two\"", "labels": ["=x", "a, b"], "estimate": "-1" }),
        );
    }
    world.create(json!({ "title": "Linked", "parentId": "1", "blockedBy": ["2", "3"], "checklist": ["=a", "b"], "priority": "low",
        "storyPoints": 0.125, "dueDate": "2030-05-06", "assignees": ["me"] }));
    world.ok("update_checklist", json!({ "taskId": "7", "check": ["b"] }));

    let file = world.exported("main", Format::Csv);
    copy.upload(&file, &onto("main")).unwrap();

    for start in ['=', '+', '-', '@', '＝'] {
        assert!(!file.contains(&format!(",\"{start}")), "{file}");
    }
    let (cards, copies) = (world.whole_cards("main"), copy.whole_cards("main"));
    for field in [
        "title",
        "description",
        "labels",
        "estimate",
        "parentId",
        "blockedBy",
        "priority",
        "storyPoints",
        "dueDate",
        "assignees",
        "createdAt",
    ] {
        assert_eq!(column(&json!(copies), field), column(&json!(cards), field), "{field}");
    }
    assert_eq!(column(&copies[6]["checklists"][0]["items"], "checked"), [false, true]);
}

#[test]
fn every_row_becomes_a_card_or_is_counted() {
    let (above, again) = ("rows above the header", "further rows of headings");
    let cases: [(&str, &[&str], Option<&str>); 11] = [
        ("Task,Progress\na,Done\nb,Open\nSummary,Done\nc,No\n", &["a", "b", "Summary", "c"], None),
        ("Task,Progress\nSummary,Done\n\nName,No\n", &["Summary", "Name"], None),
        ("Task,Kind\na,Writing\nSummary,Notes\n", &["a", "Summary"], None),
        ("Task,Type,Status\nNotes,Task,Open\n", &["Notes"], None),
        ("Title\na\nName, description, tags\n", &["a", "Name, description, tags"], None),
        ("Title,Done,Extra\na,FALSE,\n,FALSE,FALSE\nFALSE,,\n,FALSE,\n", &["a", "FALSE"], None),
        ("Task,Who\na,Ann\n\nTask,Who,Due\nb,Cy,2030-01-01\n", &["a", "b"], Some(again)),
        ("Task,Status\na,New\n\nStatus,Name\nNew,b\n", &["a", "b"], Some(again)),
        ("Summary\nTask,Status\na,New\n", &["a"], Some(above)),
        ("Title,Q1 plan\nAuthor,Ann\n\nTask,Status,Due\na,New,\n", &["a"], Some(above)),
        ("Plan;\n;\nTask;Status\na;New\n", &["a"], Some(above)),
    ];
    for (file, titles, counted) in cases {
        let world = World::new();
        let report = world.upload(file, &onto("main")).unwrap();

        assert_eq!(column(&json!(world.whole_cards("main")), "title"), titles, "{file}");
        assert_eq!(report.left_out.keys().map(String::as_str).find(|what| what.contains("rows")), counted, "{file}");
    }
}

#[test]
fn a_percentage_completes_a_card_only_at_a_hundred() {
    let cards = cards_of("Title,Complete\na,50%\nb,100%\n,0%\n", ImportOptions::default());

    assert_eq!(column(&json!(cards), "completed"), [Value::Null, json!(true)]);
    assert!(World::new().upload("Title,Complete\na,0.5\n", &onto("main")).unwrap_err().message.contains("percentage"));
}

#[test]
fn a_title_with_a_comma_or_a_hash_can_be_linked_to() {
    let file = "Title,Depends On,Parent\n\"Milk, eggs\",,\n#1 fan,,\na,\"Milk, eggs\",\nb,\"#1 fan, Milk, eggs, a\",\nc,,#1 fan\n";

    let cards = json!(cards_of(file, ImportOptions::default()));

    assert_eq!(json!(column(&cards, "blockedBy")), json!([null, null, ["1"], ["1", "2", "3"], null]));
    assert_eq!(cards[4]["parentId"], "2");
}

#[test]
fn a_round_trip_keeps_indentation_line_ends_and_an_archived_namesake() {
    let (world, copy) = (World::new(), World::new());
    world.create(json!({ "title": "old", "status": "In Review", "description": "    code\rmore" }));
    world.ok("manage_board", json!({ "action": "update_list", "listId": "In Review", "archived": true }));
    world.ok("manage_board", json!({ "action": "add_list", "name": "In Review", "category": "done" }));
    world.create(json!({ "title": "new", "status": "In Review" }));

    copy.upload(world.exported("main", Format::Csv), &onto("main")).unwrap();

    assert_has(&copy.card("1"), json!({ "description": "    code\nmore", "archived": true }));
    let lists = copy.all("get_board_lists", "lists", json!({ "includeClosed": true }));
    let twins =
        lists.iter().filter(|list| list["name"] == "In Review").map(|list| [&list["closed"], &list["category"]]);
    assert_eq!(json!(Vec::from_iter(twins)), json!([[true, "started"], [false, "done"]]));
}
