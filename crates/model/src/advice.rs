//! Next steps whose words depend on who reads them.
//!
//! An error holds the usual words, which name tools and their arguments. The shell and the web board swap them for
//! their own as they show it, however many other messages it has been wrapped in by then.

macro_rules! advice {
    ($($name:ident { $usual:literal, shell: $shell:literal, web: $web:literal })+) => {
        $(pub const $name: &str = $usual;)+

        /// The message for a person at the command line.
        pub fn in_shell(message: &str) -> String {
            message$(.replace($name, $shell))+
        }

        /// The message for a person at the web board.
        pub fn on_web(message: &str) -> String {
            message$(.replace($name, $web))+
        }
    };
}

advice! {
    FIND_CARD {
        "find its id with search_tasks",
        shell: "find its id with kanbridge search",
        web: "search for its title"
    }
    LIST_ALL {
        "get_boards and search_tasks list what there is",
        shell: "kanbridge call get_boards and kanbridge search list what there is",
        web: "the menu of boards and the search list what there is"
    }
    LIST_GROUPS {
        "get_board_groups lists them",
        shell: "kanbridge call get_board_groups lists them",
        web: "choose one by its name"
    }
    READ_AGAIN {
        "read it again with get_task and redo the edit",
        shell: "look at it again and redo the edit",
        web: "look at it again and redo the edit"
    }
    RESTORE {
        "restore it with update_task_details archived: false",
        shell: "restore it on the web board, or with kanbridge call update_task_details and \"archived\": false",
        web: "open it and restore it first"
    }
    ADD_LIST {
        "add one with manage_board",
        shell: "add one on the web board, or with kanbridge call manage_board",
        web: "add one in the list settings"
    }
    USE_CHECKLIST {
        "update_checklist adds steps to a card",
        shell: "--item adds steps to a card",
        web: "a checklist adds steps to a card"
    }
    USE_SUBTASKS {
        "use break_down_task, or - [ ] lines in the description",
        shell: "use --parent, or - [ ] lines in the description",
        web: "use subtasks, or - [ ] lines in the description"
    }
    CONFIRM {
        "show the user this change (dryRun previews it), then repeat the call with confirm: true",
        shell: "this changes the tracker; preview it with --dry-run, then repeat it with --confirm",
        web: "this changes the tracker, so confirm it first"
    }
    UNDO_ANOTHER {
        "pass changeId or session for another's",
        shell: "kanbridge log has the numbers of other changes",
        web: "the activity panel lists the others"
    }
    RETRY_SAFELY {
        "look before repeating it; a clientToken makes retries safe",
        shell: "look before repeating it",
        web: "look before repeating it"
    }
    SEE_STEPS {
        "see completedSteps before repeating it",
        shell: "look at the card before repeating it",
        web: "look at the card before repeating it"
    }
    NAME_BOARD {
        "choose a name with --board",
        shell: "choose a name with --board",
        web: "choose one under “Board name”"
    }
    NAME_ENCODING {
        "name its encoding, such as --encoding windows-1252",
        shell: "name its encoding, such as --encoding windows-1252",
        web: "name its encoding under “Dates and encoding”"
    }
    ORDER_DATES {
        "say which with --dates day-first or --dates month-first",
        shell: "say which with --dates day-first or --dates month-first",
        web: "say which under “Dates and encoding”"
    }
}
