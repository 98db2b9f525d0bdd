//! add, ls, show, move, search and undo.

use serde_json::json;

use crate::files::onto;
use crate::trello::{BOARD, empty_board, stand_in};
use crate::world::{Setup, World, column};

fn words(line: &str) -> Vec<&str> {
    line.split(' ').collect()
}

#[test]
fn a_day_at_the_shell() {
    let setup = Setup::new();
    let say = |line: &str| setup.run(&words(line)).printed();

    assert_eq!(say("add Write the docs -p HIGH --due 2030-05-06 -l docs"), "Added #1 to New on main: Write the docs\n");
    say("add 看板 --parent 1 --points 2.5 -d findable");
    say("add Ship --blocked-by 1,2");
    assert_eq!(say("move 1 in review --dry-run"), "Would move #1 to In Review on main: Write the docs\n");
    assert_eq!(say("move #1 wip"), "Moved #1 to Active on main (and #2 with it): Write the docs\n");
    let table = "\
        ID  STATUS  TITLE           PRIORITY  POINTS  DUE         PARENT  LABELS\n\
        3   New     Ship\n\
        1   Active  Write the docs  high              2030-05-06          docs\n\
        2   Active  看板                      2.5                 1\n\
        3 cards on main\n";
    assert_eq!(say("ls"), table);
    assert_eq!(column(&setup.run(&words("ls --ready --json")).parsed()["cards"], "id"), ["2"]);
    assert_eq!(say("search find"), "ID  STATUS  TITLE  MATCH\n2   Active  看板   findable\n1 card on main\n");
    assert!(say("show 3").contains("Blocked by\n[ ]  #1  Active  Write the docs\n[ ]  #2  Active  看板\n"));
    assert_eq!(say("undo"), "Undid a change; #1 is in New: Write the docs\n");
    assert_eq!(setup.run(&words("show 2 --json")).parsed()["card"]["status"], "New");
}

#[test]
fn the_exit_code_tells_failures_apart_with_json_or_without() {
    let (_trello, setup) = stand_in(vec![empty_board()]);
    setup.run(&words("add Parent")).printed();
    setup.run(&words("add Child --parent 1")).printed();
    let remote = format!("add Card --board {BOARD}");
    let cases = [
        ("add Late --due soon", 1, "INVALID_INPUT"),
        ("show 99", 3, "REF_NOT_RESOLVED"),
        ("ls --status Nowhere", 3, "REF_NOT_RESOLVED"),
        ("move 1 done", 4, "RULE_VIOLATION"),
        ("add Card --read-only", 5, "WRITES_DISABLED"),
        (&remote, 5, "WRITES_DISABLED"),
    ];
    for (line, exit, code) in cases {
        let (plain, json) = (setup.run(&words(line)), setup.run(&words(&format!("{line} --json"))));
        assert!(
            plain.code == exit && plain.out.is_empty() && plain.err.starts_with("kanbridge: "),
            "{line}: {plain:?}"
        );
        assert_eq!((json.code, json.parsed()["code"].as_str()), (exit, Some(code)), "{line}");
    }
    assert_eq!(setup.run(&words(&format!("{remote} --dry-run"))).code, 5);
    assert_eq!(setup.run(&["add"]).code, 2);
}

#[test]
fn advice_names_commands_and_json_keeps_the_tools_words() {
    let (_trello, setup) = stand_in(vec![empty_board()]);
    let setup = setup.with("TRELLO_ENABLE_WRITES", "true");
    let remote = format!("add Card --board {BOARD}");
    let cases = [
        ("show 9", "kanbridge search", "search_tasks"),
        ("undo", "kanbridge log", "changeId"),
        (&remote, "--confirm", "confirm: true"),
    ];
    for (line, command, tool) in cases {
        let (said, json) = (setup.run(&words(line)).err, setup.run(&words(&format!("{line} --json"))).out);
        assert!(said.contains(command) && !said.contains(tool) && json.contains(tool), "{said} {json}");
    }
}

#[test]
fn one_of_a_thing_is_not_plural() {
    let setup = Setup::new();
    let file = setup.home().join("one.csv");
    std::fs::write(&file, "title,labels\nOnly,bug\n").unwrap();
    let file = file.to_str().unwrap();

    assert!(setup.run(&["import", file]).printed().contains("1 card, 0 members, 1 label,"));
    assert!(setup.run(&["export", "-b", "one", "-o", file]).printed().starts_with("Exported 1 card of"));
}

#[test]
fn no_command_passes_on_a_cards_escape_codes() {
    let (world, evil) = (World::new(), "evil\u{1b}]0;x\u{7}\u{9b}2J\r\u{202e}.");
    world.ok("manage_board", json!({ "action": "add_list", "name": evil }));
    let card = json!({ "title": evil, "description": evil, "status": evil, "labels": [evil], "checklist": [evil], "estimate": evil, "agent": evil });
    world.create(card.clone());
    world.create(crate::world::merged(card, json!({ "parentId": "1" })));
    world.ok("add_comment", json!({ "taskId": "1", "text": evil, "agent": evil }));
    let lines = "ls|ls --json|show 1|show 1 --json|search evil|move 1 done|move 1 nowhere|move 2 wip|undo|log|export|export -f csv|export -f md";

    for line in lines.split('|') {
        let ran = world.setup.run(&words(line));
        let shown = (ran.out + &ran.err).replace("\"\r\n", "\"\n");
        assert!(
            shown.contains("evil") && !shown.contains(|c: char| c == '\u{202e}' || (c.is_control() && c != '\n')),
            "{line}: {shown:?}"
        );
    }
}

#[test]
fn a_long_list_says_what_it_left_out_and_all_goes_past_a_page() {
    let world = World::new();
    world.upload(format!("Title\n{}", "A card\n".repeat(1001)), &onto("main")).unwrap();

    assert!(world.setup.run(&["ls"]).printed().ends_with("50 of 1001 cards on main; --all shows the rest\n"));
    assert_eq!(world.setup.run(&["ls", "--all"]).printed().lines().count(), 1003);
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure() {
    let full_disk = std::fs::File::create("/dev/full").unwrap();
    let ran = Setup::new().command(&["ls", "--json"]).stdout(full_disk).output().unwrap();

    assert!(!ran.status.success() && String::from_utf8_lossy(&ran.stderr).contains("cannot be written"));
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Setup::new().run(&["completions", shell]).printed().contains("blocked-by"), "{shell}");
    }
}
