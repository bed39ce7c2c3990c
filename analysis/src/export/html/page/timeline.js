// One engine over time: occupancy and counters above, and a lane for each wave slot.

const LABELS = 104;
const AXIS = 18;
const CHART = 26;
/** With more records than this in view, the overview is drawn. */
const MOST_IN_VIEW = 1e6;

class Timeline {
    constructor(view, data) {
        Object.assign(this, { view, data, canvas: el('canvas'), tip: el('.tip', { hidden: true }), status: el('span.grow.faint') });
        const options = data.engines.map((it, at) => el('option', { value: at }, `Engine ${it.engine}${it.slots.length ? '' : ' (no traced wave)'}`));
        const chooser = el('select', { onchange: () => this.open(+chooser.value), ariaLabel: 'Shader engine' }, options);
        const keys = { run: 'executing', scalar: 'scalar', memory: 'memory', lds: 'LDS', wait: 'waiting', stall: 'stalled', text: 'selected' };
        const key = Object.entries(keys).flatMap(([paint, name]) => [el('i', { style: `background: var(--${paint})` }), name]);
        const zooms = [['−', 2], ['+', 0.5], ['Fit', Infinity]].map(([name, factor]) => el('button', { onclick: () => this.zoom(factor) }, name));
        this.element = el('.panel.timeline', el('.bar', el('h2', 'Waves'), chooser, this.status, el('span.key', key), zooms), this.canvas, this.tip);
        chooser.value = Math.max(0, data.engines.findIndex(it => it.slots.length > 0));
        this.ready = this.open(+chooser.value);
        this.listen();
        new ResizeObserver(() => this.update()).observe(this.element);
    }

    async open(index) {
        this.engine = this.data.engines[index];
        [this.from, this.until] = [this.engine.from, this.engine.end];
        await this.engine.readOverviews();
        await this.update();
    }

    listen() {
        let drag;
        this.canvas.addEventListener('wheel', event => {
            event.preventDefault();
            const sideways = event.shiftKey ? event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
            if (sideways) this.pan(sideways / this.width);
            else this.zoom(Math.exp(clamp(event.deltaY, -200, 200) / 250), this.timeAt(event));
        }, { passive: false });
        this.canvas.onpointerdown = event => {
            drag = { start: event.offsetX, last: event.offsetX };
            this.canvas.setPointerCapture(event.pointerId);
        };
        this.canvas.onpointermove = event => {
            if (!drag) return this.hover(event);
            drag.hasMoved ||= Math.abs(event.offsetX - drag.start) > 3;
            this.pan((drag.last - (drag.last = event.offsetX)) / this.width);
        };
        this.canvas.onpointerup = event => {
            const row = !drag?.hasMoved && this.data.rows[this.recordAt(event)?.row];
            drag = null;
            if (row) this.view.selectRow(row);
        };
        this.canvas.ondblclick = event => this.zoom(0.125, this.timeAt(event));
        this.canvas.onpointerleave = () => (this.tip.hidden = true);
    }

    timeAt(event) {
        return this.from + (event.offsetX - LABELS) / this.width * (this.until - this.from);
    }

    show(from, span) {
        this.from = clamp(from, this.engine.from, this.engine.end - span);
        this.until = this.from + span;
        this.tip.hidden = true;
        return this.update();
    }

    zoom(factor, centre = (this.from + this.until) / 2) {
        const [former, all] = [this.until - this.from, this.engine.end - this.engine.from];
        const span = Math.min(all, Math.max(24, former * factor));
        return this.show(centre - (centre - this.from) * span / former, span);
    }

    pan(share) {
        return this.show(this.from + share * (this.until - this.from), this.until - this.from);
    }

