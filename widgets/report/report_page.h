#pragma once

namespace shardscope {

/// The HTML report's frame. It takes the title, the subtitle, the light and the dark colours, the links to the
/// sections, the sections, and the figures' tooltips. Lengths avoid per cent signs, which would read as places to fill.
constexpr const char* reportPage = R"html(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>%1</title>
<style>
:root { color-scheme: light dark; %3 }
.dark { display: none; }
@media (prefers-color-scheme: dark) { :root { %4 } .light { display: none; } .dark { display: block; } }
body { margin: 0 auto; max-width: 900px; padding: 24px 16px 80px; background: var(--paper); color: var(--ink);
       font: 14px/1.45 Inter, system-ui, Helvetica, Arial, sans-serif; }
h1 { margin: 0; font-size: 24px; overflow-wrap: anywhere; }
h2 { margin: 36px 0 8px; font-size: 17px; color: var(--accent); }
p, th { color: var(--muted); }
a { color: var(--accent); }
nav { position: sticky; top: 0; z-index: 1; display: flex; flex-wrap: wrap; gap: 4px 18px; padding: 8px 0;
      background: var(--paper); border-bottom: 1px solid var(--rule); }
nav a { text-decoration: none; }
section { scroll-margin-top: 48px; }
figure { margin: 12px 0 4px; }
figure svg, figure img { display: block; width: min(900px, 100vw - 32px); height: auto; }
.table { display: grid; overflow-x: auto; }
table { border-collapse: collapse; }
th, td { padding: 4px 14px 4px 0; text-align: left; vertical-align: top; border-bottom: 1px solid var(--rule); }
th { font-weight: 500; white-space: nowrap; }
td:first-child { white-space: nowrap; }
.long { max-height: 70vh; overflow-y: auto; align-items: start; font-size: 13px; }
.long td { white-space: nowrap; }
.long th { position: sticky; top: 0; background: var(--paper); box-shadow: 0 1px var(--rule); }
#arrays td:first-child { min-width: 240px; white-space: normal; overflow-wrap: anywhere; }
#summary td + td, #findings td:nth-child(3) { overflow-wrap: anywhere; }
#summary td:first-child { width: 0; color: var(--muted); }
.error { color: var(--danger); font-weight: 600; }
.warning { color: var(--warning); font-weight: 600; }
output { margin-left: 12px; color: var(--muted); }
.n { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
input { margin: 8px 0; padding: 5px 8px; width: min(280px, 50vw); font: inherit; color: inherit; background: var(--panel);
        border: 1px solid var(--rule); border-radius: 4px; }
.flame details > :not(summary) { margin-left: 14px; }
summary, .leaf { display: flex; margin: 2px 0; }
summary { cursor: pointer; }
summary::before, .leaf::before { content: ""; flex: 0 0 16px; color: var(--muted); }
summary::before { content: "▸"; }
details[open] > summary::before { content: "▾"; }
.bar { flex: 1; padding: 1px 6px; overflow-wrap: anywhere; border-radius: 3px;
       background: linear-gradient(to right, var(--rule) var(--share), transparent 0); }
summary:hover .bar { outline: 1px solid var(--accent); }
#tooltip { position: fixed; z-index: 2; max-width: 420px; padding: 6px 9px; white-space: pre-wrap; pointer-events: none;
           overflow-wrap: anywhere; font-size: 12px; background: var(--panel); border: 1px solid var(--rule); border-radius: 4px; }
#tooltip::first-line { font-weight: 600; }
@media print { nav, input { display: none; } .long { max-height: none; } }
</style></head><body>
<h1>%1</h1><p>%2</p><nav>%5</nav>
%6
<div id="tooltip" hidden></div>
<script id="tooltips" type="application/json">%7</script>
<script>
const {lines, figures} = JSON.parse(document.getElementById("tooltips").textContent);
const tooltip = document.getElementById("tooltip");
document.querySelectorAll("figure").forEach((figure, number) => {
  figure.onpointermove = figure.onpointerdown = event => {
    const box = figure.getBoundingClientRect(), scale = figure.dataset.width / box.width;
    const x = (event.clientX - box.left) * scale, y = (event.clientY - box.top) * scale;
    const region = figures[number].find(r => x >= r[0] && x < r[0] + r[2] && y >= r[1] && y < r[1] + r[3]);
    tooltip.hidden = !region;
    if (!region) return;
    tooltip.textContent = region.slice(4).map(line => lines[line]).join("\n");
    tooltip.style.left = 0;  // so that it is measured with room to spread
    tooltip.style.left = Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20)) + "px";
    const fitsBelow = event.clientY + 18 + tooltip.offsetHeight < innerHeight;
    tooltip.style.top = Math.max(0, event.clientY + (fitsBelow ? 14 : -14 - tooltip.offsetHeight)) + "px";
  };
  // A finger leaves as soon as it has tapped.
  figure.onpointerleave = event => { if (event.pointerType != "touch") tooltip.hidden = true; };
});
onscroll = () => { tooltip.hidden = true; };
for (const field of document.querySelectorAll("input")) {
  const rows = Array.from(field.parentElement.querySelectorAll("tbody tr"));
  const texts = rows.map(row => Array.from(row.cells, cell => cell.textContent).join(" ").toLowerCase());
  const count = number => number.toLocaleString("en");
  field.oninput = () => {
    const words = field.value.toLowerCase().split(/\s+/);
    rows.forEach((row, n) => { row.hidden = !words.every(word => texts[n].includes(word)); });
    const shown = rows.filter(row => !row.hidden).length, all = count(rows.length) + (rows.length == 1 ? " row" : " rows");
    field.nextElementSibling.value = shown == rows.length ? all : `${count(shown)} of ${all}`;
  };
  field.oninput();
}
</script></body></html>
)html";

}  // namespace shardscope
