//! The SDK's status codes.

use crate::lasting;
use std::ffi::c_char;

/// An integer rather than an enum, because C may pass any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(u32);

macro_rules! statuses {
    ($($number:literal $name:ident $text:literal,)+) => {
        impl Status { $(pub const $name: Self = Self($number);)+ }

        const TEXTS: &[(&str, &str)] = &[$((stringify!($name), $text)),+];
    };
}

statuses! {
    0 SUCCESS "Success",
    1 ERROR "Something failed; the standard error stream says what",
    2 CONTEXT_NOT_FOUND "No context has this id; use one from rocprofiler_create_context",
    3 BUFFER_NOT_FOUND "No buffer has this id; use one from rocprofiler_create_buffer",
    4 KIND_NOT_FOUND "There is no such kind",
    5 OPERATION_NOT_FOUND "The kind has no such operation",
    6 THREAD_NOT_FOUND "No callback thread has this id",
    7 AGENT_NOT_FOUND "No GPU has this id; use one from rocprofiler_query_available_agents",
    8 COUNTER_NOT_FOUND "No counter has this id; use one from rocprofiler_iterate_agent_supported_counters",
    9 CONTEXT_ERROR "The context cannot be made or used so",
    10 CONTEXT_INVALID "The context is unknown, or has a service that conflicts with this one",
    11 CONTEXT_NOT_STARTED "The context is not started",
    12 CONTEXT_CONFLICT "Another context with this service is started; stop it first",
    13 CONTEXT_ID_NOT_ZERO "The id to be filled in is not zero; clear it first",
    14 BUFFER_BUSY "The buffer is being flushed",
    15 SERVICE_ALREADY_CONFIGURED "The context already has this service",
    16 CONFIGURATION_LOCKED "This can only be done in a tool's initialize function",
    17 NOT_IMPLEMENTED "wavetap does not implement this part of the SDK",
    18 INCOMPATIBLE_ABI "The caller's structures are newer than this library's",
    19 INVALID_ARGUMENT "An argument is null or beyond its limit",
    20 METRIC_NOT_VALID_FOR_AGENT "This GPU does not have that counter",
    21 FINALIZED "The tool is finalised",
    22 HSA_NOT_LOADED "The HSA runtime has not started",
    23 DIM_NOT_FOUND "There is no such dimension",
    24 PROFILE_COUNTER_NOT_FOUND "The config does not have that counter",
    25 AST_GENERATION_FAILED "The counter's expression is faulty",
    26 AST_NOT_FOUND "The counter has no expression",
    27 AQL_NO_EVENT_COORD "The counter's samples have no coordinates",
    28 INCOMPATIBLE_KERNEL "The kernel driver is too old",
    29 OUT_OF_RESOURCES "Memory ran out",
    30 PROFILE_NOT_FOUND "No config has this id",
    31 AGENT_DISPATCH_CONFLICT "A context cannot count both dispatches and a whole GPU",
    32 INTERNAL_NO_AGENT_CONTEXT "The GPU has no context",
    33 SAMPLE_RATE_EXCEEDED "The last sample is still being taken",
    34 NO_PROFILE_QUEUE "The GPU has no queue for profiling",
    35 NO_HARDWARE_COUNTERS "No hardware counter was asked for",
    36 AGENT_MISMATCH "The config is for another GPU",
    37 NOT_AVAILABLE "The service is not available",
    38 EXCEEDS_HW_LIMIT "The GPU cannot count all of these at once; split them over several configs",
    39 AGENT_ARCH_NOT_SUPPORTED "wavetap does not support this GPU",
    40 PERMISSION_DENIED "Permission is denied",
}

impl Status {
    /// The status of some work, which may panic.
    pub fn of(work: impl FnOnce() -> Result<(), Self>) -> Self {
        wavetap_hsa::contain(work).map_or(Self::ERROR, |result| result.err().unwrap_or(Self::SUCCESS))
    }

    pub(crate) fn result(self) -> Result<(), Self> {
        if self == Self::SUCCESS { Ok(()) } else { Err(self) }
    }

    /// Tells the user why, which a status alone cannot.
    pub(crate) fn because(self, reason: impl std::fmt::Display) -> Self {
        wavetap_hsa::tell(reason);
        self
    }
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_get_status_name(status: Status) -> *const c_char {
    let is_plain = matches!(status, Status::SUCCESS | Status::ERROR | Status::INTERNAL_NO_AGENT_CONTEXT);
    let name = |(name, _): &_| format!("ROCPROFILER_STATUS_{}{name}", if is_plain { "" } else { "ERROR_" });
    lasting(&TEXTS.get(status.0 as usize).map_or("ROCPROFILER_STATUS_UNKNOWN".into(), name))
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_get_status_string(status: Status) -> *const c_char {
    lasting(TEXTS.get(status.0 as usize).map_or("Not a status", |(_, text)| text))
}
