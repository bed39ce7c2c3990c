//! The one rule from mnemonic to class, for instructions given as bytes or as text.

use crate::Generation;

/// What an instruction leaves in a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// A hint to the scheduler, such as `s_delay_alu`. It makes no token.
    Silent,
    /// Scalar memory.
    Smem,
    /// Scalar arithmetic, calls and returns.
    Salu,
    /// Buffer, global, scratch and image memory.
    Vmem,
    /// Memory through a flat address.
    Flat,
    /// The local data share.
    Lds,
    /// Vector arithmetic, matrix instructions included.
    Valu,
    /// Ray tracing.
    Bvh,
    /// A branch to a relative target. Its token says whether it was taken.
    Branch,
    /// Handled by the sequencer itself: most waits, messages and `s_nop`.
    Immediate,
    /// gfx9's `s_barrier`, with one token on arrival and one on release.
    Barrier,
    /// gfx12's `s_barrier_wait`, whose token the trace may be set to leave out.
    BarrierWait,
    /// gfx950's scaled matrix instructions, whose token leaves out the scale load.
    ScaledMatrix,
    /// gfx12's `v_mov_b64`, whose token leaves out its second cycle.
    WideMove,
    /// An export, or no instruction that wavetap knows. It is taken to make no token.
    Unknown,
}

impl Class {
    /// The class of the instruction whose text begins with this mnemonic.
    #[inline]
    pub fn of(generation: Generation, text: &[u8]) -> Self {
        match text {
            [b'v', b'_', name @ ..] => match generation {
                Generation::Gfx9 if name.starts_with(b"mfma_scale_") => Self::ScaledMatrix,
                Generation::Gfx12 | Generation::Gfx1250 if name.starts_with(b"mov_b64") => Self::WideMove,
                _ => Self::Valu,
            },
            [b's', b'_', name @ ..] => scalar(generation, name),
            _ => memory(generation, text),
        }
    }
}

/// Whether `$name` begins with any of the prefixes. A macro, so that each comparison has a constant length.
macro_rules! begins {
    ($name:expr, $($prefix:literal)|+) => { $($name.starts_with($prefix.as_bytes()))||+ };
}

fn scalar(generation: Generation, name: &[u8]) -> Class {
    if begins!(name, "delay" | "wait_alu" | "wait_dep" | "set_vgpr") {
        Class::Silent
    } else if begins!(name, "setprio_inc") {
        Class::Salu
    } else if begins!(name, "cbranch" | "branch") {
        Class::Branch
    } else if begins!(name, "barrier") {
        match generation {
            Generation::Gfx9 => Class::Barrier,
            Generation::Gfx12 if begins!(name, "barrier_wait") => Class::BarrierWait,
            _ => Class::Immediate,
        }
    } else if begins!(name, "wait" | "nop" | "clause" | "endpgm" | "sendmsg" | "sleep" | "wakeup" | "trap" | "ttrace")
        || begins!(name, "setprio" | "sethalt" | "setkill" | "setvskip" | "set_inst" | "inst_prefetch" | "version")
        || begins!(name, "icache_inv" | "incperf" | "decperf" | "monitor")
    {
        Class::Immediate
    } else if begins!(name, "load" | "store" | "buffer" | "scratch" | "atomic" | "atc" | "prefetch")
        || begins!(name, "dcache" | "gl1_inv" | "memtime" | "memrealtime")
    {
        Class::Smem
    } else {
        Class::Salu
    }
}

fn memory(generation: Generation, name: &[u8]) -> Class {
    if begins!(name, "image_bvh") || generation == Generation::Gfx12 && begins!(name, "ds_bvh") {
        Class::Bvh
    } else if begins!(name, "ds_" | "lds_") {
        Class::Lds
    } else if begins!(name, "flat_") {
        Class::Flat
    } else if begins!(name, "buffer_nop") {
        Class::Silent
    } else if begins!(
        name,
        "global_" | "buffer_" | "tbuffer_" | "scratch_" | "image_" | "cluster_" | "tensor_" | "dds_"
    ) {
        Class::Vmem
    } else {
        Class::Unknown
    }
}

/// See [`super::Shape::landmark`]. Scratch loads are left out, because hardware may drop them untraced.
#[inline]
pub(super) fn is_landmark(class: Class, text: &[u8]) -> bool {
    match class {
        Class::Immediate => begins!(text, "s_waitcnt"),
        Class::Smem | Class::Vmem | Class::Flat | Class::Lds => {
            let mut words = text.split(|&byte| byte == b'_');
            !begins!(text, "scratch_" | "s_scratch_") && words.any(|word| word == b"load") && words.next().is_some()
        }
        _ => false,
    }
}
