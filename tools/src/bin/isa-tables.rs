//! Rewrites `core/src/isa/tables/gfx*.rs` from LLVM 22.

use wavetap_core::Generation;
use wavetap_tools::tables;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for generation in Generation::ALL {
        std::fs::write(tables::path(generation), tables::source(generation)?)?;
    }
    Ok(())
}
