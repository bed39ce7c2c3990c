//! One dispatch on one screen, or many with a line for each.

use super::table::{cut, cycles, paragraph, percent, sparkline, table};
use super::{costs, counted, status, verdict, visible};
use crate::arguments::{By, Display};
use indicatif::HumanCount;
use std::collections::BTreeSet;
use std::io::{self, Write};
use wavetap_analysis::report::Dispatch;

/// Libraries' kernels have names of many lines.
const NAME_WIDTH: usize = 200;

pub fn list(dispatches: &[Dispatch], out: &mut impl Write) -> io::Result<()> {
    let has_many_processes = dispatches.windows(2).any(|pair| pair[0].process != pair[1].process);
    let row = |it: &Dispatch| {
        let share =
            |part: i64| if it.cycles.total > 0 { percent(part as f64 / it.cycles.total as f64) } else { "-".into() };
        let process = if has_many_processes { format!("{}: ", visible(&it.process)) } else { String::new() };
        let regions = if it.regions.is_empty() { String::new() } else { format!(" (in {})", it.regions.join(" > ")) };
        [
            it.id.to_string(),
            HumanCount(it.waves).to_string(),
            it.cycles_per_wave.map_or("-".into(), |it| cycles(it.round() as i64)),
            share(it.cycles.busy),
            share(it.cycles.exposed),
            status(it.verdict.status).into(),
            process + &cut(&it.kernel, NAME_WIDTH) + &visible(&regions),
        ]
    };
    writeln!(
        out,
        "{} were traced. Open one with --dispatch ID or --kernel REGEX.",
        counted(dispatches.len() as u64, "dispatch")
    )?;
    let heading = ["dispatch", "waves", "cycles per wave", "busy", "exposed", "verdict", "kernel"];
    table(heading, 5, dispatches.iter().map(row).collect(), out)?;
    let mut told = BTreeSet::new();
    let problems = dispatches.iter().flat_map(|it| it.verdict.problems.iter().map(move |problem| (it.id, problem)));
    problems
        .filter(|it| told.insert(it.1.kind))
        .try_for_each(|(id, it)| writeln!(out, "\nDispatch {id}: {}", visible(&it.message)))
}

pub fn write(dispatch: &Dispatch, display: &Display, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "Dispatch {}: {}", dispatch.id, cut(&dispatch.kernel, NAME_WIDTH))?;
    verdict(&dispatch.verdict, out)?;
    if !dispatch.regions.is_empty() {
        writeln!(out, "  Regions    {}", visible(&dispatch.regions.join(" > ")))?;
    }
    traced(dispatch, out)?;
    occupancy(dispatch, out)?;
    if let Some(by) = display.by {
        return costs::write(dispatch, by, display.rows(), out);
    }
    for (finding, number) in dispatch.findings.iter().zip(1..) {
        write!(out, "{}", if number == 1 { "\n" } else { "" })?;
        paragraph(&format!("  {number}. {:>3.0}%  ", 100.0 * finding.share), &finding.message, out)?;
    }
    costs::write(dispatch, By::Loop, display.rows().min(3), out)?;
    costs::write(dispatch, if dispatch.attributed > 0 { By::Instruction } else { By::Category }, display.rows(), out)?;
    dispatch.warnings.iter().try_for_each(|warning| writeln!(out, "\nNote: {}.", visible(warning)))
}

fn traced(dispatch: &Dispatch, out: &mut impl Write) -> io::Result<()> {
    let (waves, instructions) = (counted(dispatch.waves, "wave"), counted(dispatch.instructions, "instruction"));
    let engines = counted(dispatch.engines as u64, "shader engine");
    write!(out, "  Traced     {waves} and {instructions} on {engines} ({})", dispatch.target)?;
    // Rounded down, so that only all of them make 100%.
    match (dispatch.attributed * 1000).checked_div(dispatch.attributed + dispatch.unattributed) {
        Some(permille) => writeln!(out, "; {}% attributed", permille as f64 / 10.0),
        None => writeln!(out),
    }?;
    let time = dispatch.cycles;
    if time.total > 0 {
        let [busy, exposed, empty] =
            [time.busy, time.exposed, time.empty].map(|it| percent(it as f64 / time.total as f64));
        let matrix =
            dispatch.matrix.and_then(|it| it.busy).map(|busy| format!("; the matrix unit is {} busy", percent(busy)));
        let (total, matrix) = (cycles(time.total), matrix.unwrap_or_default());
        writeln!(out, "  SIMD time  {total} cycles: {busy} busy, {exposed} exposed, {empty} empty{matrix}")?;
    }
    Ok(())
}

fn occupancy(Dispatch { occupancy, target, timelines, .. }: &Dispatch, out: &mut impl Write) -> io::Result<()> {
    let (waves, cus) = (
        counted(occupancy.waves, "wave"),
        counted(occupancy.cus, if target.starts_with("gfx1") { "WGP" } else { "CU" }),
    );
    let limit = occupancy.limit.map_or(String::new(), |it| {
        format!(
            "; {} would fit{}",
            it.waves_per_simd,
            it.reason().map(|why| format!(", with {why}")).unwrap_or_default()
        )
    });
    writeln!(out, "  Occupancy  {waves} ran on {cus}, {:.1} at once on a SIMD{limit}", occupancy.waves_per_simd)?;
    timelines.first().map_or(Ok(()), |it| {
        writeln!(
            out,
            "             {}  engine {}; the tail is {}",
            sparkline(&it.series.values),
            it.engine,
            percent(occupancy.tail_share)
        )
    })
}
