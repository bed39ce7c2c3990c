//! The most used counters, for machines without AMD's file. The names and numbers are AMD's.

use std::sync::LazyLock;
use wavetap_manifest::{Definition, Source};

const TARGETS: [&str; 6] = ["gfx90a", "gfx942", "gfx950", "gfx10", "gfx11", "gfx12"];
const GFX9: std::ops::Range<usize> = 0..3;
const RDNA: std::ops::Range<usize> = 3..6;
/// The target lacks the counter.
const X: u16 = u16::MAX;

/// Each name begins with its block's, and has an event for each of [`TARGETS`].
const HARDWARE: [(&str, [u16; 6], &str); 26] = [
    ("GL2C_HIT", [X, X, X, 42, 42, 41], "Requests that the L2 cache served"),
    ("GL2C_MISS", [X, X, X, 43, 43, 42], "Requests that the L2 cache had to pass on"),
    ("GRBM_COUNT", [0; 6], "Cycles of the GPU's clock"),
    ("GRBM_GUI_ACTIVE", [2; 6], "Cycles in which the GPU had work"),
    (
        "SQ_ACTIVE_INST_VALU",
        [99, 104, 120, X, X, X],
        "Time that waves spent running vector arithmetic, in fours of cycles",
    ),
    ("SQ_BUSY_CYCLES", [3; 6], "Cycles in which a sequencer had waves"),
    ("SQ_INSTS_FLAT", [58, 62, 64, 57, 56, 44], "Flat memory instructions that waves issued"),
    ("SQ_INSTS_LDS", [60, 65, 67, 59, 57, 45], "LDS instructions that waves issued"),
    ("SQ_INSTS_MFMA", [52, 56, 58, X, X, X], "Matrix instructions that waves issued"),
    ("SQ_INSTS_SALU", [56, 60, 62, 60, 58, 46], "Scalar arithmetic instructions that waves issued"),
    ("SQ_INSTS_SMEM", [57, 61, 63, 61, 59, 47], "Scalar memory instructions that waves issued"),
    ("SQ_INSTS_VALU", [26, 26, 26, 64, 62, 50], "Vector arithmetic instructions that waves issued"),
    ("SQ_INSTS_VMEM", [55, 59, 61, X, X, X], "Vector memory instructions that waves issued"),
    ("SQ_LDS_BANK_CONFLICT", [121, 126, 142, X, X, X], "Cycles that LDS lost to lanes that wanted one bank"),
    ("SQ_LDS_IDX_ACTIVE", [126, 131, 147, X, X, X], "Cycles in which LDS worked on indexed accesses"),
    ("SQ_VALU_MFMA_BUSY_CYCLES", [72, 77, 93, X, X, X], "Cycles in which a matrix unit worked"),
    ("SQ_WAIT_ANY", [85, 90, 106, 37, 35, 27], "Time that waves spent waiting, for whatever reason"),
    ("SQ_WAIT_INST_ANY", [88, 93, 109, 28, 26, 26], "Time that waves spent waiting for their turn to issue"),
    ("SQ_WAVES", [4; 6], "Waves that were launched"),
    ("SQ_WAVE_CYCLES", [74, 79, 95, 26, 24, 24], "The lifetimes of all waves, added up"),
    ("TA_TA_BUSY", [15, 13, 13, 15, 15, 15], "Cycles in which an address unit of vector memory worked"),
    ("TCC_HIT", [17, 17, 21, X, X, X], "Requests that the L2 cache served"),
    ("TCC_MISS", [19, 19, 23, X, X, X], "Requests that the L2 cache had to pass on"),
    ("TCC_REQ", [3, 3, 6, X, X, X], "Requests that reached the L2 cache"),
    ("TCP_TCC_READ_REQ", [69, 65, 68, X, X, X], "Reads that the vector L1 caches sent to L2"),
    ("TCP_TOTAL_CACHE_ACCESSES", [60, 60, 58, X, X, X], "Lookups in the vector L1 caches"),
];

const L2_HITS: &str = "The share of requests that the L2 cache served, in percent";
const DERIVED: [(&str, std::ops::Range<usize>, &str, &str); 9] = [
    ("CU_NUM", 0..6, "simd_count / simd_per_cu", "The GPU's working CUs"),
    (
        "GPUBusy",
        0..6,
        "100 * reduce(GRBM_GUI_ACTIVE, max) / reduce(GRBM_COUNT, max)",
        "The share of time in which the GPU had work, in percent",
    ),
    ("L2CacheHit", GFX9, "100 * TCC_HIT_sum / (TCC_HIT_sum + TCC_MISS_sum)", L2_HITS),
    ("L2CacheHit", RDNA, "100 * reduce(GL2C_HIT, sum) / reduce(GL2C_HIT + GL2C_MISS, sum)", L2_HITS),
    (
        "SALUInsts",
        0..6,
        "reduce(SQ_INSTS_SALU, sum) / SQ_WAVES_sum",
        "Scalar arithmetic instructions of the average wave",
    ),
    ("SQ_WAVES_sum", 0..6, "reduce(SQ_WAVES, sum)", "SQ_WAVES, as one value"),
    ("TCC_HIT_sum", GFX9, "reduce(TCC_HIT, sum)", "TCC_HIT, as one value"),
    ("TCC_MISS_sum", GFX9, "reduce(TCC_MISS, sum)", "TCC_MISS, as one value"),
    (
        "VALUInsts",
        0..6,
        "reduce(SQ_INSTS_VALU, sum) / SQ_WAVES_sum",
        "Vector arithmetic instructions of the average wave",
    ),
];

pub static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let define = |name: &str, description: &str, targets: &[&str], source| Definition {
        name: name.into(),
        description: description.into(),
        targets: targets.iter().copied().map(String::from).collect(),
        source,
    };
    let hardware = HARDWARE.into_iter().flat_map(|(name, events, description)| {
        let source =
            move |event: u16| Source::Hardware { block: name.split('_').take(1).collect(), event: event.into() };
        TARGETS
            .into_iter()
            .zip(events)
            .filter(|it| it.1 != X)
            .map(move |(target, event)| define(name, description, &[target], source(event)))
    });
    let derived = DERIVED.map(|(name, targets, expression, description)| {
        define(name, description, &TARGETS[targets], Source::Derived { expression: expression.into() })
    });
    hardware.chain(derived).collect()
});
