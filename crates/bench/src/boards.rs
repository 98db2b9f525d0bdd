//! Stores to time things on.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use kanbridge_testkit::Shape;
use kanbridge_testkit::process::{self, Client, Served};
use tempfile::TempDir;

use crate::Bench;
use crate::measure::once;

/// One installation of kanbridge.
pub struct Home {
    binary: PathBuf,
    folder: TempDir,
    variables: Vec<(&'static str, String)>,
}

impl Bench {
    pub fn shape(&self, cards: usize) -> Shape {
        Shape { cards, actions: 10 * cards, seed: self.seed, now: jiff::Timestamp::now() }
    }

    pub fn empty(&self) -> Home {
        Home {
            variables: Vec::new(),
            binary: self.binary.clone(),
            folder: tempfile::tempdir_in(self.scratch.path()).expect("the folder is writable"),
        }
    }

    /// A store whose `main` has this many cards, numbered from 1. Each size is imported once, and then copied.
    pub fn board(&self, cards: usize) -> Home {
        if !self.kept(cards).exists() {
            return self.import(cards).0;
        }
        let home = self.empty();
        let copy = home.path().join("kanbridge.db");
        std::fs::copy(self.kept(cards), &copy)
            .and_then(|_| File::open(&copy)?.sync_all())
            .expect("the store is copied");
        home
    }

    /// With how long the import took.
    pub fn import(&self, cards: usize) -> (Home, Duration) {
        let home = self.empty();
        let export = home.path().join("export.json");
        File::create(&export)
            .and_then(|file| self.shape(cards).write_export(&file).and_then(|()| file.sync_all()))
            .expect("the export is written");
        let (time, _) = once(|| home.run(&["import", "export.json", "--board", "main"]));
        std::fs::remove_file(export).expect("the export is removed");
        std::fs::copy(home.path().join("kanbridge.db"), self.kept(cards))
            .and_then(|_| File::open(self.kept(cards))?.sync_all())
            .expect("the store is copied");
        (home, time)
    }

    fn kept(&self, cards: usize) -> PathBuf {
        self.scratch.path().join(format!("{cards}.db"))
    }
}

impl Home {
    #[must_use]
    pub fn with(mut self, variables: &[(&'static str, &str)]) -> Self {
        self.variables.extend(variables.iter().map(|(name, value)| (*name, (*value).to_owned())));
        self
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = process::command(&self.binary, self.path());
        command.args(args).envs(self.variables.clone()).current_dir(self.path());
        command
    }

    /// A command that must succeed.
    pub fn run(&self, args: &[&str]) -> Output {
        let output = self.command(args).output().expect("the binary starts");
        assert!(output.status.success(), "{args:?} failed: {output:?}");
        output
    }

    /// The same, and returns the most memory that it was seen to hold.
    pub fn run_watched(&self, args: &[&str]) -> Option<u64> {
        let child = self.command(args).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let (mut child, mut peak) = (child.expect("the binary starts"), None);
        loop {
            peak = peak.max(process::peak_memory(child.id()));
            if let Some(status) = child.try_wait().expect("it is our child") {
                assert!(status.success(), "{args:?} failed");
                return peak;
            }
            std::thread::sleep(Duration::from_micros(500));
        }
    }

    pub fn stdio(&self) -> Client {
        Client::start(&mut self.command(&["stdio"]))
    }

    pub fn serve(&self) -> Served {
        Served::start(&mut self.command(&["serve", "--port", "0"]))
    }
}
