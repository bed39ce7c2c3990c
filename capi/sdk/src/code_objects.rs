//! The one kind of callback tracing: code objects and their kernels.

use crate::context::{self, Context};
use crate::{Abi, Opaque, Status, export, lasting, list, thread_id};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::ffi::{c_char, c_void};
use wavetap_hsa::{CodeObject, Kernel};

const CODE_OBJECT: u32 = 10;
const KINDS: std::ops::Range<u32> = 1..22;
const OBJECT: u32 = 1;
const KERNEL: u32 = 2;
const OPERATIONS: std::ops::Range<u32> = 1..4;

/// A correlation id has two words in version 0, and three in version 1.
#[repr(C)]
struct Record<const CORRELATION: usize> {
    context: u64,
    thread: u64,
    correlation: [u64; CORRELATION],
    kind_operation_and_phase: [u32; 3],
    payload: *mut c_void,
}

type Callback<const CORRELATION: usize> = unsafe extern "C" fn(Record<CORRELATION>, &mut u64, Opaque);

#[repr(C)]
struct ObjectData {
    size: u64,
    id_agent_and_hsa_agent: [u64; 3],
    uri: *const c_char,
    base_size_and_delta: [u64; 3],
    storage: u32,
    memory: [u64; 2],
}

#[repr(C)]
struct KernelData {
    size: u64,
    id_and_code_object: [u64; 2],
    symbol: *const c_char,
    object: u64,
    segments: [u32; 4],
    registers: [u32; 3],
    entry_offset: i64,
    entry: u64,
}

const _: () = assert!(size_of::<ObjectData>() == 88 && size_of::<KernelData>() == 88);

pub struct Service {
    callback: Callback<3>,
    data: Opaque,
    /// A bit for each operation that is wanted.
    operations: u32,
    /// What the tool stored at each load, until the unload.
    user_data: Mutex<HashMap<(u32, u64), u64>>,
}

impl Service {
    pub(crate) fn report(&self, context: &Context, code: &CodeObject, is_load: bool) {
        const IN_MEMORY: u32 = 2;
        let object = ObjectData {
            size: size_of::<ObjectData>() as u64,
            id_agent_and_hsa_agent: [code.id, code.agent.id, code.hsa_agent],
            uri: lasting(&code.uri),
            base_size_and_delta: [code.base, code.size, code.delta],
            storage: if code.image.is_empty() { 0 } else { IN_MEMORY },
            memory: [code.image.as_ptr() as u64, code.image.len() as u64],
        };
        self.send(context, (OBJECT, code.id), is_load, object);
        for kernel in code.kernels.iter().filter(|_| self.operations >> KERNEL & 1 != 0) {
            self.send(context, (KERNEL, kernel.id), is_load, describe(kernel));
        }
    }

    fn send<T>(&self, context: &Context, key @ (operation, _): (u32, u64), is_load: bool, mut payload: T) {
        if self.operations >> operation & 1 == 0 {
            return;
        }
        let mut user = self.user_data.lock().remove(&key).unwrap_or(0);
        let (fields, payload) = ([CODE_OBJECT, operation, if is_load { 1 } else { 2 }], (&raw mut payload).cast());
        fn record<const N: usize>(context: u64, kind_operation_and_phase: [u32; 3], payload: *mut c_void) -> Record<N> {
            Record { context, thread: thread_id(), correlation: [0; N], kind_operation_and_phase, payload }
        }
        // SAFETY: the tool gave a callback of its own version's type, together with its data.
        context.tool.call(|| unsafe {
            match context.tool.abi {
                Abi::V0 => std::mem::transmute::<Callback<3>, Callback<2>>(self.callback)(
                    record(context.id, fields, payload),
                    &mut user,
                    self.data,
                ),
                Abi::V1 => (self.callback)(record(context.id, fields, payload), &mut user, self.data),
            }
        });
        self.user_data.lock().extend((is_load && user != 0).then_some((key, user)));
    }
}

fn describe(kernel: &Kernel) -> KernelData {
    KernelData {
        size: size_of::<KernelData>() as u64,
        id_and_code_object: [kernel.id, kernel.code_object],
        symbol: lasting(&format!("{}.kd", kernel.symbol)),
        object: kernel.object,
        segments: [kernel.arguments.0, kernel.arguments.1, kernel.resources.lds, kernel.resources.scratch],
        registers: [kernel.resources.sgprs, kernel.resources.vgprs, kernel.resources.accumulators],
        entry_offset: kernel.resources.entry_offset,
        entry: kernel.object.wrapping_add_signed(kernel.resources.entry_offset),
    }
}

export! {
    unsafe fn rocprofiler_configure_callback_tracing_service(
        context: u64,
        kind: u32,
        operations: *const u32,
        count: usize,
        callback: Option<Callback<3>>,
        data: Opaque,
    ) {
        let (context, operations) = (context::configurable(context)?, list(operations, count)?);
        match kind {
            CODE_OBJECT if operations.iter().all(|it| OPERATIONS.contains(it)) => Ok(()),
            CODE_OBJECT => Err(Status::OPERATION_NOT_FOUND),
            _ => Err(if KINDS.contains(&kind) { Status::NOT_IMPLEMENTED } else { Status::KIND_NOT_FOUND }),
        }?;
        let operations = operations.iter().map(|it| 1 << it).reduce(|all, it| all | it).unwrap_or(u32::MAX);
        let service = Service {
            callback: callback.ok_or(Status::INVALID_ARGUMENT)?,
            data,
            operations,
            user_data: Mutex::default(),
        };
        context.code_objects.set(service).map_err(|_| Status::SERVICE_ALREADY_CONFIGURED)
    }
}
