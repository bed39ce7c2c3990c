//! External correlation ids: a stack for each thread, whose top goes with the dispatches that the thread submits.

use crate::{Status, context, export, put, thread_id};
use parking_lot::Mutex;
use std::collections::BTreeMap;

#[derive(Default)]
pub(crate) struct Stacks(Mutex<BTreeMap<u64, Vec<u64>>>);

impl Stacks {
    /// This thread's id, or 0.
    pub fn top(&self) -> u64 {
        self.0.lock().get(&thread_id()).and_then(|stack| stack.last().copied()).unwrap_or(0)
    }
}

export! {
    fn rocprofiler_push_external_correlation_id(context: u64, thread: u64, id: u64) {
        context::find(context)?.correlations.0.lock().entry(thread).or_default().push(id);
        Ok(())
    }

    fn rocprofiler_pop_external_correlation_id(context: u64, thread: u64, out: Option<&mut u64>) {
        let id = context::find(context)?.correlations.0.lock().get_mut(&thread).and_then(Vec::pop);
        _ = put(out, id.ok_or(Status::INVALID_ARGUMENT)?);
        Ok(())
    }
}
