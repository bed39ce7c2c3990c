//! A copy engine.

use super::Ring;
use crate::kfd::events;
use crate::kfd::memory::View;
use std::sync::atomic::Ordering::{Acquire, Release, SeqCst};

/// Runs the queue's next command, if it lies before the byte position `end`. Returns whether it did.
pub fn step(ring: Ring, end: u64, memory: View) -> bool {
    let position = memory.long(ring.read_index, "a read index");
    let at = position.load(Acquire);
    if at >= end {
        return false;
    }
    let word = |index: u64| memory.read::<u32>(ring.base + (at + 4 * index) % ring.size, "a copy command");
    let long = |index: u64| u64::from(word(index)) | u64::from(word(index + 1)) << 32;
    let words = match word(0).to_le_bytes() {
        [0, ..] => 1 + u64::from(word(0) >> 16 & 0x3fff),
        [1, 0, ..] => {
            memory.copy(long(3), long(5), u64::from(word(1) & 0x3fff_ffff) + 1);
            7
        }
        [5, ..] => {
            memory.word(long(1), "a fence").store(word(3), Release);
            4
        }
        [6, ..] => {
            events::raise(word(1) & 0x0fff_ffff);
            2
        }
        [8, .., 128..=255] if memory.word(long(1), "a poll").load(Acquire) & word(4) != word(3) => return false,
        [8, ..] => 6,
        [10, ..] => {
            memory.long(long(1), "an atomic addition").fetch_add(long(3), SeqCst);
            8
        }
        [11, ..] => {
            memory.fill(long(1), u64::from(word(4) & 0x3f_fffc) + 4, word(3));
            5
        }
        [13, ..] => {
            memory.long(long(1), "a timestamp").store(crate::ticks(), Release);
            3
        }
        // Cache control.
        [17, ..] => 5,
        _ => invalid!("the copy command {:#010x} is not simulated", word(0)),
    };
    position.store(at + 4 * words, Release);
    true
}
