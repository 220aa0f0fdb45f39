// The reduction page: its controls, and everything that is drawn from their state.
"use strict";

const byId = (id) => document.getElementById(id);
const state = { formula: [], assignment: {}, picks: [] };
const isRewardAware = () => document.querySelector("[name=sees]:checked").value === "reward-aware";

const signed = (x) => (x > 0 ? `+${x}` : `${x}`.replace("-", "−"));
const spelled = (literal) => `${literal < 0 ? "¬" : ""}x${Math.abs(literal)}`;
const tone = (path) => (path.total === 0 ? "good" : "bad");

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS(byId("mdp").namespaceURI, tag), attributes, children);

function onClick(element, change) {
  element.addEventListener("click", () => {
    change();
    draw();
    byId(element.id)?.focus(); // Drawing has replaced it.
  });
  return element;
}

function flip(variable) {
  if (isRewardAware()) return;
  state.assignment[variable] = !state.assignment[variable];
  state.picks = Gadget.truePicks(state.formula, state.assignment);
}

function load(text) {
  try {
    state.formula = Gadget.parse(text);
  } catch (error) {
    byId("error").textContent = error.message;
    byId("error").hidden = false;
    return;
  }
  byId("error").hidden = true;
  state.assignment = Object.fromEntries(Gadget.variablesOf(state.formula).map((i) => [i, false]));
  state.picks = Gadget.truePicks(state.formula, state.assignment);
  const spelling = state.formula.map((clause) => clause.join(" ")).join(", ");
  const example = [...byId("example").options].findIndex((option) => option.value === spelling);
  byId("example").value = example < 0 ? "" : spelling;
  document.querySelectorAll(".checks").forEach((list, k) => (list.hidden = k !== example));
  byId("uncertified").hidden = example >= 0;
  draw();
}

// The actions that the policy plays at a variable's state, over all the clauses that lead there.
const actionsAt = (variable, paths) => [...new Set(paths.filter((p) => p.variable === variable).map((p) => p.action))];

function drawControls(paths) {
  const variables = Gadget.variablesOf(state.formula).map((i) => {
    const pressed = state.assignment[i] && !isRewardAware();
    const words = isRewardAware() ? `x${i} unused` : `x${i} ${state.assignment[i]}`;
    const button = html("button", { id: `flip-${i}`, "aria-pressed": pressed }, words);
    button.disabled = isRewardAware();
    return onClick(button, () => flip(i));
  });
  byId("variables").replaceChildren(...variables);
  const rows = state.formula.map((clause, j) => {
    const literals = clause.map((literal, k) => {
      const button = html("button", { id: `pick-${j}-${k}`, "aria-pressed": k === state.picks[j] }, spelled(literal));
      return onClick(button, () => (state.picks[j] = k));
    });
    const outcome = html("span", { class: "aside" }, `returns ${signed(paths[j].total)}`);
    return html("div", { class: tone(paths[j]) }, html("span", {}, `c${j + 1}`), ...literals, outcome);
  });
  byId("picks").replaceChildren(...rows);
}

// A move bends by `bend` at its middle. Its reward is written a share `at` of the way along.
function move([x, y], [u, v], { kind = "", words = "", bend = 0, at = 0.5 }) {
  const line = svg("path", { class: kind, d: `M${x} ${y}Q${(x + u) / 2} ${(y + v) / 2 + 2 * bend} ${u} ${v}` });
  const place = { x: x + at * (u - x), y: y + at * (v - y) + 4 * at * (1 - at) * bend };
  return { kind, line, words: kind && words ? svg("text", { class: `pay ${kind}`, ...place }, words) : "" };
}

