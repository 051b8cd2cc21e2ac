//! A scratch folder in which to run the real binary.

use itl_cli::formats::{Recording, read};
use serde_json::Value;
use std::path::PathBuf;
use std::process::{Command, Output};

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn read(&self, name: &str) -> Recording {
        read(self.path(name)).unwrap()
    }

    /// The names of all files, hidden ones too, in order.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.path("")).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `itl` with these arguments, which spaces part.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_itl"));
        command.current_dir(self.path("")).args(arguments.split(' '));
        command
    }

    pub fn run(&self, arguments: &str) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The JSON of a call that must succeed.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        let output = self.run(&format!("{arguments} --json"));
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Asserts that a call ends with `status`, names `cause`, and leaves no new file.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, status: i32, cause: &str) {
        let before = self.names();
        let output = self.run(arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && message.contains(cause),
            "{arguments}: {}: {message}",
            output.status
        );
        assert_eq!(self.names(), before, "{arguments}");
    }
}

#[track_caller]
pub fn number(json: &Value, key: &str) -> f64 {
    json[key].as_f64().unwrap_or_else(|| panic!("no number {key} in {json}"))
}

/// Whether one of the warnings in `json` has `words` in it.
pub fn warns(json: &Value, words: &str) -> bool {
    json["warnings"].as_array().unwrap().iter().any(|warning| warning.as_str().unwrap().contains(words))
}

/// A CSV file with this header and one row for each of `count` indices.
pub fn table<const WIDTH: usize>(header: &str, count: usize, row: impl Fn(f64) -> [f64; WIDTH]) -> String {
    let rows = (0..count).map(|index| row(index as f64).map(|value| value.to_string()).join(",") + "\n");
    format!("{header}\n{}", String::from_iter(rows))
}
