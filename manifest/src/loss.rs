//! What a capture lacks of a chosen dispatch.

use serde::{Deserialize, Serialize};
use std::fmt;

/// Something that is missing of a dispatch. Its message names the cause and the remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loss {
    /// The dispatch.
    pub dispatch: u64,
    /// The shader engine, if the others are not affected.
    pub engine: Option<u8>,
    /// Why.
    pub cause: Cause,
}

/// The cause of a [`Loss`]. `docs/capture-folder.md` describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Cause {
    BufferFull,
    PointerPastEnd,
    MemoryFault,
    ClockStopped,
    NoRoom,
    Timeout,
    QueueClosed,
    NoMemory,
    NotWritten,
    Unfinished,
    #[serde(other)]
    Other,
}

impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.engine.map_or(Ok(()), |engine| write!(f, "on shader engine {engine}, "))?;
        f.write_str(match self.cause {
            Cause::BufferFull => {
                "the trace buffer filled up and the rest is lost; raise --buffer-size, or trace fewer engines"
            }
            Cause::PointerPastEnd => {
                "the GPU reported a write pointer past the end of its buffer, so that trace cannot be trusted; \
                 trace another engine with --engines"
            }
            Cause::MemoryFault => {
                "the GPU could not write to the trace buffer; look for a page fault in dmesg, and capture again"
            }
            Cause::ClockStopped => {
                "its counters are invalid, because even the GPU's clock counted 0; \
                 set a stable power level as `wavetap doctor` says, and capture again"
            }
            Cause::NoRoom => "it ran unprofiled, because too many chosen dispatches were waiting; choose fewer",
            Cause::Timeout => {
                "it ran unprofiled, because another dispatch kept the GPU too long; \
                 choose only one of the kernels that wait for each other, or raise WAVETAP_WATCHDOG"
            }
            Cause::QueueClosed => "its queue was destroyed before it ran; let the program wait for its kernels",
            Cause::NoMemory => "it ran unprofiled, because there was no memory for the buffer; lower --buffer-size",
            Cause::NotWritten => "its data could not be written; make room on the disk, and capture again",
            Cause::Unfinished => "the program ended before its data had arrived; let the program wait for its kernels",
            Cause::Other => "its data could not be taken; see the errors in wavetap.json",
        })
    }
}
