//! Wraps chosen dispatches of an HSA queue in commands, and gives one at a time the whole GPU.
//!
//! These are state machines. They take packets and completions, return what the host must do, and never call a
//! runtime or wait. Not yet run on hardware.
//!
//! | State | One for each | Job |
//! |---|---|---|
//! | [`Batch`] | call of the interceptor | Collects the packets that go to the GPU |
//! | [`Queue`] | queue | Leads each wrapped dispatch from its arrival to its results |
//! | [`Serialiser`] | GPU | Lets queues take turns, in the order in which they arrive |
//! | [`Counting`] | queue, or runtime | The handlers of a counted dispatch, with their pool of packet sets |
//! | [`Session`] | profiler | Says whether dispatches may be wrapped, and whether any are under way |
//! | [`Switch`] | queue | Changes its interceptor while packets pass |
//!
//! A wrapped dispatch becomes these packets. The queue cannot pass a gate until the host has seen its last step, so
//! four signals serve any number of dispatches.
//!
//! | Packet | Waits for | Then lowers |
//! |---|---|---|
//! | Barrier | the exit gate | `progress`: it has arrived |
//! | Barrier | the entry gate | |
//! | The commands that start a trace, its markers, and those that start counters | | |
//! | The dispatch | | `kernel`, which holds its times |
//! | The commands that read and stop counters, and those that stop a trace | | |
//! | Barrier | | `progress`: it has finished |
//! | Barrier | the exit gate, if completion is held | the application's signal |

mod batch;
mod counting;
mod pool;
mod queue;
mod serialiser;
mod session;
mod switch;

pub use batch::{Batch, MAX_EXPANSION, Signals, Wrap};
pub use counting::{Completed, Counted, Counting, Layout, Ticket};
#[cfg(feature = "alloc")]
pub use pool::HeapPool;
pub use pool::{FixedPool, Pool, pool_size};
pub use queue::{Action, Miss, Queue};
pub use serialiser::{MAX_QUEUES, Serialiser};
pub use session::Session;
pub use switch::{Change, Switch};
