//! The report, for a terminal.

mod marks;

use indicatif::{HumanCount, HumanFloatCount};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::io::{self, Write};
use wavetap_analysis::counters::{Counter, Summary};
use wavetap_analysis::report::{Dispatch, Hotspot, Report};
use wavetap_analysis::verdict::{Status, Verdict};

pub const NO_OPERANDS: &str = "operands are not shown, because no llvm-mc or llvm-objdump for this GPU was found; install ROCm or LLVM, or set WAVETAP_DISASSEMBLER";

/// Longer instructions are cut, so that the source stays on the line.
const TEXT_WIDTH: usize = 48;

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

pub fn write(report: &Report, out: &mut impl Write) -> io::Result<()> {
    if report.simulated {
        let (what, figures) = if report.dispatches.is_empty() { ("capture", "figures") } else { ("trace", "timings") };
        writeln!(out, "This {what} is simulated: no GPU made it, and its {figures} are invented.\n")?;
    }
    let has_many_processes = report.dispatches.windows(2).any(|pair| pair[0].process != pair[1].process);
    for (number, dispatch) in report.dispatches.iter().enumerate() {
        let gap = if number > 0 { "\n" } else { "" };
        let process = if has_many_processes { format!(" of {}", visible(&dispatch.process)) } else { String::new() };
        writeln!(out, "{gap}Dispatch {}{process}: {}", dispatch.id, visible(&dispatch.kernel))?;
        summary(dispatch, out)?;
        costs(dispatch, out)?;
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

fn cycles(count: i64) -> String {
    format!("{}{}", if count < 0 { "-" } else { "" }, HumanCount(count.unsigned_abs()))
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

fn summary(dispatch: &Dispatch, out: &mut impl Write) -> io::Result<()> {
    verdict(&dispatch.verdict, out)?;
    if !dispatch.regions.is_empty() {
        writeln!(out, "  Regions    {}", visible(&dispatch.regions.join(" > ")))?;
    }
    let (waves, instructions) = (counted(dispatch.waves, "wave"), counted(dispatch.instructions, "instruction"));
    let engines = counted(dispatch.engines as u64, "shader engine");
    write!(out, "  Traced     {waves} and {instructions} on {engines} ({})", dispatch.target)?;
    // Rounded down, so that only all of them make 100%.
    match (dispatch.attributed * 1000).checked_div(dispatch.attributed + dispatch.unattributed) {
        Some(permille) => writeln!(out, "; {}% attributed", permille as f64 / 10.0),
        None => writeln!(out),
    }?;
    let occupancy = &dispatch.occupancy;
    let unit = if dispatch.target.starts_with("gfx1") { "WGP" } else { "CU" };
    let (waves, cus) = (counted(occupancy.waves, "wave"), counted(occupancy.cus, unit));
    writeln!(out, "  Occupancy  {waves} ran on {cus}, at most {} at once in an engine", HumanCount(occupancy.peak))
}

fn costs(dispatch: &Dispatch, out: &mut impl Write) -> io::Result<()> {
    let total: f64 = dispatch.categories.iter().map(|it| it.latency as f64).sum();
    let share = |latency: i64| format!("{:.1}%", 100.0 * latency as f64 / total.max(1.0));
    let categories = dispatch.categories.iter();
    let rows = categories.map(|it| {
        [share(it.latency), cycles(it.latency), cycles(it.stall), HumanCount(it.hits).to_string(), it.category.into()]
    });
    table(["share", "latency", "stall", "hits", "category"], 4, rows.collect(), out)?;

    let has_many_objects = dispatch.hotspots.windows(2).any(|pair| pair[0].code_object != pair[1].code_object);
    let row = |it: &Hotspot| {
        let object = if has_many_objects { format!("{}:", it.code_object) } else { String::new() };
        let (cost, mut text) = (it.cost, visible(&it.text));
        if let Some((end, _)) = text.char_indices().nth(TEXT_WIDTH - 3).filter(|_| text.chars().count() > TEXT_WIDTH) {
            text.replace_range(end.., "...");
        }
        let (hits, address) = (HumanCount(cost.hits).to_string(), format!("{object}{:#x}", it.address));
        [
            share(cost.latency),
            cycles(cost.latency),
            cycles(cost.stall),
            cycles(cost.idle),
            hits,
            address,
            text,
            short_source(&it.source),
        ]
    };
    let heading = ["share", "latency", "stall", "idle", "hits", "address", "instruction", "source"];
    table(heading, 6, dispatch.hotspots.iter().map(row).collect(), out)
}

/// The innermost and the outermost frame, without their folders.
fn short_source(source: &str) -> String {
    let frames: Vec<_> = source.split(" -> ").map(|frame| frame.rsplit('/').next().unwrap_or(frame)).collect();
    visible(&match frames[..] {
        [innermost, _, .., outermost] => format!("{innermost} -> ... -> {outermost}"),
        _ => frames.join(" -> "),
    })
}

/// Writes nothing if there are no rows. The first `numbers` columns are aligned to the right.
pub fn table<const N: usize>(
    heading: [&str; N],
    numbers: usize,
    mut rows: Vec<[String; N]>,
    out: &mut impl Write,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    rows.insert(0, heading.map(String::from));
    // The last column needs no padding, and a width has to fit 16 bits.
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().filter(|_| column + 1 < N);
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    writeln!(out)?;
    rows.iter().try_for_each(|row| {
        let cell = |(column, (cell, width))| {
            if column < numbers { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
        };
        writeln!(out, "{}", row.iter().zip(widths).enumerate().map(cell).collect::<String>().trim_end())
    })
}
