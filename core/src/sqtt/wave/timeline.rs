//! Builds a wave's spans from its changes of state.

use super::{Span, State};
use crate::Cycles;
use crate::window::Window;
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

    /// The wave stays in its state until `time`, and then enters `state`.
    #[inline(always)]
    pub fn change(&mut self, state: State, time: Cycles) {
        self.reach(time);
        self.close();
        self.state = state;
    }

    /// Adds a span of waiting from `start` to `end` in full, even if some of that time is accounted for.
    #[inline(always)]
    pub fn wait(&mut self, start: Cycles, end: Cycles) {
        self.change(State::Executing, start);
        self.append(State::Waiting, end - start);
        (self.seen, self.since) = (end, end);
    }

    /// Moves all time that is accounted for into `spans`.
    #[inline(always)]
    pub fn close(&mut self) {
        if self.seen > self.since {
            self.append(self.state, self.seen - self.since);
            self.since = self.seen;
        }
    }

    #[inline(always)]
    fn append(&mut self, state: State, duration: Cycles) {
        match self.spans.last_mut() {
            Some(last) if last.state == state => last.duration += duration,
            _ => self.spans.push(Span { state, duration }),
        }
    }
}
