//! The report, for a terminal.

mod costs;
pub mod diff;
mod dispatch;
mod marks;
mod table;

pub use table::table;

use crate::arguments::Display;
use indicatif::{HumanCount, HumanFloatCount};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, Write};
use wavetap_analysis::counters::{Counter, Summary};
use wavetap_analysis::report::Report;
use wavetap_analysis::verdict::{Status, Verdict};

pub const NO_OPERANDS: &str = "operands are not shown, because no llvm-mc or llvm-objdump for this GPU was found; install ROCm or LLVM, or set WAVETAP_DISASSEMBLER";

pub fn status(status: Status) -> &'static str {
    match status {
        Status::Complete => "complete",
        Status::Partial => "partial",
        Status::Empty => "empty",
    }
}

/// Escapes control characters, so that no name or path can command the terminal.
pub fn visible(text: &str) -> String {
    text.chars()
        .map(|letter| if letter.is_control() { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}

/// A word as a shell must be given it.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    shlex::try_quote(&word).map_or_else(|_| word.to_string(), String::from)
}

pub fn write(report: &Report, display: &Display, out: &mut impl Write) -> io::Result<()> {
    if report.simulated {
        let (what, figures) = if report.dispatches.is_empty() { ("capture", "figures") } else { ("trace", "timings") };
        writeln!(out, "This {what} is simulated: no GPU made it, and its {figures} are invented.\n")?;
    }
    match &report.dispatches[..] {
        [] => {}
        [only] => dispatch::write(only, display, out)?,
        many => dispatch::list(many, out)?,
    }
    if let Some(summary) = &report.counters {
        writeln!(out, "{}Counters", if report.dispatches.is_empty() { "" } else { "\n" })?;
        counters(summary, out)?;
    }
    if !report.marks.is_empty() {
        write!(out, "{}", if report.dispatches.is_empty() && report.counters.is_none() { "" } else { "\n" })?;
        marks::write(&report.marks, out)?;
    }
    for note in notes(report.packets_not_inspected, &report.errors) {
        writeln!(out, "\nNote: {}.", visible(&note))?;
    }
    if report.lacks_operands {
        writeln!(out, "\nNote: {NO_OPERANDS}.")?;
    }
    Ok(())
}

/// What the recorder said of a capture as a whole, each thing once.
pub fn notes(packets_not_inspected: u64, errors: &[String]) -> BTreeSet<String> {
    let unseen = (packets_not_inspected > 0).then(|| {
        let packets = counted(packets_not_inspected, "vendor packet");
        format!("{packets} passed not inspected, and any kernels in them are missing; if they replay a graph, launch its kernels one by one")
    });
    errors.iter().cloned().chain(unseen).collect()
}

pub fn counted(count: u64, noun: &str) -> String {
    let plural = if noun.ends_with(['h', 's']) { "es" } else { "s" };
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { plural })
}

fn verdict(verdict: &Verdict, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "  Verdict    {}", status(verdict.status))?;
    verdict.problems.iter().try_for_each(|problem| writeln!(out, "             - {}", visible(&problem.message)))
}

fn counters(summary: &Summary, out: &mut impl Write) -> io::Result<()> {
    verdict(&summary.verdict, out)?;
    let number = |value: f64| match value.abs() {
        0.0 | 0.01..1e15 => format!("{:.2}", HumanFloatCount(value)),
        _ => format!("{value:.3e}"),
    };
    let row = |it: &Counter| {
        [
            HumanCount(it.dispatches).to_string(),
            number(it.sum),
            number(it.mean),
            number(it.min),
            number(it.max),
            visible(&it.name),
        ]
    };
    summary.kernels.iter().try_for_each(|kernel| {
        write!(out, "\n{}", visible(&kernel.kernel))?;
        table(["dispatches", "sum", "mean", "min", "max", "counter"], 5, kernel.counters.iter().map(row).collect(), out)
    })
}
