//! Whether each thread is recorded.

use crate::threads::PerProcess;
use parking_lot::Mutex;
use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};

pub type Gate = Arc<AtomicBool>;

static AT_FIRST: LazyLock<bool> = LazyLock::new(|| {
    let value = std::env::var("ROCPROFSYS_INIT_ENABLED").unwrap_or_default();
    !["0", "false", "off", "no"].iter().any(|it| value.trim().eq_ignore_ascii_case(it))
});
/// The state of threads that have no gate yet.
static LATER: LazyLock<AtomicBool> = LazyLock::new(|| AtomicBool::new(*AT_FIRST));
/// By thread id.
static GATES: PerProcess<Mutex<HashMap<u32, Gate>>> = PerProcess::new();

pub fn is_open_at_first() -> bool {
    *AT_FIRST
}

fn new_gate() -> Gate {
    Arc::new(LATER.load(Relaxed).into())
}

/// A thread's gate. One that a forked thread brings becomes its own again.
pub fn of(thread: u32, brought: Option<Gate>) -> Gate {
    GATES.get().lock().entry(thread).or_insert_with(|| brought.unwrap_or_else(new_gate)).clone()
}

pub fn forget(thread: u32) {
    GATES.get().lock().remove(&thread);
}

/// Sets the state of threads that are created from now on. Those that exist get their gates first, and keep theirs.
pub fn set_later(is_open: bool) {
    let mut gates = GATES.get().lock();
    if LATER.load(Relaxed) != is_open {
        let entries = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let threads: HashSet<u32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        gates.retain(|thread, gate| threads.contains(thread) || Arc::strong_count(gate) > 1);
        threads.into_iter().for_each(|thread| _ = gates.entry(thread).or_insert_with(new_gate));
        LATER.store(is_open, Relaxed);
    }
}

/// Sets one thread's state, or for 0 that of all, now and later. Fails if there is no such thread.
pub fn set(thread: u64, is_open: bool) -> Option<()> {
    if thread == 0 {
        let gates = GATES.get().lock();
        LATER.store(is_open, Relaxed);
        gates.values().for_each(|gate| gate.store(is_open, Relaxed));
        return Some(());
    }
    std::fs::metadata(format!("/proc/self/task/{thread}")).ok().map(|_| of(thread as u32, None).store(is_open, Relaxed))
}
