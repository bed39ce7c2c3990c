//! Which thread submitted each packet.
//!
//! The thread that calls the interceptor does not tell: once a ring is full, the runtime passes packets on later, from
//! any thread. So while a context asks for it, the functions that claim a ring's slots note who called them.

use crate::hsa::{Header, QueueHead, Slot};
use crate::{Context, thread_id};
use parking_lot::{Mutex, RwLock};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use zerocopy::FromZeros;

/// Who submitted a packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The kernel's id for the thread.
    pub thread: u32,
    /// What [`Profiler::submitting`](crate::Profiler::submitting) gave on it.
    pub tag: u64,
}

/// The packet's index plus one, its thread and its tag.
type Claim = [AtomicU64; 3];

/// The claims of one queue, by packet index. A slot can be claimed a whole ring ahead, so there are two rings' worth.
struct Claims {
    claims: Box<[Claim]>,
    /// The end of the last claim.
    end: AtomicU64,
}

/// A queue's claims, which can be found by its address while this lives.
pub struct Submitters(usize, Arc<Claims>);

static FOLLOWER: AtomicPtr<Context> = AtomicPtr::new(std::ptr::null_mut());
static QUEUES: RwLock<BTreeMap<usize, Arc<Claims>>> = RwLock::new(BTreeMap::new());
/// Rises whenever `QUEUES` changes.
static CHANGES: AtomicU64 = AtomicU64::new(0);
/// The runtime's root table, and whether its slots have our functions.
static TABLE: Mutex<Option<(usize, bool)>> = Mutex::new(None);

/// A queue's address, and the value of `CHANGES` when it was looked up.
type Lookup = (usize, u64);

thread_local! {
    /// The queue that this thread used last, so that finding it again takes no lock.
    static LAST: Cell<(Lookup, Option<Arc<Claims>>)> = const { Cell::new(((0, 0), None)) };
}

#[inline]
fn follower() -> Option<&'static Context> {
    // SAFETY: it is null or a context, and those stay.
    unsafe { FOLLOWER.load(Acquire).as_ref() }
}

fn here(context: &Context) -> Origin {
    Origin { thread: thread_id(), tag: context.call(|profiler| profiler.submitting()).unwrap_or(0) }
}

impl Claims {
    fn slot(&self, index: u64) -> Option<&Claim> {
        self.claims.get(index as usize & self.claims.len().wrapping_sub(1))
    }

    fn find(&self, index: u64) -> Option<Origin> {
        let [_, thread, tag] = self.slot(index).filter(|claim| claim[0].load(Acquire) == index.wrapping_add(1))?;
        Some(Origin { thread: thread.load(Relaxed) as u32, tag: tag.load(Relaxed) })
    }

    fn note(&self, first: u64, end: u64, origin: Origin) {
        let first = first.max(end.saturating_sub(self.claims.len() as u64));
        self.end.store(end, Relaxed);
        for (index, [claimed, thread, tag]) in (first..end).filter_map(|index| Some((index, self.slot(index)?))) {
            thread.store(origin.thread.into(), Relaxed);
            tag.store(origin.tag, Relaxed);
            claimed.store(index + 1, Release);
        }
    }
}

impl Submitters {
    pub fn new(head: &QueueHead) -> Self {
        let claims = <[Claim]>::new_box_zeroed_with_elems(2 * head.size as usize).unwrap_or_default();
        let this = Self(std::ptr::from_ref(head).addr(), Arc::new(Claims { claims, end: AtomicU64::new(0) }));
        QUEUES.write().insert(this.0, this.1.clone());
        CHANGES.fetch_add(1, Release);
        this
    }

    /// The origin of a batch's packet. One that was claimed behind the runtime's back counts as this thread's.
    #[inline]
    pub fn origin(&self, first: u64, index: usize) -> Origin {
        let Some(context) = follower() else { return Origin::default() };
        // An earlier interceptor may have put packets of its own into the batch.
        self.1.find(first.wrapping_add(index as u64)).or_else(|| self.1.find(first)).unwrap_or_else(|| {
            // If it is from before the following began, this thread's tag of now says nothing of it.
            let origin = here(context);
            Origin { tag: if first < self.1.end.load(Relaxed) { 0 } else { origin.tag }, ..origin }
        })
    }
}

