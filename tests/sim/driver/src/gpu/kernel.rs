//! A dispatch, checked and read together with its kernel's descriptor.

use crate::kfd::memory::View;

pub struct Kernel {
    pub descriptor: u64,
    pub entry: u64,
    pub arguments: u64,
    pub workgroup: [u32; 3],
    pub workgroups: u64,
    pub waves_per_workgroup: u64,
    /// The descriptor's first two resource words.
    pub resources: [u32; 2],
}

impl Kernel {
    pub fn new(packet: &[u32; 16], memory: View, is_rdna: bool) -> Self {
        let long = |at: usize| u64::from(packet[at]) | u64::from(packet[at + 1]) << 32;
        let (descriptor, arguments) = (long(8), long(10));
        let (workgroup, grid) =
            ([packet[1] & 0xffff, packet[1] >> 16, packet[2] & 0xffff], [packet[3], packet[4], packet[5]]);
        let threads: u64 = workgroup.into_iter().map(u64::from).product();
        if !(1..=3).contains(&(packet[0] >> 16)) || !(1..=1024).contains(&threads) || !descriptor.is_multiple_of(64) {
            invalid!("a dispatch has bad dimensions or a misaligned descriptor: {packet:08x?}");
        }
        let words: [u32; 16] = memory.read(descriptor, "a kernel's descriptor");
        let entry = descriptor.wrapping_add(u64::from(words[4]) | u64::from(words[5]) << 32);
        memory.pointer(entry, 4, "a kernel's code");
        if arguments != 0 {
            memory.pointer(arguments, 1, "a kernel's arguments");
        }
        let lanes = if is_rdna && words[14] >> 10 & 1 != 0 { 32 } else { 64 };
        let counts = grid.into_iter().zip(workgroup).map(|(all, each)| u64::from(all.div_ceil(each)));
        Self {
            descriptor,
            entry,
            arguments,
            workgroup,
            workgroups: counts.fold(1, u64::saturating_mul),
            waves_per_workgroup: threads.div_ceil(lanes),
            resources: [words[12], words[13]],
        }
    }
}
