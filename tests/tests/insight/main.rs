//! The analyses, on encoded traces whose answers are known by construction.

mod exposure;
mod loops;
mod occupancy;
mod waits;

use serde_json::Value;
use wavetap_analysis::{Capture, Profile, Report};
use wavetap_core::sqtt::Category;
use wavetap_tests::{Assembly, WAVE, Writer};

/// The JSON report of one trace, whose code is in a file of this name.
fn report_with(trace: &[u8], name: &str, code: &[u8]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("trace.att"), trace).and(std::fs::write(folder.path().join(name), code)).unwrap();
    let capture = Capture::open(folder.path(), &[]).unwrap();
    serde_json::to_value(&Report::new(&Profile::new(&capture, &|_| {}).unwrap(), None).dispatches[0]).unwrap()
}

fn report(trace: &[u8], code: &str) -> Value {
    report_with(trace, "code.json", Assembly::new(code).code_json("kernel", "kernel.hip").as_bytes())
}

/// One wave issues these, four cycles apart.
fn issue<'a>(t: &'a mut Writer, categories: &[Category]) -> &'a mut Writer {
    categories.iter().fold(t, |t, &category| t.issue(WAVE, category).after(4))
}

/// Some keys of each item of a list.
fn columns(list: &Value, keys: &str) -> Value {
    let row = |item: &Value| Value::from_iter(keys.split(' ').map(|key| item.pointer(&format!("/{key}")).cloned()));
    list.as_array().unwrap().iter().map(row).collect()
}
