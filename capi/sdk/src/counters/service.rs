//! The dispatch counting service, with its results in a callback or in a buffer.

use super::{configs, id_of, value_id};
use crate::buffer::{self, Buffer};
use crate::context::{self, Context};
use crate::thread_trace::Correlation;
use crate::{Opaque, Status, export};
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use wavetap_hsa::{Counters, Counts, Dispatch, tell};
use zerocopy::{Immutable, IntoBytes};

/// `rocprofiler_dispatch_counting_service_data_t` without its size.
#[derive(Clone, Copy, IntoBytes, Immutable)]
#[repr(C)]
struct Description {
    correlation: Correlation,
    times: [u64; 2],
    info_size: u64,
    agent_queue_kernel_and_dispatch: [u64; 4],
    private_and_group_size: [u32; 2],
    workgroup_and_grid: [[u32; 3]; 2],
    reserved: [u64; 7],
}

#[repr(C)]
pub struct Data(usize, Description);

/// The record that comes before a dispatch's values in a buffer: its size, their number, and the dispatch.
#[derive(IntoBytes, Immutable)]
#[repr(C)]
struct Heading(usize, usize, Description);

#[derive(IntoBytes, Immutable)]
#[repr(C)]
struct Value {
    id: u64,
    value: f64,
    dispatch_user_and_agent: [u64; 3],
}

const _: () = assert!(size_of::<Data>() == 168 && size_of::<Value>() == 40);

pub type DispatchCallback = unsafe extern "C" fn(Data, &mut u64, &mut u64, *mut c_void);
type RecordCallback = unsafe extern "C" fn(Data, *mut Value, usize, u64, Opaque);

enum Results {
    Callback(RecordCallback, Opaque),
    Buffer(&'static Buffer),
}

pub(crate) struct Service {
    choose: DispatchCallback,
    data: Opaque,
    results: Results,
    has_warned: AtomicBool,
}

fn describe(dispatch: &Dispatch, times: [u64; 2]) -> Description {
    let launch = dispatch.packet.launch();
    Description {
        correlation: Correlation(dispatch.id, dispatch.origin.tag),
        times,
        info_size: 128,
        agent_queue_kernel_and_dispatch: [dispatch.agent.id, dispatch.queue, dispatch.kernel.id, dispatch.id],
        private_and_group_size: [launch.private_size, launch.group_size],
        workgroup_and_grid: [launch.workgroup.map(u32::from), launch.grid],
        reserved: [0; 7],
    }
}

impl Service {
    /// No code of the tool's runs while the GPU waits for a buffer, so the program can safely wait too.
    pub fn holds_completion(&self) -> bool {
        matches!(self.results, Results::Buffer(_))
    }

    /// Says something once, since it would hold for every dispatch.
    fn warn(&self, message: std::fmt::Arguments) {
        if !self.has_warned.swap(true, Relaxed) {
            tell(message);
        }
    }

    /// The config that the tool gives the dispatch, and its user data.
    pub fn choose(&self, context: &Context, dispatch: &Dispatch) -> (Option<Arc<Counters>>, u64) {
        let (data, mut config, mut user) = (Data(size_of::<Data>(), describe(dispatch, [0, 0])), 0, 0);
        // SAFETY: the tool gave the callback together with its data.
        context.tool.call(|| unsafe { (self.choose)(data, &mut config, &mut user, self.data.0) });
        let counters = configs::get(config).filter(|counters| counters.agent.id == dispatch.agent.id);
        if config != 0 && counters.is_none() {
            self.warn(format_args!(
                "dispatch {} is not counted, because config {config} is none of its GPU's",
                dispatch.id
            ));
        }
        (counters, user)
    }

    pub fn give(&self, context: &Context, dispatch: &Dispatch, mut counts: Counts) {
        const COUNTERS: u32 = 3;
        thread_local! {
            static VALUES: Cell<Vec<Value>> = const { Cell::new(Vec::new()) };
        }
        if !counts.is_valid() {
            let remedy = dispatch.agent.power_warning().unwrap_or("run `wavetap doctor`".into());
            self.warn(format_args!("the counters are invalid, because even the GPU's clock counted 0: {remedy}"));
        }
        let (mut values, description, user) = (VALUES.take(), describe(dispatch, counts.times), dispatch.user[1]);
        for (index, counter) in counts.counters.iter().enumerate() {
            let (id, dispatch_user_and_agent) = (id_of(&counter.name), [dispatch.id, user, dispatch.agent.id]);
            let value = |(at, &value)| Value { id: value_id(id, counter.shape(), at), value, dispatch_user_and_agent };
            values.extend(counts.values(index).iter().enumerate().map(value));
        }
        match self.results {
            Results::Callback(take, data) => {
                let (described, count) = (Data(size_of::<Data>(), description), values.len());
                // SAFETY: the tool gave the callback together with its data, and the values outlive the call.
                context.tool.call(|| unsafe { take(described, values.as_mut_ptr(), count, user, data) });
            }
            Results::Buffer(buffer) => {
                let heading = Heading(size_of::<Heading>(), values.len(), description);
                let values = values.iter().map(|value| ([COUNTERS, 2], value.as_bytes()));
                buffer.append([([COUNTERS, 1], heading.as_bytes())].into_iter().chain(values));
            }
        }
        values.clear();
        VALUES.set(values);
    }
}

fn configure(
    context: u64,
    choose: Option<DispatchCallback>,
    data: *mut c_void,
    results: Result<Results, Status>,
) -> Result<(), Status> {
    let context = context::find(context).map_err(|_| Status::CONTEXT_INVALID)?;
    if context.thread_trace.streams_counters() {
        return Err(Status::CONTEXT_INVALID
            .because("a context that streams counters into its trace cannot also count; use one or the other"));
    }
    let choose = choose.ok_or(Status::INVALID_ARGUMENT)?;
    context.add_counting(Service { choose, data: Opaque(data), results: results?, has_warned: false.into() })
}

pub unsafe fn configure_buffered(
    context: u64,
    buffer: u64,
    choose: Option<DispatchCallback>,
    data: *mut c_void,
) -> Result<(), Status> {
    configure(context, choose, data, buffer::find(buffer).map(Results::Buffer))
}

export! {
    fn rocprofiler_configure_callback_dispatch_counting_service(
        context: u64,
        choose: Option<DispatchCallback>,
        choose_data: *mut c_void,
        take: Option<RecordCallback>,
        take_data: Opaque,
    ) {
        configure(
            context,
            choose,
            choose_data,
            take.map(|take| Results::Callback(take, take_data)).ok_or(Status::INVALID_ARGUMENT),
        )
    }
}
