//! Finds a path through a kernel's real code. No value is computed, so the branches are invented.

use crate::MACHINE;
use crate::kfd::memory::View;
use std::collections::HashMap;
use wavetap_core::Target;
use wavetap_core::isa::{self, Class};
use wavetap_core::sqtt::Category;

/// A path that has not ended by then is cut.
const MAX_STEPS: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Step {
    Issue(Category),
    Barrier,
    /// A call or return, and where it goes.
    Jump(u64),
    End,
}

/// Each loop runs `--trips` times, and a branch forward is taken once in as many visits.
pub fn path(target: Target, entry: u64, memory: View) -> Vec<Step> {
    let (mut address, mut path) = (entry, Vec::new());
    let mut visits = HashMap::<u64, u32>::new();
    // The scalar registers that hold addresses of code, and the calls that are open.
    let (mut addresses, mut returns) = (HashMap::<u32, u64>::new(), Vec::new());
    while path.len() < MAX_STEPS {
        let Some(isa::Decoded { mnemonic, shape }) = isa::decode(target, memory.rest(address)) else {
            invalid!("a wave runs off its code at {address:#x}");
        };
        let word: u32 = memory.read(address, "code");
        let (source, destination, here) = (word & 0xff, word >> 16 & 0x7f, address);
        address += u64::from(shape.size);
        match mnemonic.unwrap_or_default() {
            "s_endpgm" | "s_code_end" => break,
            "s_getpc_b64" => _ = addresses.insert(destination, address),
            "s_add_u32" | "s_add_co_u32" if shape.size == 8 && source == destination => {
                let distance = memory.read::<i32>(here + 4, "code").into();
                addresses.entry(destination).and_modify(|it| *it = it.wrapping_add_signed(distance));
            }
            name @ ("s_swappc_b64" | "s_setpc_b64") => {
                let known = addresses.get(&source).copied().filter(|&it| !memory.rest(it).is_empty());
                address = match (name, known) {
                    ("s_swappc_b64", Some(function)) => (returns.push(address), function).1,
                    // A call through a pointer returns at once.
                    ("s_swappc_b64", None) => address,
                    (_, Some(far)) => far,
                    (_, None) if returns.is_empty() => break,
                    (_, None) => returns.pop().unwrap_or(address),
                };
                path.push(Step::Jump(address));
                continue;
            }
            _ => {}
        }
        path.push(Step::Issue(match (shape.class, shape.branch_target(here)) {
            (_, Some(target)) => {
                let visit = visits.entry(here).and_modify(|count| *count += 1).or_insert(1);
                let is_taken = mnemonic == Some("s_branch") || visit.is_multiple_of(MACHINE.trips) == (target > here);
                address = if is_taken { target } else { address };
                if is_taken { Category::Jump } else { Category::Next }
            }
            (Class::Silent | Class::Unknown, _) => continue,
            (Class::Barrier, _) => {
                path.push(Step::Barrier);
                continue;
            }
            (Class::Smem, _) => Category::Smem,
            (Class::Salu, _) => Category::Salu,
            (Class::Vmem, _) => Category::Vmem,
            (Class::Flat, _) => Category::Flat,
            (Class::Lds, _) => Category::Lds,
            (Class::Bvh, _) => Category::Bvh,
            (Class::Valu | Class::ScaledMatrix | Class::WideMove, _) => Category::Valu,
            (Class::Immediate | Class::BarrierWait | Class::Branch, _) => Category::Immediate,
        }));
    }
    path.push(Step::End);
    path
}
