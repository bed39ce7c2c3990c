// The verdict, the main figures and the findings, and a capture's counters and regions.

function limitText({ waves_per_simd: most, limiter, vgprs, sgprs, lds_share, workgroup }) {
    const needs = { vgprs: `${vgprs} VGPRs`, sgprs: `${sgprs} SGPRs`, lds: `${percent(lds_share, 0)} of the LDS`, workgroup_size: `workgroups of ${workgroup}` };
    return `; ${most} fit${limiter ? ` with ${needs[limiter]}` : ''}`;
}

function timeSplit({ total, busy, exposed, empty }) {
    const part = (cycles, paint) => el('span', { style: `flex: ${cycles / total}; background: var(--${paint})` });
    const words = `${percent(busy / total, 0)} busy, ${percent(exposed / total, 0)} exposed, ${percent(empty / total, 0)} empty`;
    return [el('.split', part(busy, 'run'), part(exposed, 'heat'), part(empty, 'wave')), words];
}

function summaryOf(report, notes, pick) {
    const { occupancy, matrix, attributed, unattributed } = report;
    const figures = [
        ['SIMD time', report.cycles.total > 0 && timeSplit(report.cycles)],
        ['Matrix unit', matrix && (matrix.busy == null ? 'its cycles are unknown' : `${percent(matrix.busy, 0)} busy`)],
        ['Traced', `${whole(report.waves)} waves, ${short(report.instructions)} instructions`],
        ['Attributed', unattributed > 0 && `${Math.floor(1000 * attributed / (attributed + unattributed)) / 10}%`],
        ['Each wave', report.cycles_per_wave != null && `${whole(report.cycles_per_wave)} cycles`],
        ['Occupancy', `${occupancy.waves_per_simd.toFixed(1)} on a SIMD${occupancy.limit ? limitText(occupancy.limit) : ''}`],
        ['Regions', report.regions.join(' > ')],
    ];
    const finding = it => el(it.at ? 'li.link' : 'li', { onclick: () => it.at && pick(it.at) }, el('b', percent(it.share, 0)), it.message);
    return el('.panel.summary',
        el('dl.figures', figures.filter(it => it[1]).flatMap(([name, value]) => [el('dt', name), el('dd', value)])),
        el('ul.findings',
            report.verdict.problems.map(it => el(`li.${report.verdict.status}`, el('b', '!'), it.message)),
            report.findings.map(finding),
            [...report.warnings, ...notes].map(it => el('li.faint', el('b', 'note'), it))));
}

function captureTables({ counters, regions, progress }) {
    const figure = number => (Math.abs(number) >= 100 ? whole(number) : `${+number.toPrecision(3)}`);
    const time = nanoseconds => `${figure(nanoseconds / 1e6)} ms`;
    const counted = (counters?.kernels ?? []).flatMap(({ kernel, counters }) =>
        counters.map(it => [...[it.dispatches, it.sum, it.mean, it.min, it.max].map(figure), it.name, kernel]));
    const tables = [
        ...(counters?.verdict.problems ?? []).map(it => el(`p.${counters.verdict.status}`, it.message)),
        table(['dispatches', 'sum', 'mean', 'min', 'max', 'counter', 'kernel'], counted),
        table(['total', 'max', 'count', 'region'], regions.slice(0, 200).map(it => [time(it.total_ns), time(it.max_ns), whole(it.count), it.name])),
        table(['per second', 'count', 'progress'], progress.slice(0, 200).map(it => [figure(it.per_second ?? 0), whole(it.count), it.name])),
    ];
    return tables.some(Boolean) && el('.panel.tables', tables);
}
