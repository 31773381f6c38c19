"use strict";
// Corpus text only ever becomes text nodes.
const sets = JSON.parse(document.getElementById("sentence-data").textContent);
const [chooser, search, order, list, count, more] =
  ["set", "search", "order", "lines", "count", "more"].map((id) => document.getElementById(id));
const PAGE = 20;
const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
const TOKEN = new RegExp(`[${UNSPACED}]\\p{M}*|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}\\u200c\\u200d])+|\\s+|[^]`, "gu");
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu;
let matches = [];

const tokens = (text) => text.match(TOKEN) || [];

// Which of a text's tokens lie outside its longest common subsequence with the other's.
function differing(own, other) {
  const table = own.map(() => new Uint16Array(other.length + 1));
  table.push(new Uint16Array(other.length + 1));
  const worth = (token) => (token.trim() ? 1 : 0);
  for (let i = own.length - 1; i >= 0; i--)
    for (let j = other.length - 1; j >= 0; j--)
      table[i][j] = Math.max(table[i + 1][j], table[i][j + 1],
        own[i] === other[j] ? table[i + 1][j + 1] + worth(own[i]) : 0);
  const marks = own.map((token) => Boolean(worth(token)));
  for (let i = 0, j = 0; i < own.length && j < other.length;) {
    if (own[i] === other[j] && worth(own[i])) { marks[i++] = false; j++; }
    else if (table[i + 1][j] >= table[i][j + 1]) i++;
    else j++;
  }
  return marks;
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function marked(text, against, tag) {
  const own = tokens(text), marks = differing(own, tokens(against));
  return own.map((token, at) => (marks[at] ? element(tag, token) : token));
}

function entry([number, source, reference, ...outputs], names) {
  const texts = [
    [source],
    outputs.length === 1 ? marked(reference, outputs[0], "u") : [reference],
    ...outputs.map((output) => marked(output, reference, "mark")),
  ];
  return element("dl", ...texts.flatMap((parts, at) => {
    const cell = element("dd", ...parts);
    // By most of its letters: `auto` would go by the first, which may be a Latin name.
    const share = (letters) => (cell.textContent.match(letters) || []).length;
    cell.dir = 2 * share(RIGHT_TO_LEFT) > share(/\p{L}/gu) ? "rtl" : "auto";
    return [element("dt", at ? names[at] : `${names[0]} ${number}`), cell];
  }));
}

function missed([, , reference, ...outputs]) {
  const wanted = tokens(reference).filter((token) => token.trim());
  const present = new Set(outputs.flatMap(tokens));
  return wanted.filter((token) => !present.has(token)).length / (wanted.length + 2);
}

function showMore() {
  const set = sets[chooser.value], shown = list.children.length;
  list.append(...matches.slice(shown, shown + PAGE).map((line) => entry(line, set.names)));
  more.hidden = list.children.length >= matches.length;
  const sample = set.lines.length < set.total ? `, a sample of the set's ${set.total}` : "";
  count.textContent = `${matches.length} of ${set.lines.length} lines${sample}`;
}

function refresh() {
  const wanted = search.value.normalize().toLowerCase();
  matches = sets[chooser.value].lines.filter((line) =>
    line.slice(1).some((text) => text.toLowerCase().includes(wanted)));
  if (order.value === "worst")
    matches = matches.map((line) => [missed(line), line]).sort((a, b) => b[0] - a[0]).map((x) => x[1]);
  list.replaceChildren();
  showMore();
}

for (const control of [chooser, search, order]) control.addEventListener("input", refresh);
more.addEventListener("click", showMore);
document.getElementById("controls").hidden = false;
refresh();
