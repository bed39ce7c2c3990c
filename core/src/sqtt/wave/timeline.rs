//! Builds a wave's spans from its changes of state.

use super::{Span, State};
use crate::Cycles;
use crate::window::Window;
use core::hint::select_unpredictable;
use zerocopy::FromZeros;

const CAPACITY: usize = 256;

#[derive(FromZeros)]
#[repr(C)]
pub(super) struct Timeline {
    pub state: State,
    /// The latest moment that is accounted for.
    pub seen: Cycles,
    /// The time from here to `seen` is in `state`, and not yet in `spans`.
    since: Cycles,
    pub spans: Window<Span, CAPACITY>,
}

impl Timeline {
    pub fn reset(&mut self, time: Cycles) {
        (self.state, self.seen, self.since) = (State::Idle, time, time);
        self.spans.clear();
    }

    /// Whether the next few changes might not fit.
    #[inline(always)]
    pub fn is_crowded(&self) -> bool {
        self.spans.len() >= CAPACITY - 8
    }

    /// The wave stays in its state until `time`.
    #[inline(always)]
    pub fn reach(&mut self, time: Cycles) {
        self.seen = self.seen.max(time);
    }

    /// The wave stays in its state until `time`, and then enters `state`. Nothing here branches.
    #[inline(always)]
    pub fn change(&mut self, state: State, time: Cycles) {
        self.reach(time);
        self.close_if(self.state != state);
        self.state = state;
    }

    /// The wave waits from `start` to `end`, and then executes. Time that is already accounted for stays as it is.
    #[inline(always)]
    pub fn wait(&mut self, start: Cycles, end: Cycles) {
        self.reach(start);
        self.close_if(true);
        self.state = State::Waiting;
        self.change(State::Executing, end);
    }

    /// The same, but the wait counts in full, even if some of that time is accounted for.
    #[inline(always)]
    pub fn wait_in_full(&mut self, start: Cycles, end: Cycles) {
        self.reach(start);
        self.close_if(true);
        self.spans.push_if(true, Span { state: State::Waiting, duration: end - start });
        (self.state, self.seen, self.since) = (State::Executing, end, end);
    }

    /// Makes the spans end at `time`. Returns false if some that had to go have been delivered.
    pub fn rewind(&mut self, time: Cycles, begin: Cycles) -> bool {
        self.close_if(true);
        while let Some(last) = self.spans.last_mut() {
            if self.seen - last.duration <= time {
                last.duration += time - core::mem::replace(&mut self.seen, time);
                break;
            }
            self.seen = self.seen - last.duration;
            self.spans.truncate(self.spans.len().wrapping_sub(1));
        }
        self.since = self.seen;
        self.seen <= time.max(begin)
    }

    /// Moves all time that is accounted for into `spans`, if `wanted`.
    #[inline(always)]
    pub fn close_if(&mut self, wanted: bool) {
        let duration = self.seen - self.since;
        self.spans.push_if(wanted & (duration > Cycles::ZERO), Span { state: self.state, duration });
        self.since = select_unpredictable(wanted, self.seen, self.since);
    }
}