    /** Zooms to the next execution of the selection after the middle, or else to its first. */
    async nextExecution() {
        const middle = (this.from + this.until) / 2;
        for (const after of [middle + 1, -1]) {
            let best;
            const chunks = this.engine.slots.flatMap(slot => this.engine.within(slot, after, Infinity)).filter(it => it.packed);
            for (const chunk of chunks.sort((a, b) => a.from - b.from)) {
                if (best && chunk.from > best.centre) break;
                await this.engine.read([chunk]);
                const { row, time, duration } = chunk.data;
                const at = row.findIndex((it, at) => this.marked[it] && time[at] + duration[at] / 2 > after);
                if (at >= 0 && !(best?.centre < time[at] + duration[at] / 2)) best = { centre: time[at] + duration[at] / 2, duration: duration[at] };
            }
            if (!best) continue;
            const span = Math.min(this.engine.end - this.engine.from, Math.max(200, 3 * best.duration));
            return this.show(best.centre - span / 2, span);
        }
    }

    recordAt(event) {
        const slot = this.engine.slots[Math.floor((event.offsetY - this.lanesTop) / this.laneHeight)];
        const [now, slack] = [this.timeAt(event), 2 * (this.until - this.from) / this.width];
        let found;
        for (const { data } of slot && event.offsetX >= LABELS ? this.engine.within(slot, now - slack, now + slack).filter(it => it.data) : []) {
            const [first, last] = rangeOf(data, now - slack, now + slack);
            for (let at = first; at < last; at++) {
                const [category, time, duration] = [data.category[at], data.time[at], data.duration[at]];
                const distance = Math.max(0, time - now, now - time - duration);
                if (category === WAVE_BEGINS || category === WAVE_ENDS || distance > (found?.distance ?? slack)) continue;
                found = { slot, distance, category, time, duration, stall: data.stall[at], row: data.row[at] };
            }
        }
        return found;
    }

    hover(event) {
        const [it, now] = [this.recordAt(event), this.timeAt(event)];
        const chart = this.engine.timelines[Math.floor((event.offsetY - AXIS) / CHART)];
        const value = chart?.values[Math.floor((now - chart.start) / chart.step)];
        const loss = this.engine.losses.find(([time]) => Math.abs(time - now) < 4 * (this.until - this.from) / this.width);
        const lines = [
            loss && `${loss[1]} at cycle ${whole(loss[0])}`,
            value !== undefined && `${chart.name}: ${+value.toFixed(1)} ${chart.unit}`,
            it && (this.data.rows[it.row]?.text ?? this.view.categories[it.category]),
            it && `SIMD ${it.slot.simd} slot ${it.slot.slot}, at cycle ${whole(it.time)}: ${whole(it.duration)} cycles, held for ${whole(it.stall)}`,
        ];
        this.tip.textContent = lines.filter(Boolean).join('\n');
        this.tip.hidden = !this.tip.textContent;
        const left = Math.min(event.clientX + 14, innerWidth - this.tip.offsetWidth - 8);
        Object.assign(this.tip.style, { left: `${Math.max(0, left)}px`, top: `${event.clientY + 14}px` });
    }

    /** Draws once for each frame, and again when what was missing has been unpacked. */
    update() {
        return (this.frame ??= new Promise(requestAnimationFrame).then(async () => {
            this.frame = null;
            const missing = this.draw();
            if (missing.length > 0) await this.engine.read(missing).then(() => this.update());
        }));
    }