impl Drop for Submitters {
    fn drop(&mut self) {
        QUEUES.write().retain(|_, claims| !Arc::ptr_eq(claims, &self.1));
        CHANGES.fetch_add(1, Release);
    }
}

/// Notes that this thread has these slots.
fn claim(queue: usize, first: u64, end: u64) {
    let Some(origin) = follower().map(here) else { return };
    _ = LAST.try_with(|last| {
        let (wanted, (known, mut claims)) = ((queue, CHANGES.load(Acquire)), last.take());
        if known != wanted {
            claims = QUEUES.read().get(&queue).cloned();
        }
        claims.as_ref().inspect(|claims| claims.note(first, end, origin));
        last.set((wanted, claims));
    });
}

/// The functions of a write index lie side by side: a load, two stores, four swaps and four additions.
const FIRST_SLOT: usize = 14;
const LOAD: usize = 0;
static FORMER: [AtomicUsize; 11] = [const { AtomicUsize::new(0) }; 11];

/// # Safety
///
/// `F` must be the type of that slot's function.
unsafe fn former<F>(slot: usize) -> F {
    // SAFETY: it was saved before our function took its place.
    unsafe { std::mem::transmute_copy(&FORMER[slot].load(Relaxed)) }
}

unsafe extern "C" fn store<const SLOT: usize>(queue: usize, end: u64) {
    // SAFETY: the program's arguments are passed on.
    unsafe {
        claim(queue, former::<unsafe extern "C" fn(usize) -> u64>(LOAD)(queue), end);
        former::<unsafe extern "C" fn(usize, u64)>(SLOT)(queue, end)
    }
}

unsafe extern "C" fn swap<const SLOT: usize>(queue: usize, expected: u64, end: u64) -> u64 {
    // SAFETY: as above.
    let first = unsafe { former::<unsafe extern "C" fn(usize, u64, u64) -> u64>(SLOT)(queue, expected, end) };
    if first == expected {
        claim(queue, first, end);
    }
    first
}

unsafe extern "C" fn add<const SLOT: usize>(queue: usize, count: u64) -> u64 {
    // SAFETY: as above.
    let first = unsafe { former::<unsafe extern "C" fn(usize, u64) -> u64>(SLOT)(queue, count) };
    claim(queue, first, first.wrapping_add(count));
    first
}

/// Makes a context the follower. The functions are replaced when there first is one, so others do not pay for them.
pub fn follow(context: Option<&'static Context>) {
    FOLLOWER.store(context.map_or(std::ptr::null_mut(), |it| std::ptr::from_ref(it).cast_mut()), Release);
    replace_functions();
}

/// # Safety
///
/// The root table must be the runtime's, and stay valid until this is called again.
pub unsafe fn set_table(root: Option<*mut Header>) {
    *TABLE.lock() = root.map(|root| (root.expose_provenance(), false));
    replace_functions();
}

fn replace_functions() {
    let mut table = TABLE.lock();
    let Some((root, is_replaced @ false)) = table.as_mut().filter(|_| follower().is_some()) else { return };
    let ours: [*const (); 11] = [
        std::ptr::null(),
        store::<1> as _,
        store::<2> as _,
        swap::<3> as _,
        swap::<4> as _,
        swap::<5> as _,
        swap::<6> as _,
        add::<7> as _,
        add::<8> as _,
        add::<9> as _,
        add::<10> as _,
    ];
    for ((index, function), former) in (FIRST_SLOT..).zip(ours).zip(&FORMER) {
        // SAFETY: `set_table`'s caller vouches for the table. Other threads may be calling through the slot.
        if let Ok(slot) = unsafe { Slot::core(index).locate(*root as _).map(|slot| AtomicUsize::from_ptr(slot.cast())) }
        {
            former.store(slot.load(Relaxed), Relaxed);
            (!function.is_null()).then(|| slot.store(function.expose_provenance(), Release));
        }
    }
    *is_replaced = true;
}
