//! The events that threads sleep on until a GPU raises them.

use parking_lot::{Condvar, Mutex};
use std::ffi::c_int;
use std::time::{Duration, Instant};

const LIMIT: usize = 4096;

struct Event {
    /// How often it was raised, plus one.
    age: u64,
    is_raised: bool,
    resets: bool,
}

static EVENTS: Mutex<Vec<Option<Event>>> = Mutex::new(Vec::new());
static RAISED: Condvar = Condvar::new();

/// `kfd_event_data`, with the fields of a signal event.
#[repr(C)]
pub struct Wanted {
    last_age: u64,
    rest: [u64; 4],
    id: u32,
}

pub fn create(resets: bool) -> Result<u32, c_int> {
    let mut events = EVENTS.lock();
    let id = (1..LIMIT).find(|&id| events.get(id).is_none_or(Option::is_none)).ok_or(libc::ENOSPC)?;
    let length = events.len().max(id + 1);
    events.resize_with(length, || None);
    events[id] = Some(Event { age: 1, is_raised: false, resets });
    Ok(id as u32)
}

fn change(id: u32, change: impl FnOnce(&mut Option<Event>)) {
    EVENTS.lock().get_mut(id as usize).map(change);
    RAISED.notify_all();
}

pub fn destroy(id: u32) {
    change(id, |event| *event = None);
}

pub fn raise(id: u32) {
    change(id, |event| event.iter_mut().for_each(|event| (event.age, event.is_raised) = (event.age + 1, true)));
}

pub fn reset(id: u32) {
    change(id, |event| event.iter_mut().for_each(|event| event.is_raised = false));
}

/// Waits for any of the events, and returns whether one came in time.
pub fn wait(wanted: &mut [Wanted], milliseconds: u32) -> Result<bool, c_int> {
    let deadline = Instant::now() + Duration::from_millis(milliseconds.into());
    let mut events = EVENTS.lock();
    let mut ages: Vec<_> = wanted.iter().map(|it| it.last_age).collect();
    loop {
        let mut has_come = false;
        for (wanted, known) in wanted.iter_mut().zip(&mut ages) {
            let event = events.get_mut(wanted.id as usize).and_then(Option::as_mut).ok_or(libc::EIO)?;
            if event.is_raised || (*known != 0 && *known != event.age) {
                (has_come, event.is_raised) = (true, event.is_raised && !event.resets);
                wanted.last_age = if wanted.last_age == 0 { 0 } else { event.age };
            }
            *known = event.age;
        }
        if has_come || RAISED.wait_until(&mut events, deadline).timed_out() {
            return Ok(has_come);
        }
    }
}
