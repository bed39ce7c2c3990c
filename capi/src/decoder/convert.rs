//! From the decoder's records to C's. A length that is too large for its C field becomes the largest that fits.

use super::abi;
use wavetap_core::Cycles;
use wavetap_core::sqtt::{self, Place};

fn narrow(cycles: Cycles) -> i32 {
    cycles.0.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

impl From<sqtt::Pc> for abi::Pc {
    fn from(pc: sqtt::Pc) -> Self {
        Self { address: pc.address, code_object: pc.code_object }
    }
}

impl abi::Instruction {
    pub(super) fn new(instruction: &sqtt::Instruction, sites: &[sqtt::Site]) -> Self {
        Self {
            category_and_stall: instruction.category as u32 | (instruction.stall.0.clamp(0, 0xff_ffff) as u32) << 8,
            duration: narrow(instruction.duration),
            time: instruction.time.0,
            pc: sites.get(instruction.site.index()).map_or(sqtt::Pc::NONE, |site| site.pc).into(),
        }
    }
}

impl From<&sqtt::Span> for abi::WaveState {
    fn from(span: &sqtt::Span) -> Self {
        Self { state: span.state as i32, duration: narrow(span.duration) }
    }
}

impl abi::Wave {
    pub(super) fn new(wave: &sqtt::Wave, states: &mut [abi::WaveState], instructions: &mut [abi::Instruction]) -> Self {
        let Place { cu, simd, slot } = wave.place;
        Self {
            cu,
            simd,
            slot,
            contexts: wave.contexts,
            dispatcher: wave.pipe.engine << 4 | wave.pipe.pipe,
            workgroup: wave.workgroup,
            cluster: wave.cluster,
            reserved: 0,
            size: size_of::<Self>() as u64,
            begin: wave.begin.0,
            end: wave.end.0,
            state_count: states.len() as u64,
            instruction_count: instructions.len() as u64,
            states: states.as_mut_ptr(),
            instructions: instructions.as_mut_ptr(),
        }
    }
}

impl From<sqtt::Occupancy> for abi::Occupancy {
    fn from(it: sqtt::Occupancy) -> Self {
        let Place { cu, simd, slot } = it.place;
        let workgroup =
            it.workgroup.map_or(0, |workgroup| 1 << 8 | u32::from(workgroup) << 9) | u32::from(it.cluster) << 16;
        let flags = u32::from(it.is_start) | u32::from(it.pipe.engine) << 1 | u32::from(it.pipe.pipe) << 4 | workgroup;
        Self { pc: it.entry.into(), time: it.time.0 as u64, reserved: 0, cu, simd, slot, flags }
    }
}

impl From<sqtt::Counters> for abi::PerfEvent {
    fn from(it: sqtt::Counters) -> Self {
        Self { time: it.time.0, values: it.values, cu: it.cu, bank: it.bank }
    }
}

impl From<sqtt::Realtime> for abi::Realtime {
    fn from(it: sqtt::Realtime) -> Self {
        Self { shader_clock: it.time.0, realtime_clock: it.ticks, reserved: 0 }
    }
}

impl From<sqtt::ShaderData> for abi::ShaderData {
    fn from(it: sqtt::ShaderData) -> Self {
        let Place { cu, simd, slot } = it.place;
        let flags = u8::from(it.is_immediate) | u8::from(it.is_privileged) << 1;
        Self { time: it.time.0, value: it.value.into(), cu, simd, slot, flags, reserved: 0 }
    }
}

impl From<sqtt::OtherSimd> for abi::OtherSimd {
    fn from(it: sqtt::OtherSimd) -> Self {
        Self {
            size: size_of::<Self>() as u64,
            time: it.time.0,
            cycles: it.cycles,
            wgp: it.cu,
            category: it.category as u8,
        }
    }
}

impl From<sqtt::Event> for abi::Event {
    fn from(it: sqtt::Event) -> Self {
        let (kind, payload) = it.kind.numbers();
        Self {
            size: size_of::<Self>() as u64,
            time: it.time.0,
            kind,
            engine: it.pipe.engine,
            pipe: it.pipe.pipe,
            flags: u16::from(it.per_pipe) | u16::from(it.bottom_of_pipe) << 1,
            payload,
            offset: it.offset,
        }
    }
}

impl From<sqtt::Dispatch> for abi::Dispatch {
    fn from(it: sqtt::Dispatch) -> Self {
        Self {
            size: size_of::<Self>() as u64,
            time: it.time.0,
            engine: it.pipe.engine,
            pipe: it.pipe.pipe,
            user_sgprs: it.user_sgprs.into(),
            flags: it.flags.bits().into(),
            vgprs: it.vgprs,
            sgprs: it.sgprs,
            lds: it.lds,
            workgroup: it.workgroup,
            packet: it.packet,
            offset: it.offset,
            entry: it.entry.into(),
        }
    }
}
