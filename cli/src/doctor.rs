//! `wavetap doctor`.

use crate::text::visible;
use std::io::{self, Write};
use wavetap_analysis::Error;
use wavetap_hsa::doctor::{Severity, examine};

pub fn run() -> Result<u8, Error> {
    let findings = examine();
    let can_trace = findings.iter().all(|(severity, _)| *severity != Severity::Failure);
    let line = |(severity, message): &(Severity, String)| {
        let label = match severity {
            Severity::Good => "ok",
            Severity::Warning => "warning",
            Severity::Failure => "FAILED",
        };
        format!("{label:8} {}\n", visible(message))
    };
    let verdict = match can_trace {
        true => "This machine can trace. Capture has not yet run on hardware, so try a small program first.",
        false => "This machine cannot trace. It can still report on captures from another.",
    };
    crate::printed(writeln!(io::stdout(), "{}\n{verdict}", String::from_iter(findings.iter().map(line))))?;
    Ok((!can_trace).into())
}
