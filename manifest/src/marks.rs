//! The file of a process's regions and progress: one JSON object on each line, in order for each thread.

use serde::{Deserialize, Serialize};

/// What follows a process's prefix in the name of that file.
pub const MARKS_SUFFIX: &str = "_regions.jsonl";

/// One line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark<Name, Annotations> {
    /// What happened.
    pub kind: MarkKind,
    /// The kernel's id for the thread.
    pub thread: u32,
    /// In nanoseconds since the machine booted.
    pub time: u64,
    /// The number that pairs a region's end with its beginning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<u64>,
    /// Its name. An end has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
    /// An object with the values that the program gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Annotations>,
}

/// What a line says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MarkKind {
    /// A region opens.
    Begin,
    /// A region ends.
    End,
    /// A step of progress.
    Progress,
    /// An instant.
    Mark,
    /// The recording ends.
    #[serde(other)]
    Last,
}

/// A point in a thread's marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Moment {
    /// The thread.
    pub thread: u32,
    /// Its marks up to and including this time have happened.
    pub time: u64,
}