    /** Returns the chunks that it would draw if any of them is not unpacked. */
    draw() {
        const { engine, from, until } = this;
        this.width = Math.max(1, this.element.clientWidth - LABELS - 8);
        this.lanesTop = AXIS + CHART * engine.timelines.length + 2;
        this.laneHeight = clamp(Math.floor((0.34 * innerHeight - this.lanesTop) / Math.max(1, engine.slots.length)), 6, 22);
        this.marked = new Uint8Array(this.data.rows.length);
        for (const row of this.view.selection.rows) this.marked[row.index] = 1;
        const height = this.lanesTop + this.laneHeight * engine.slots.length + 4;
        const context = prepare(this.canvas, this.width + LABELS + 8, height);
        const lane = { context, from, until, width: this.width, scale: this.width / (until - from), marked: this.marked };
        this.drawLabels(context);
        context.translate(LABELS, 0);
        context.clip(new Path2D(`M0 0 h${this.width} v${height} H0 z`));
        this.drawAxis(lane, height);
        engine.timelines.forEach((chart, at) => this.drawChart({ ...lane, top: AXIS + CHART * at + 3, height: CHART - 5 }, chart));
        const wanted = engine.slots.map(slot => engine.within(slot, from, until).filter(it => it.packed));
        const isOverview = engine.slots[0]?.overview && wanted.flat().reduce((sum, it) => sum + it.records, 0) > MOST_IN_VIEW;
        const isReady = wanted.flat().every(it => it.data);
        engine.slots.forEach((slot, at) => {
            const own = { ...lane, top: this.lanesTop + this.laneHeight * at, height: this.laneHeight - 1 };
            this.drawSlot(own, slot, isOverview || !isReady ? null : wanted[at]);
        });
        context.fillStyle = context.paints.stall;
        for (const [time] of engine.losses.filter(([time]) => time >= from && time <= until)) context.fill(new Path2D(`M${xOf(lane, time)} ${height} v${-height + 8} l-5 -8 h11 l-5 8 V${height} z`));
        const lack = isOverview ? '; zoom in for instructions' : until > (engine.left_out ?? Infinity) ? `; instructions from ${whole(engine.left_out)} on are left out` : '';
        this.status.textContent = `Cycles ${whole(from)} to ${whole(until)}${lack}`;
        return isOverview || isReady ? [] : wanted.flat();
    }

    drawSlot(lane, slot, chunks) {
        const leftOut = slot.chunks.find(it => !it.packed)?.from ?? Infinity;
        const count = chunks?.map(it => rangeOf(it.data, lane.from, lane.until)).reduce((sum, [first, last]) => sum + last - first, 0);
        const shares = new Float32Array(SHARES * (lane.width + 1));
        if (count <= lane.width / 2) drawBoxes(lane, chunks, this.data.rows);
        else chunks?.forEach(chunk => addRecords(lane, shares, chunk));
        if (slot.bins) addOverview(lane, shares, this.engine, slot.bins, chunks ? leftOut : -Infinity);
        drawShares(lane, shares);
    }

    drawLabels(context) {
        context.fillStyle = context.paints.faint;
        this.engine.timelines.forEach((chart, at) => context.fillText(chart.name, 10, AXIS + CHART * (at + 0.5), LABELS - 14));
        this.engine.slots.forEach((slot, at, all) => {
            const [top, isFirst] = [this.lanesTop + this.laneHeight * at, all[at - 1]?.simd !== slot.simd];
            if (isFirst) context.fillText(`SIMD ${slot.simd}`, 10, top + Math.max(5, this.laneHeight / 2));
            if (this.laneHeight >= 11) context.fillText(`slot ${slot.slot}`, 58, top + this.laneHeight / 2);
            if (isFirst) context.fillRect(10, top - 1, LABELS - 14, 0.5);
        });
    }

    drawAxis(lane, height) {
        const least = Math.max(1, 110 / lane.scale);
        const step = [1, 2, 5, 10].map(it => it * 10 ** Math.floor(Math.log10(least))).find(it => it >= least);
        for (let time = Math.ceil(lane.from / step) * step; time < lane.until; time += step) {
            lane.context.fillStyle = lane.context.paints.rule;
            lane.context.fillRect(Math.round(xOf(lane, time)), 2, 1, height);
            lane.context.fillStyle = lane.context.paints.faint;
            lane.context.fillText(whole(time), xOf(lane, time) + 4, AXIS / 2 + 1);
        }
    }

    drawChart({ context, top, height, ...lane }, { start, step, end, values, unit }) {
        const [most, bars] = [Math.max(...values), new Path2D()];
        values.forEach((value, at) => {
            const [left, right] = [at, at + 1].map(it => xOf(lane, Math.min(end, start + it * step)));
            bars.rect(left, top + height, right - left, -height * value / (most || 1));
        });
        Object.assign(context, { fillStyle: context.paints.memory, globalAlpha: 0.35 }).fill(bars);
        Object.assign(context, { fillStyle: context.paints.text, globalAlpha: 1 }).fillText(`up to ${short(most)} ${unit}`, 4, top + height / 2);
    }
}
