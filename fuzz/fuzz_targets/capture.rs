//! Any bytes as one file of a capture, or as a file's name, through the report, an export and the token listing.

#![no_main]

use std::os::unix::ffi::OsStrExt;
use std::sync::LazyLock;
use wavetap_analysis::export::Sources;
use wavetap_analysis::{Capture, Profile, Report, demo, export, tokens};

static TRACE: LazyLock<Vec<u8>> = LazyLock::new(|| demo::trace(1));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    write("1_1_shader_engine_0_1.att", &TRACE);
    match bytes {
        [b'{', ..] => write("code.json", bytes),
        [0x7f, ..] => write("1_gfx942_code_object_id_1.out", bytes),
        [0x11, ..] => write("1_1_shader_engine_1_1.att", bytes),
        _ if bytes.contains(&b'/') => return,
        name => drop(std::fs::write(folder.path().join(std::ffi::OsStr::from_bytes(name)), &*TRACE)),
    }
    let capture = Capture::open(folder.path(), &[]).unwrap();
    let profile = Profile::new(&capture, &|_| {}).unwrap();
    assert!(Report::new(&profile, None).dispatches.iter().any(|dispatch| dispatch.waves > 0));
    // A prefix can be too long for the name of a subfolder, which is an ordinary error.
    let out = folder.path().join("out");
    _ = match bytes.len() % 16 {
        0 => export::ui::write(&profile, &out, Sources::Included),
        1 => export::html::write(&profile, &out, Sources::Included),
        2 => export::perfetto::write(&profile, &out),
        3 => export::parquet::write(&profile, &out),
        _ => export::csv::write(&profile, &out),
    };
    for trace in capture.dispatches.iter().flat_map(|dispatch| &dispatch.traces).filter(|trace| trace.engine != 0) {
        _ = tokens::list(trace, std::io::sink());
    }
});
