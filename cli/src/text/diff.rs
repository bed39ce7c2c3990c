//! A comparison, for a terminal.

use super::table::{cycles, short_source, table};
use super::visible;
use std::io::{self, Write};
use wavetap_analysis::diff::{Change, Diff, KernelDiff, LoopDiff, LoopFigures, Moved};

fn whole(figure: f64) -> String {
    cycles(figure.round() as i64)
}

fn columns(Change { before, after }: Change<f64>) -> [String; 3] {
    let change = (after - before).round();
    [format!("{}{}", if change > 0.0 { "+" } else { "" }, whole(change)), whole(before), whole(after)]
}

pub fn write(diff: &Diff, top: usize, out: &mut impl Write) -> io::Result<()> {
    if diff.simulated {
        writeln!(out, "These traces are simulated: no GPU made them, and their timings are invented.\n")?;
    }
    for (number, it) in diff.kernels.iter().enumerate() {
        write!(out, "{}", if number > 0 { "\n" } else { "" })?;
        kernel(it, top, out)?;
    }
    for (which, names) in [("before", &diff.only_before), ("after", &diff.only_after)] {
        names.iter().try_for_each(|name| writeln!(out, "\nOnly {which}: {}", visible(name)))?;
    }
    diff.warnings.iter().try_for_each(|warning| writeln!(out, "\nWarning: {}.", visible(warning)))
}

fn kernel(it: &KernelDiff, top: usize, out: &mut impl Write) -> io::Result<()> {
    let verdict = match it.percent {
        ..=-0.05 => format!("{:.1}% fewer", -it.percent),
        0.05.. => format!("{:.1}% more", it.percent),
        _ => "no change".into(),
    };
    let both = |it: Change<f64>| format!("{} -> {}", whole(it.before), whole(it.after));
    writeln!(out, "{}", visible(&it.kernel))?;
    writeln!(out, "  Cycles per wave        {}: {verdict}", both(it.cycles_per_wave))?;
    writeln!(out, "  Instructions per wave  {}", both(it.instructions_per_wave))?;
    writeln!(out, "  Traced waves           {}", both(it.waves))?;
    let heading = ["change", "before", "after", "trips x cycles", "matrix", "loop"];
    table(heading, 3, it.loops.iter().take(top).map(repetition).collect(), out)?;
    for (name, all) in [("category", &it.categories), ("line", &it.lines)] {
        let row = |it: &Moved| {
            let ([change, before, after], was) =
                (columns(it.cycles), it.was.as_ref().map(|was| format!(" (was {was})")));
            [change, before, after, visible(&(it.name.clone() + &was.unwrap_or_default()))]
        };
        let changed = all.iter().filter(|it| (it.cycles.after - it.cycles.before).abs() >= 0.5);
        table(["change", "before", "after", name], 3, changed.take(top).map(row).collect(), out)?;
    }
    Ok(())
}

fn repetition(it: &LoopDiff) -> [String; 6] {
    let both = |figure: fn(&LoopFigures) -> Option<String>| match [&it.before, &it.after]
        .map(|it| it.as_ref().and_then(figure))
    {
        [None, None] => "-".into(),
        [before, after] if before == after => after.unwrap_or_default(),
        sides => sides.map(|it| it.unwrap_or("none".into())).join(" -> "),
    };
    let [change, before, after] = columns(it.cycles());
    let trips = both(|it| Some(format!("{} x {}", it.trips, cycles(it.cycles_per_iteration))));
    let name = both(|it| Some(if it.source.is_empty() { format!("{:#x}", it.end) } else { short_source(&it.source) }));
    [change, before, after, trips, both(|it| Some(format!("{:.0}%", 100.0 * it.matrix_busy?))), name]
}
