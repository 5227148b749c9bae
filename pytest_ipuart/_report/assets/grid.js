// A kind's grid, such as the tiles of a chip: one cell for each artifact, shaded by its gauge.

const capital = (text) => text[0].toUpperCase() + text.slice(1);

function gridOf({ title, noun, measure, unit, extreme, cells: ranked }) {
  const folder = ({ artifact: { name } }) => name.slice(0, name.lastIndexOf("/") + 1);
  const cells = [...ranked].sort((a, b) => (folder(a) > folder(b)) - (folder(a) < folder(b)) || a.place - b.place);
  const [worst, best] = [ranked[0].value, ranked.at(-1).value];
  const band = (best - worst) / 5;
  const level = (value) => (band ? 4 - Math.min(Math.floor((value - worst) / band), 4) : 1);
  const isFew = cells.length <= 64;
  const columns = isFew ? 16 : 64;

  const links = cells.map(({ artifact: { id, status, name }, place, value }, position) => {
    const text = `${capital(noun)} ${place}: ${counted(value, unit)} of ${measure}\n${STATUS[status]}\n${name}`;
    const sign = { error: "✕", drift: "◆", warning: "!" }[status] ?? "";
    return el("a", {
      href: `#${id}`, class: `heat${level(value)} ${status}`, "aria-label": text,
      tabindex: position ? -1 : 0,
      pointermove: (event) => showTip(text, event.clientX, event.clientY), pointerleave: hideTip,
      focus: (event) => showTipAt(text, event.target), blur: hideTip,
    }, isFew ? `${sign} ${place}`.trim() : sign);
  });
  const keydown = (event) => {
    const move = { ArrowRight: 1, ArrowLeft: -1, ArrowDown: columns, ArrowUp: -columns }[event.key];
    const next = move && links[links.indexOf(event.target) + move];
    if (!next) return;
    event.preventDefault();
    [event.target.tabIndex, next.tabIndex] = [-1, 0];
    next.focus();
  };
  const drawn = cells.filter(({ artifact }) => artifact.figures).length;
  return el("section", { id: title.split(" ").at(-1) }, el("h2", {}, title), el("div", { class: "card" },
    el("div", { class: isFew ? "chip few" : "chip", style: `grid-template-columns: repeat(${columns}, 1fr)`, role: "group", "aria-label": `${capital(noun)}s. Arrow keys move, and Enter opens one.`, keydown }, links),
    legend(["", `${capital(measure)} in ${unit}s, from:`],
      ...(band ? [4, 3, 2, 1, 0] : [1]).map((each, index) => [`heat${each}`, number(Math.round(worst + index * band))]),
      ["", "✕ error"], ["", "◆ drift"], ["", "! warning"]),
    el("p", {}, `${capital(extreme)} ${measure}: `, ranked.slice(0, 5).map(({ artifact, place, value }, index) =>
      [index > 0 && ", ", el("a", { href: `#${artifact.id}` }, `${noun} ${place}`), ` (${counted(value, unit)})`])),
    drawn < cells.length && note(`To keep this file small, ${number(drawn)} of ${number(cells.length)} ${noun}s are drawn: the failing, and those with the ${extreme} ${measure}. For any other, run: ipuart report FILE -o one.html`)));
}
