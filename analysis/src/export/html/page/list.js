// A list of any length, of which only the rows in view exist.

const ROW_HEIGHT = 19;

class List {
    items = [];

    /** `render` makes an item's row, and `onDraw` is told of the first that is drawn. */
    constructor(render, onDraw = () => {}) {
        Object.assign(this, { render, onDraw, space: el(''), rows: el('.rows') });
        this.element = el('.list', { onscroll: () => this.draw(), tabIndex: -1 }, this.space, this.rows);
        new ResizeObserver(() => this.draw()).observe(this.element);
    }

    show(items) {
        this.items = items;
        this.space.style.height = `${items.length * ROW_HEIGHT}px`;
        this.draw();
    }

    draw() {
        const first = Math.floor(this.element.scrollTop / ROW_HEIGHT);
        const shown = this.items.slice(first, first + Math.ceil(this.element.clientHeight / ROW_HEIGHT) + 1);
        this.rows.style.top = `${first * ROW_HEIGHT}px`;
        this.rows.replaceChildren(...shown.map((item, at) => this.render(item, first + at)));
        this.onDraw(first, shown.length);
    }

    reveal(index) {
        const [top, { scrollTop, clientHeight }] = [index * ROW_HEIGHT, this.element];
        if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) this.element.scrollTop = top - 0.6 * clientHeight;
    }
}
