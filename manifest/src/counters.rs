//! Counters: how they are defined, and the file of their values.

use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// What follows a process's prefix in the name of its file of counter values.
pub const COUNTERS_SUFFIX: &str = "_counter_collection.csv";

/// That file's columns, which are rocprofv3's.
pub const COLUMNS: [&str; 19] = [
    "Correlation_Id",
    "Dispatch_Id",
    "Agent_Id",
    "Queue_Id",
    "Process_Id",
    "Thread_Id",
    "Grid_Size",
    "Kernel_Id",
    "Kernel_Name",
    "Workgroup_Size",
    "LDS_Block_Size",
    "Scratch_Size",
    "VGPR_Count",
    "Accum_VGPR_Count",
    "SGPR_Count",
    "Counter_Name",
    "Counter_Value",
    "Start_Timestamp",
    "End_Timestamp",
];

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
pub fn inert(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}").into() } else { text.into() }
}

/// What a counter is on some GPUs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    /// Its name.
    pub name: String,
    /// What it counts. A capture does not store it.
    #[serde(skip)]
    pub description: String,
    /// The GPUs, such as `gfx942`, or whole RDNA generations, such as `gfx11`.
    pub targets: Vec<String>,
    /// Where its values come from.
    #[serde(flatten)]
    pub source: Source,
}

/// Where a counter's values come from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Source {
    /// The hardware.
    Hardware {
        /// The block that counts.
        block: String,
        /// The event's number there.
        event: u64,
    },
    /// Other counters.
    Derived {
        /// How.
        expression: String,
    },
}
