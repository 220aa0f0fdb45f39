// Narrows the index by verdict and by text.
"use strict";

const search = document.getElementById("search");
const buttons = [...document.querySelectorAll("button[data-verdict]")];
let verdict = null;

function narrow() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const row of document.querySelectorAll(".claims li")) {
    const text = row.textContent.toLowerCase();
    row.hidden = (verdict !== null && row.dataset.verdict !== verdict) || !words.every((w) => text.includes(w));
  }
  for (const topic of document.querySelectorAll(".topic")) {
    topic.hidden = topic.querySelector("li:not([hidden])") === null;
  }
  document.getElementById("nothing").hidden = document.querySelector(".topic:not([hidden])") !== null;
  for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.verdict === verdict);
}

for (const button of buttons) {
  button.addEventListener("click", () => {
    verdict = verdict === button.dataset.verdict ? null : button.dataset.verdict;
    narrow();
  });
}
search.addEventListener("input", narrow);
window.addEventListener("pageshow", narrow);
