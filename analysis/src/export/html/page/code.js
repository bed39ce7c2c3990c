// The instructions, with loops and the links from waits to accesses in their gutter.

const GUTTER = 64;

class CodePane {
    constructor(view, data) {
        Object.assign(this, { view, data, canvas: el('canvas'), details: el('.details') });
        this.most = data.rows.reduce((most, row) => Math.max(most, row.exposed), 0);
        this.list = new List(row => this.row(row), (first, count) => this.drawGutter(first, count));
        this.list.element.append(this.canvas);
        const loops = data.loops.toSorted((a, b) => b.share - a.share).slice(0, 3);
        const button = loop => el('button', { onclick: () => view.selectRow(loop.last), title: this.loopText(loop) }, `↻ ${percent(loop.share, 0)} × ${whole(loop.trips)}`);
        const cells = ['exposed', 'latency', 'stall', 'idle', 'hits'].map(it => el('span.cell', it));
        this.element = el('.panel.pane.code',
            el('.bar', el('h2.grow', 'Instructions'), loops.length > 0 && el('span.faint', 'Loops'), loops.map(button)),
            el('.row.heading', el('span.gutter'), cells, el('span.cell.address', 'address')), this.list.element, this.details);
        this.list.show(data.rows);
    }

    row(row) {
        if (row.isLabel) return el('.row.label', el('span.gutter'), el('span.grow', row.text));
        const { selection, found } = this.view;
        const isRelated = selection.rows.has(row) || this.links().some(link => link.row === row);
        const classes = [row.hits === 0 && 'cold', row === selection.row ? 'selected' : isRelated && 'related', found.rows.has(row) && 'found'];
        const figures = [row.latency, row.stall, row.idle, row.hits].map(it => el('span.cell', it ? short(it) : ''));
        const address = hex(row.address).replace(/^0x.{3,}(.{7})$/, '…$1');
        return el(['', 'row', ...classes.filter(Boolean)].join('.'), { onclick: () => this.view.selectRow(row), title: row.text },
            el('span.gutter'), heatCell(row.exposed, this.data.report.cycles.total, this.most), figures,
            el('span.cell.address', address), el('span.grow', row.text));
    }

    links() {
        const { row } = this.view.selection;
        return row?.waitsFor ?? row?.waitedBy ?? [];
    }

    drawGutter(first, count) {
        const context = prepare(this.canvas, GUTTER, count * ROW_HEIGHT);
        Object.assign(this.canvas.style, { top: `${first * ROW_HEIGHT}px`, width: `${GUTTER}px` });
        const y = row => (clamp(row.index - first, -2, count + 2) + 0.5) * ROW_HEIGHT;
        const bracket = (from, to, x, paint) => {
            context.strokeStyle = context.fillStyle = context.paints[paint];
            context.stroke(new Path2D(`M${GUTTER - 4} ${y(from)} H${x} V${y(to)} H${GUTTER - 8}`));
            context.fill(new Path2D(`M${GUTTER - 2} ${y(to)} l-7 -4 v8 z`));
        };
        context.lineWidth = 2;
        for (const loop of this.data.loops) {
            if (loop.last.index >= first && loop.first.index <= first + count) bracket(loop.last, loop.first, 6 + 7 * Math.min(loop.depth, 4), 'branch');
        }
        context.lineWidth = 1.5;
        for (const link of this.links()) bracket(this.view.selection.row, link.row, GUTTER - 20, 'accent');
    }

    loopText(loop) {
        const mix = Object.entries(loop.mix).sort((a, b) => b[1] - a[1]).map(([kind, count]) => `${+count.toFixed(1)} ${kind}`).join(', ');
        const matrix = loop.matrix?.busy == null ? '' : ` The matrix unit is ${percent(loop.matrix.busy, 0)} busy.`;
        return `Loop: ${percent(loop.share, 0)} of the waves' time, ${whole(loop.trips)} trips of ${whole(loop.cycles_per_iteration)} cycles ` +
            `(${whole(loop.cycles_p10)} to ${whole(loop.cycles_p90)}), each with ${mix}.${matrix}`;
    }

    describe(row) {
        const link = it => el('span.link', { onclick: () => this.view.selectRow(it.row) },
            ` ${it.row.text.split(' ')[0]} at ${hex(it.row.address)} (${whole(it.cycles_ahead)} cycles ${row.waitsFor ? 'before' : 'later'})`);
        const loop = this.data.loops.findLast(it => it.first.index <= row.index && row.index <= it.last.index);
        const { last, spread } = row.barrier ?? {};
        return [
            el('', el('b', row.hits ? `${whole(row.latency / row.hits)} cycles each.` : 'It never ran.'),
                this.links().length > 0 && [row.waitsFor ? ' Waits for' : ' Waited for by', ...this.links().slice(0, 3).flatMap((it, at) => [at > 0 && ',', link(it)])],
                this.links().length > 0 && (this.links().length > 3 ? `, and ${this.links().length - 3} more.` : '.'),
                last && ` The last wave comes ${whole(spread)} cycles after the first. In engine ${last.engine} it is SIMD ${last.simd} slot ${last.slot}, ${last.times} times of ${last.of}.`),
            el('.faint', loop && this.loopText(loop)),
        ];
    }

    update() {
        const { row } = this.view.selection;
        this.details.replaceChildren(...(row ? this.describe(row) : []));
        if (row) this.list.reveal(row.index);
        this.list.draw();
    }
}