function drawMdp(paths) {
  const variables = Gadget.variablesOf(state.formula), chance = `1/${paths.length + 1}`;
  const height = Math.max(240, 62 * Math.max(paths.length, variables.length));
  const clause = (j) => [160, (height * (j + 0.5)) / paths.length];
  const variable = (i) => [330, (height * (i - 0.5)) / variables.length];
  const start = [28, height / 2], sink = [492, height / 2], bottom = height + 14;
  const moves = state.formula.flatMap((literals, j) => [
    move(start, clause(j), { kind: tone(paths[j]), words: chance }),
    ...literals.map((literal, k) => {
      const kind = k === state.picks[j] ? tone(paths[j]) : "";
      const bend = literals.includes(-literal) ? 12 * Math.sign(literal) : 0;
      return move(clause(j), variable(Math.abs(literal)), { kind, bend, at: 0.22, words: signed(Math.sign(literal)) });
    }),
  ]);
  for (const i of variables) {
    for (const [action, pay] of Object.entries(Gadget.PAYS)) {
      const through = paths.filter((path) => path.variable === i && path.action === action);
      const kind = through.some((path) => path.total) ? "bad" : through.length ? "good" : "";
      moves.push(move(variable(i), sink, { kind, words: `${action} ${signed(pay)}`, bend: -14 * pay, at: 0.4 }));
    }
  }
  const around = `M${start}Q${start[0]} ${bottom} 140 ${bottom}H380Q${sink[0]} ${bottom} ${sink}`;
  const node = ([x, y], name, kind = "") =>
    svg("g", { class: kind }, svg("circle", { cx: x, cy: y, r: 23 }), svg("text", { x, y }, name));
  byId("mdp").setAttribute("viewBox", `0 0 520 ${bottom + 14}`);
  byId("mdp").replaceChildren(
    ...moves.toSorted((p, q) => !!p.kind - !!q.kind).map((m) => m.line),
    svg("path", { class: "good", d: around }),
    svg("text", { class: "pay good", x: 260, y: bottom }, chance),
    ...moves.map((m) => m.words),
    node(start, "start"),
    node(sink, "sink"),
    ...paths.map((_, j) => node(clause(j), `c${j + 1}`)),
    ...variables.map((i) => {
      const kind = actionsAt(i, paths).length > 1 ? "variable both" : "variable";
      return onClick(node(variable(i), `y${i}`, kind), () => flip(i));
    }),
  );
}

function drawReturns({ distribution, mean, variance }) {
  const columns = distribution.map((entry) => {
    const bar = html("div", { class: "bar" });
    bar.style.height = `calc(${entry.share} * (100% - 3.2em))`;
    const chance = html("span", { class: "chance" }, entry.chance);
    return html("div", { class: tone(entry) }, chance, bar, html("span", { class: "total" }, signed(entry.total)));
  });
  byId("distribution").replaceChildren(...columns);
  byId("mean").value = mean;
  byId("variance").value = variance;
}

function drawPolicy() {
  const picks = state.formula.map((clause, j) => `At c${j + 1}, pick ${spelled(clause[state.picks[j]])}.`);
  const plays = Gadget.variablesOf(state.formula).map((i) =>
    isRewardAware()
      ? `At y${i}, play b after earning +1, and a after −1.`
      : `At y${i}, play ${state.assignment[i] ? "b" : "a"}.`,
  );
  byId("policy").replaceChildren(...[...picks, ...plays].map((rule) => html("li", {}, rule)));
}

// A tone, a headline and the reason for it.
function moral(paths, variance) {
  const satisfiable = Gadget.isSatisfiable(state.formula);
  if (isRewardAware()) {
    const torn = Gadget.variablesOf(state.formula).filter((i) => actionsAt(i, paths).length > 1);
    const both = `It plays both a and b at ${torn.map((i) => `y${i}`).join(" and ")}, so it spells no assignment.`;
    if (!satisfiable) return ["bad", "The proof fails.", `No assignment satisfies this formula, yet this policy has variance 0. ${both}`];
    const reason = torn.length ? both : "These picks happen to agree on every variable.";
    return ["bad", "Variance 0, whatever it picks.", `The policy just cancels its reward. ${reason} Now choose an unsatisfiable formula.`];
  }
  if (variance === "0") return ["good", "Variance 0.", "Every clause picks a true literal, so the assignment satisfies the formula."];
  if (Gadget.satisfies(state.formula, state.assignment)) {
    return ["bad", "A false literal is picked.", "The assignment satisfies the formula, but each clause must also pick a true literal."];
  }
  const advice = satisfiable
    ? "Flip variables until every path returns 0."
    : "No assignment satisfies this formula, so no Markov policy has variance 0. Now let the policy see its reward.";
  return ["bad", "A clause is false.", advice];
}

function draw() {
  const paths = Gadget.paths(state.formula, state.assignment, state.picks, isRewardAware());
  const earned = Gadget.returns(paths), [kind, headline, reason] = moral(paths, earned.variance);
  drawControls(paths);
  drawMdp(paths);
  drawReturns(earned);
  drawPolicy();
  byId("moral").className = kind;
  byId("moral").replaceChildren(html("b", {}, headline), ` ${reason}`);
}

function choose() {
  byId("clauses").value = byId("example").value;
  load(byId("clauses").value);
}

byId("example").addEventListener("change", choose);
byId("clauses").addEventListener("input", () => load(byId("clauses").value));
for (const radio of document.querySelectorAll("[name=sees]")) radio.addEventListener("change", draw);
byId("example").selectedIndex = 0;
choose();
