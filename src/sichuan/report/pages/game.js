// Playing a level by hand, in a dialog: by mouse, touch or keyboard.
const CURSOR_KEYS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
const NAMES = { ".": "empty", "*": "a wall", "%": "a rock" };

function openingOf(card) {
  return Position.opening(card.game.rules, card.game.deal ?? card.board, card.ice);
}

class Game {
  constructor(dialog, card) {
    this.dialog = dialog;
    this.positions = [openingOf(card)];
    this.steps = [];
    this.chosen = null;
    this.cursor = this.position.tiles()[0];
    dialog.querySelector("h3").textContent = card.title;
    dialog.querySelector(".facts").textContent = card.game.about;
    this.draw(card);
    dialog.querySelector(".undo").onclick = () => this.goBack(1);
    dialog.querySelector(".restart").onclick = () => this.goBack(this.steps.length);
    dialog.querySelector(".close").onclick = () => dialog.close();
    dialog.onkeydown = (event) => this.onKey(event);
    dialog.showModal();
    this.board.svg.focus();
    this.show();
  }

  get position() {
    return this.positions.at(-1);
  }

  draw(card) {
    const table = this.dialog.querySelector(".table");
    table.replaceChildren();
    const plain = { board: this.position.rows, hues: card.game.hues ?? card.hues, marks: [], repair: [], blocked: [] };
    this.board = drawBoard(table, { ...card, ...plain });
    const { svg } = this.board;
    svg.style.maxWidth = `${(this.position.width + 1.6) * 72}px`;
    svg.setAttribute("role", "application");
    svg.tabIndex = 0;
    svg.append(svg.querySelector(".route")); // above the tiles that slide over it
    this.chosenFrame = frame(svg, "chosen", [0, 0]);
    this.cursorFrame = frame(svg, "cursor", [0, 0]);
    svg.onclick = (event) => {
      const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      this.choose([Math.floor(y / CELL), Math.floor(x / CELL)]);
    };
  }

  onKey(event) {
    const isOnBoard = event.target === this.board.svg;
    if (isOnBoard && event.key in CURSOR_KEYS) this.moveCursor(CURSOR_KEYS[event.key]);
    else if (isOnBoard && [" ", "Enter"].includes(event.key)) this.choose(this.cursor);
    else if (["u", "z", "backspace"].includes(event.key.toLowerCase())) this.goBack(1);
    else return;
    event.preventDefault();
  }

  moveCursor([down, right]) {
    const within = (index, size) => Math.min(Math.max(index, 0), size - 1);
    const [row, column] = this.cursor;
    this.cursor = [within(row + down, this.position.height), within(column + right, this.position.width)];
    const symbol = this.position.at(this.cursor);
    this.show(`Row ${this.cursor[0] + 1}, column ${this.cursor[1] + 1}: ${NAMES[symbol] ?? symbol}.`);
  }

  choose(cell) {
    const { position, chosen } = this;
    this.chosen = null;
    if (NOT_TILES.has(position.at(cell)) || (chosen && isSameCell(chosen, cell))) return this.show();
    this.cursor = cell;
    if (position.isFrozen(cell)) return this.show("That tile is frozen until one beside it leaves.");
    if (chosen && position.routeBetween(chosen, cell)) return this.play(chosen, cell);
    this.chosen = cell;
    const isAlike = chosen && position.kindAt(chosen) === position.kindAt(cell);
    this.show(isAlike ? "No route joins those two." : "");
  }

  play(a, b) {
    const [next, step] = this.position.play(a, b);
    this.positions.push(next);
    this.steps.push(step);
    this.show();
    this.board.showRoute(step.route);
  }

  goBack(moves) {
    this.steps.length = Math.max(this.steps.length - moves, 0);
    this.positions.length = this.steps.length + 1;
    this.chosen = null;
    this.show();
    this.board.svg.focus();
  }

  show(remark = "") {
    showPosition(this.board, this.steps, this.steps.length + 1);
    moveTo(this.cursorFrame, this.cursor);
    if (this.chosen) moveTo(this.chosenFrame, this.chosen);
    this.chosenFrame.classList.toggle("gone", !this.chosen);
    for (const button of this.dialog.querySelectorAll(".undo, .restart")) button.disabled = !this.steps.length;
    const left = this.position.tiles().length;
    const isStuck = left > 0 && this.position.legalMoves().next().done;
    const output = this.dialog.querySelector("output");
    output.className = isStuck ? "stuck" : left ? "" : "won";
    if (isStuck) output.value = `No move is left, with ${left} tiles on the board.`;
    else output.value = left ? `${remark} ${left} tiles left.`.trim() : "Cleared!";
  }
}
