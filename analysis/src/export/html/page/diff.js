// What changed between two captures. A row selects its loop or line in both.

function changeCells({ before, after }) {
    const change = Math.round(after - before);
    return [el(change > 0 ? 'span.worse' : 'span.better', `${change > 0 ? '+' : ''}${whole(change)}`), whole(before), whole(after)];
}

function kernelDiff(it, views) {
    const inBoth = (before, after, pick) => async () => {
        for (const view of views) {
            const { dispatches, title } = view.capture;
            if (view.data.report.kernel !== it.kernel) await view.open(dispatches.findIndex(other => other.kernel === it.kernel));
            const own = title === 'Before' ? before : after;
            if (own) pick(view, own);
        }
    };
    const pickLoop = (view, { end }) => view.selectRow(view.data.loops.find(loop => loop.end === end)?.last);
    const pickLine = (view, name) => {
        const line = view.data.files.flatMap(file => file.lines.filter(line => `${fileName(file.path)}:${line.number}` === name))[0];
        if (line) view.selectLine(line);
    };
    const loop = ({ before, after }) => ({
        cells: [
            ...changeCells({ before: before?.cycles_per_wave ?? 0, after: after?.cycles_per_wave ?? 0 }),
            [before, after].map(side => (side ? `${side.trips} × ${whole(side.cycles_per_iteration)}` : 'none')).join(' → '),
            fileName((after ?? before).source.split(' -> ')[0]) || hex((after ?? before).end),
        ],
        onclick: inBoth(before, after, pickLoop),
    });
    const line = line => ({ cells: [...changeCells(line), line.name], onclick: inBoth(line.was ?? line.name, line.name, pickLine) });
    const { before, after } = it.cycles_per_wave;
    const badge = el(it.percent > 0 ? 'span.badge.worse' : 'span.badge.better', `${it.percent > 0 ? '+' : ''}${it.percent.toFixed(1)}%`);
    return el('.panel',
        el('.bar', badge, el('h2.grow', it.kernel, el('span.faint', `  ${whole(before)} → ${whole(after)} cycles per wave`))),
        el('.tables',
            table(['change', 'before', 'after', 'trips × cycles', 'loop'], it.loops.slice(0, 6).map(loop)),
            table(['change', 'before', 'after', 'category'], it.categories.slice(0, 6).map(it => [...changeCells(it), it.name])),
            table(['change', 'before', 'after', 'line'], it.lines.slice(0, 6).map(line))));
}

function diffOf(diff, views) {
    const notes = [
        diff.simulated && 'These traces are simulated: no GPU made them, and their timings are invented',
        ...diff.warnings, ...diff.only_before.map(it => `Only before: ${it}`), ...diff.only_after.map(it => `Only after: ${it}`),
    ].filter(Boolean);
    return [...diff.kernels.map(it => kernelDiff(it, views)), ...notes.map(it => el('.panel.tables.partial', it))];
}
