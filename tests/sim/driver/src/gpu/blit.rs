//! The runtime's own kernels, which copy and fill memory. They are the only ones whose effect is simulated.

use crate::kfd::memory::View;

/// They lie in the host's memory, right after a header of this size.
const ENTRY_OFFSET: u64 = 256;

pub fn is_blit(descriptor: u64, entry: u64, memory: View) -> bool {
    entry.wrapping_sub(descriptor) == ENTRY_OFFSET && !memory.is_vram(descriptor)
}

/// A copy has five or three pairs of source and destination, the last being the end. A fill has neither.
pub fn run(arguments: u64, memory: View) {
    let words: [u64; 10] = memory.read(arguments, "a copy's arguments");
    let pairs = words.as_chunks::<2>().0;
    let distance = |[from, to]: [u64; 2]| to.wrapping_sub(from);
    match pairs.iter().take_while(|&&pair| distance(pair) == distance(pairs[0])).count() {
        5 => memory.copy(words[0], words[1], words[8] - words[0]),
        3 | 4 => memory.copy(words[0], words[1], words[4] - words[0]),
        _ => memory.fill(words[0], words[2].wrapping_sub(words[0]), words[3] as u32),
    }
}
