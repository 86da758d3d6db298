#pragma once

#include <string_view>

namespace convrun {

inline constexpr std::string_view kPageStyle = R"css(
:root {
  color-scheme: light dark;
  --back: #fff; --panel: #f5f6f8; --text: #1c2128; --faint: #59636e; --rule: #d8dde3;
  --mark: #2b6cb8; --passed: #18733a; --unchecked: #8a5c00; --failed: #c5252f;
}
@media (prefers-color-scheme: dark) {
  :root {
    --back: #12161c; --panel: #1c222b; --text: #e4e9ef; --faint: #9aa5b1; --rule: #323b47;
    --mark: #62a3ee; --passed: #4cc072; --unchecked: #dcab3c; --failed: #ff7570;
  }
}
body {
  background: var(--back); color: var(--text); font: 14px/1.5 system-ui, sans-serif;
  margin: 0 auto; max-width: 1160px; padding: 20px; overflow-wrap: anywhere;
}
h1 { font-size: 22px; margin: 0 0 4px; }
h2 { font-size: 15px; margin: 18px 0 6px; }
header { background: var(--panel); border-left: 5px solid; padding: 12px 16px; }
header p { color: var(--text); margin: 0; }
header .device, figcaption, small { color: var(--faint); font-size: 13px; }
.passed { color: var(--passed); }
.unchecked, header p.unchecked { color: var(--unchecked); }
.failed { color: var(--failed); }
pre { color: var(--text); font-size: 12.5px; margin: 6px 0; white-space: pre-wrap; }
figure { margin: 0; }
.pair { display: flex; flex-wrap: wrap; gap: 0 40px; }
.pair figure { flex: 1 1 420px; max-width: 560px; }
.axes path { stroke: var(--rule); }
.axes text { fill: var(--faint); font-size: 12px; text-anchor: middle; }
.axes .end { text-anchor: end; }
.mark { color: var(--mark); fill: currentColor; }
.mark.failed { color: var(--failed); }
.mark circle { fill-opacity: 0.75; }
.mark.exact circle { fill: var(--back); stroke: currentColor; }
.mark:hover { color: var(--text); }
.trace { fill: none; stroke: var(--mark); stroke-opacity: 0.35; }
.roof { fill: none; stroke: var(--faint); stroke-width: 2; }
.failures { max-height: 640px; overflow-y: auto; }
details { border-top: 1px solid var(--rule); padding: 5px 0; }
summary { cursor: pointer; }
details div { align-items: start; display: flex; gap: 20px; }
details img {
  background: #000; border: 1px solid var(--rule); flex: none; height: 160px; width: 160px;
  image-rendering: pixelated; margin: 6px 0; object-fit: contain;
}
input { font: inherit; margin-bottom: 8px; padding: 3px 8px; }
.rows { max-height: 90vh; overflow: auto; }
.listing { max-height: 300px; overflow: auto; }
table { border-collapse: collapse; font-size: 13px; overflow-wrap: normal; width: 100%; }
th, td { border-bottom: 1px solid var(--rule); padding: 3px 8px; text-align: left; }
td { vertical-align: top; white-space: nowrap; }
td:first-child { min-width: 9em; overflow-wrap: anywhere; white-space: normal; }
td small { display: block; }
td[data-value], .number { font-variant-numeric: tabular-nums; text-align: right; }
th { background: var(--panel); position: sticky; top: 0; white-space: nowrap; }
th button { all: unset; cursor: pointer; }
th button:focus-visible { outline: 2px solid var(--mark); }
th[aria-sort=ascending]::after { content: " \25B2"; }
th[aria-sort=descending]::after { content: " \25BC"; }
tr { scroll-margin-top: 80px; }
tr:hover, tr:target { background: var(--panel); }
tr:target { outline: 2px solid var(--mark); outline-offset: -2px; }
)css";

// Sorts and filters the table. The page is complete without it.
inline constexpr std::string_view kPageScript = R"js(
const body = document.querySelector(".rows tbody");
const headings = [...document.querySelectorAll(".rows th")];
const collator = new Intl.Collator("en", {numeric: true});
headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const isNumber = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const descends = before ? before === "ascending" : isNumber;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
  const sign = descends ? -1 : 1;
  const keyOf = (cell) => isNumber ? parseFloat(cell.dataset.value) : cell.textContent;
  const order = (a, b) => isNumber ? isNaN(a) - isNaN(b) || sign * (a - b) || 0
                                   : sign * collator.compare(a, b);
  const rows = [...body.rows].map((row) => ({row, key: keyOf(row.cells[column])}));
  body.replaceChildren();
  for (const {row} of rows.sort((a, b) => order(a.key, b.key))) body.append(row);
}));
document.querySelector("input")?.addEventListener("input", (event) => {
  const wanted = event.target.value.toLowerCase();
  for (const row of body.rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
});
)js";

}  // namespace convrun
