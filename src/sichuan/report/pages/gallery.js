// The cards of a gallery, and the controls that sort, filter and search them.
const PAGE = 12; // cards that are made at once. More follow as the end comes into view.

// Text in which each term of the trade explains itself.
function addExplained(parent, text, terms) {
  const pattern = new RegExp(`\\b(${Object.keys(terms).join("|")})(s?)\\b`, "g");
  let at = 0;
  for (const found of text.matchAll(pattern)) {
    parent.append(text.slice(at, found.index));
    const term = add(parent, "abbr", "", found[0]);
    term.dataset.meaning = terms[found[1]];
    term.tabIndex = 0;
    at = found.index + found[0].length;
  }
  parent.append(text.slice(at));
}

function makeCard(card, terms) {
  const element = Object.assign(document.createElement("article"), { className: "panel card" });
  add(element, "h3", "", card.title);
  if (card.place) add(element, "p", "facts", card.place);
  addExplained(add(element, "p", "facts", ""), card.facts, terms);
  for (const [code, message, help] of card.notes) {
    const note = add(element, "p", "note");
    add(note, "code", "", code);
    note.append(` ${message}`);
    add(note, "small", "", help);
  }
  if (card.board.length) addBoard(element, card);
  return element;
}

function addBoard(element, card) {
  const board = drawBoard(element, card);
  const buttons = add(element, "div", "player");
  if (card.game) add(buttons, "button", "try", "Play").onclick = () => new Game(document.querySelector("dialog"), card);
  const steps = card.steps.map(([tile, route, falls, thaws]) => ({ tile, route, falls, thaws }));
  if (steps.length) addPlayer(buttons, board, steps);
}

// Gives a function that shows some of the cards, in their order.
function makeGallery(element, terms) {
  const made = new Map();
  let waiting = [];
  const observer = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && showMore(), { rootMargin: "600px" });
  function showMore() {
    observer.disconnect();
    for (const card of waiting.splice(0, PAGE)) {
      if (!made.has(card)) made.set(card, makeCard(card, terms));
      element.append(made.get(card));
    }
    if (waiting.length) observer.observe(element.lastChild);
  }
  return (cards) => {
    waiting = [...cards];
    element.replaceChildren();
    showMore();
  };
}

// Levels that lack the figure come last, whichever way it is sorted.
function sorted(cards, figure, direction) {
  const has = cards.filter((card) => figure in card.figures);
  has.sort((one, other) => direction * (one.figures[figure] - other.figures[figure]));
  return [...has, ...cards.filter((card) => !(figure in card.figures))];
}

function addControls(form, cards, show) {
  const texts = new Map(cards.map((card) => [card, [card.title, card.place, card.facts, ...card.notes.flat()].join(" ").toLowerCase()]));
  const { search, filter, order, count } = form.elements;
  function update() {
    const words = search.value.toLowerCase().split(/\s+/);
    const isWanted = (card) => (!filter.value || card.tags.includes(filter.value)) && words.every((word) => texts.get(card).includes(word));
    const [figure, direction] = order.value.split(" ");
    const found = sorted(cards.filter(isWanted), figure, Number(direction));
    count.value = `${found.length.toLocaleString("en")} of ${cards.length.toLocaleString("en")}`;
    show(found);
  }
  form.oninput = update;
  form.onsubmit = (event) => event.preventDefault();
  update();
}
