// The gadget's arithmetic, in whole numbers. A formula is a list of clauses, each a list of signed variables.
// An assignment maps each variable to true or false, and `picks` has a position in each clause.
"use strict";

const Gadget = (() => {
  const MAX_VARIABLES = 8, MAX_CLAUSES = 10, MAX_WIDTH = 4;
  const PAYS = { a: 1, b: -1 };

  // Text such as "1 -2, 2 3". As in DIMACS, a 0 also ends a clause.
  function parse(text) {
    const clauses = [[]];
    for (const word of text.replaceAll("−", "-").match(/[,;]|[^\s,;]+/g) ?? []) {
      if (",;0".includes(word)) {
        clauses.push([]);
      } else if (!/^[+-]?[1-9]\d*$/.test(word)) {
        throw new Error(`"${word}" is not a literal. Write clauses as in: 1 -2, 2 3`);
      } else {
        clauses.at(-1).push(Number(word));
      }
    }
    const formula = clauses.filter((clause) => clause.length);
    if (!formula.length) throw new Error("Write at least one clause, as in: 1 -2, 2 3");
    const tooLarge = (clause) => clause.length > MAX_WIDTH || clause.some((x) => Math.abs(x) > MAX_VARIABLES);
    if (formula.length > MAX_CLAUSES || formula.some(tooLarge)) {
      throw new Error(`The limit is ${MAX_CLAUSES} clauses of ${MAX_WIDTH} literals, on the variables 1 to ${MAX_VARIABLES}.`);
    }
    return formula;
  }

  const variablesOf = (formula) => Array.from({ length: Math.max(...formula.flat().map(Math.abs)) }, (_, i) => i + 1);
  const isTrue = (literal, assignment) => assignment[Math.abs(literal)] === literal > 0;
  const satisfies = (formula, assignment) => formula.every((clause) => clause.some((x) => isTrue(x, assignment)));

  function isSatisfiable(formula) {
    const variables = variablesOf(formula);
    const numbered = (bits) => Object.fromEntries(variables.map((i) => [i, Boolean((bits >> (i - 1)) & 1)]));
    return Array.from({ length: 2 ** variables.length }).some((_, bits) => satisfies(formula, numbered(bits)));
  }

  // The first true literal of each clause, or its first literal if none is true.
  const truePicks = (formula, assignment) => formula.map((c) => Math.max(0, c.findIndex((x) => isTrue(x, assignment))));

  // What happens after each clause is drawn. A reward-aware policy cancels whatever it has earned.
  function paths(formula, assignment, picks, rewardAware) {
    return formula.map((clause, j) => {
      const literal = clause[picks[j]], variable = Math.abs(literal), earned = Math.sign(literal);
      const action = (rewardAware ? earned > 0 : assignment[variable]) ? "b" : "a";
      return { variable, earned, action, total: earned + PAYS[action] };
    });
  }

  function fraction(top, bottom) {
    const gcd = (x, y) => (y ? gcd(y, x % y) : x);
    const common = gcd(Math.abs(top), bottom);
    return bottom === common ? `${top / common}` : `${top / common}/${bottom / common}`;
  }

  // Each clause is as likely as the move straight to the sink, which returns 0.
  function returns(taken) {
    const totals = [0, ...taken.map((path) => path.total)], n = totals.length;
    const sum = totals.reduce((s, w) => s + w, 0), squares = totals.reduce((s, w) => s + w * w, 0);
    const distribution = [-2, 0, 2].map((total) => {
      const count = totals.filter((w) => w === total).length;
      return { total, share: count / n, chance: fraction(count, n) };
    });
    return { distribution, mean: fraction(sum, n), variance: fraction(n * squares - sum * sum, n * n) };
  }

  return { PAYS, parse, variablesOf, satisfies, isSatisfiable, truePicks, paths, returns };
})();
