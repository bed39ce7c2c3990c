//! Any bytes as a manifest, a journal, a file of counter values, definitions of counters, regions, or a saved report.

#![no_main]

use wavetap_analysis::diff::{Diff, Side};
use wavetap_analysis::{Capture, Profile, Report, counters, demo};
use wavetap_hsa::Definitions;

const MANIFEST: &[u8] = include_bytes!("../../cli/tests/stored/version-1/wavetap.json");
const NAMES: [&str; 6] = [
    "wavetap.json",
    "42_wavetap.jsonl",
    "42_counter_collection.csv",
    "counter_defs.yaml",
    "42_regions.jsonl",
    "report.json",
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [choice, bytes @ ..] = bytes else { return };
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("42_7_shader_engine_0_3.att", &demo::trace(1));
    write(NAMES[0], MANIFEST);
    write(NAMES[usize::from(*choice) % NAMES.len()], bytes);
    if let Ok(definitions) = Definitions::read(&folder.path().join(NAMES[3])) {
        std::hint::black_box(definitions.catalogue("gfx942").nearest("A"));
    }
    if let Ok(side) = Side::read(&folder.path().join(NAMES[5])) {
        _ = Diff::new(&side, &side);
    }
    let capture = Capture::open(folder.path(), &[]).unwrap();
    if let Ok(profile) = Profile::new(&capture, &|_| {}) {
        assert!(Report::new(&profile, None).dispatches.iter().any(|dispatch| dispatch.waves > 0));
    }
    _ = counters::join(folder.path(), &[folder.path().to_owned()]);
});
