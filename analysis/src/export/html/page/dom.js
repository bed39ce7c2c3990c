// Elements and numbers. Text is only ever added as text.

/** An element from "tag.class.class", its properties if any, and its children. */
function el(description, ...children) {
    const [tag, ...classes] = description.split('.');
    const element = document.createElement(tag || 'div');
    element.classList.add(...classes.filter(Boolean));
    if (children[0]?.constructor === Object) Object.assign(element, children.shift());
    element.append(...children.flat().filter(child => child != null && child !== false));
    return element;
}

const NUMBERS = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const SHORT_NUMBERS = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const whole = number => NUMBERS.format(number);
const short = number => (Math.abs(number) < 1e6 ? NUMBERS : SHORT_NUMBERS).format(number);
const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;
const hex = number => `0x${number.toString(16)}`;
const fileName = path => path.split('/').pop();
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** The first position below `count` for which `isPast` holds, or else `count`. */
function bisect(count, isPast) {
    let low = 0;
    while (low < count) {
        const middle = (low + count) >>> 1;
        if (isPast(middle)) count = middle;
        else low = middle + 1;
    }
    return low;
}

/** `rows` are lists of cells, or objects with `cells` and `onclick`. */
function table(headings, rows) {
    const row = it => el(it.onclick ? 'tr.link' : 'tr', { onclick: it.onclick }, (it.cells ?? it).map(cell => el('td', cell)));
    return rows.length > 0 && el('table', el('tr', headings.map(it => el('th', it))), rows.map(row));
}

/** A cell with a share of the time, shaded by it. */
function heatCell(cycles, total, most) {
    const cell = el('span.cell', cycles / total >= 0.0005 ? percent(cycles / total) : '');
    cell.style.background = `color-mix(in srgb, var(--heat) ${70 * Math.sqrt(cycles / (most || 1))}%, transparent)`;
    return cell;
}

/** Sizes a canvas for the screen, and gives its context with the theme's colours as `paints`. */
function prepare(canvas, width, height) {
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    canvas.style.height = `${height}px`;
    const context = canvas.getContext('2d');
    context.scale(devicePixelRatio, devicePixelRatio);
    context.paints = {};
    for (const name of 'panel rule text faint accent wave run wait stall scalar memory lds branch'.split(' ')) {
        canvas.style.color = `var(--${name})`;
        context.paints[name] = getComputedStyle(canvas).color;
    }
    return Object.assign(context, { font: '11px system-ui, sans-serif', textBaseline: 'middle' });
}
