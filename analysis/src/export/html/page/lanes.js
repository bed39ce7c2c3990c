// Draws one wave slot: as boxes where instructions are wide enough, and else as each pixel's shares of time.

const IMMEDIATE = 9;
const MESSAGE = 11;
const CATEGORY_PAINTS = ['branch', 'memory', 'scalar', 'memory', 'memory', 'lds', 'run', 'branch', 'branch', 'wait', 'stall', 'wait', 'memory'];
/** Executing, waiting, stalled, the rest of a wave's life, and the selection. */
const SHARES = 5;

/** A lane has `context`, `top`, `height`, `width`, `from`, `until`, `scale`, and `marked` with a flag for each row. */
const xOf = (lane, time) => clamp((time - lane.from) * lane.scale, -4, lane.width + 4);

/** The positions of a chunk's records that may show in a span of time. */
function rangeOf({ count, time }, from, until) {
    return [Math.max(0, bisect(count, at => time[at] >= from) - 8), Math.min(count, bisect(count, at => time[at] > until) + 1)];
}

/** Gives `take` the spans in which a chunk has a wave. */
function eachWave(chunk, take) {
    const { count, category, time } = chunk.data;
    if (!chunk.lives) {
        let begin = chunk.is_running ? chunk.from : null;
        chunk.lives = [];
        for (let at = 0; at < count; at++) {
            if (category[at] === WAVE_BEGINS) begin = time[at];
            else if (category[at] === WAVE_ENDS) chunk.lives.push([begin, time[at]]), (begin = null);
        }
        if (begin !== null) chunk.lives.push([begin, time[count - 1]]);
    }
    for (const [begin, end] of chunk.lives) take(begin, end);
}

function drawBoxes(lane, chunks, rows) {
    const { context, top, height, marked } = lane;
    const box = (paint, from, until, y = top, tall = height) => {
        const [x, width] = [xOf(lane, from), xOf(lane, until) - xOf(lane, from)];
        context.fillStyle = context.paints[paint];
        context.fillRect(x, y, Math.max(width > 5 ? width - 1 : width, 0.7), tall);
    };
    for (const chunk of chunks) eachWave(chunk, (begin, end) => box('wave', begin, end));
    for (const { data } of chunks) {
        const [first, last] = rangeOf(data, lane.from, lane.until);
        for (let at = first; at < last; at++) {
            const [category, time, row] = [data.category[at], data.time[at], data.row[at]];
            const [issue, end] = [time + data.stall[at], time + data.duration[at]];
            if (category === WAVE_BEGINS || category === WAVE_ENDS) continue;
            if (issue > time) box(category === IMMEDIATE ? 'wait' : 'stall', time, issue);
            if (end > issue) box(CATEGORY_PAINTS[category] ?? 'branch', issue, end);
            if (marked[row]) box('text', time, end, top, Math.min(3, height / 3));
            const [x, room] = [Math.max(0, xOf(lane, time)), xOf(lane, end) - Math.max(0, xOf(lane, time))];
            if (room > 44 && height >= 11 && row >= 0) {
                context.fillStyle = context.paints.text;
                context.fillText(rows[row].text.slice(0, (room - 6) / 6.4), x + 3, top + height / 2);
            }
        }
    }
}

/** Adds a span to the pixels that it covers. */
function spread(lane, shares, kind, from, until, weight = 1) {
    const start = Math.max(0, (from - lane.from) * lane.scale);
    const end = Math.min(lane.width, (until - lane.from) * lane.scale);
    for (let x = Math.floor(start); x < end; x++) shares[x * SHARES + kind] += weight * (Math.min(end, x + 1) - Math.max(start, x));
}

function addRecords(lane, shares, chunk) {
    const { category, time, stall, duration, row } = chunk.data;
    const [first, last] = rangeOf(chunk.data, lane.from, lane.until);
    eachWave(chunk, (begin, end) => spread(lane, shares, 3, begin, end));
    for (let at = first; at < last; at++) {
        const [issue, end] = [time[at] + stall[at], time[at] + duration[at]];
        if (issue > time[at]) spread(lane, shares, category[at] === IMMEDIATE ? 1 : 2, time[at], issue);
        spread(lane, shares, category[at] === MESSAGE ? 1 : 0, issue, end);
        if (lane.marked[row[at]]) spread(lane, shares, 4, time[at], end);
    }
}

function addOverview(lane, shares, engine, bins, since) {
    const step = (engine.until - engine.from) / (bins.length / 3);
    for (let at = 0; at < bins.length; at++) {
        const from = engine.from + Math.floor(at / 3) * step;
        if (bins[at]) spread(lane, shares, at % 3, Math.max(since, from), from + step, bins[at] / 255);
    }
}

/** Stacks each pixel's shares from the lane's floor. */
function drawShares({ context, top, height, width }, shares) {
    const level = new Float32Array(width);
    ['run', 'stall', 'wait', 'wave'].forEach((paint, at) => {
        const [kind, bars] = [[0, 2, 1, 3][at], new Path2D()];
        for (let x = 0; x < width; x++) {
            const next = Math.min(1, kind === 3 ? Math.max(level[x], shares[x * SHARES + kind]) : level[x] + shares[x * SHARES + kind]);
            if (next > level[x]) bars.rect(x, top + height * (1 - next), 1, height * (next - level[x]));
            level[x] = next;
        }
        context.fillStyle = context.paints[paint];
        context.fill(bars);
    });
    const marks = new Path2D();
    for (let x = 0; x < width; x++) {
        if (shares[x * SHARES + 4] > 0) marks.rect(x, top, 1, Math.max(0.5, Math.min(1, shares[x * SHARES + 4]) * Math.min(3, height / 3)));
    }
    context.fillStyle = context.paints.text;
    context.fill(marks);
}
