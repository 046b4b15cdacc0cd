#include "command/html/text.hpp"

#include <fmt/format.h>

#include <polykos/runtime/runtime.hpp>
#include <polykos/support/text.hpp>

namespace pk::command {
namespace {

// The colours of the kinds of time follow Okabe and Ito's, which colour-blind readers can tell
// apart.
constexpr std::string_view style = R"css(
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1b2330; --soft: #5a6575;
  --line: #dfe3e9; --accent: #0072b2; --bad: #b3261e; }
@media (prefers-color-scheme: dark) { :root { --page: #14181f; --card: #1d232c; --ink: #e7ebf1;
  --soft: #9ba6b6; --line: #333c49; --accent: #56b4e9; --bad: #ff8a80; } }
* { box-sizing: border-box; print-color-adjust: exact; }
body { margin: 0 auto; padding: 28px 24px; max-width: 1120px; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
h1 { margin: 0 0 10px; font-size: 25px; line-height: 1.25; }
h2 { margin: 0; font-size: 17px; }
h3 { margin: 0; font-size: 15px; }
p { margin: 0; }
code { font: 13px ui-monospace, monospace; }
header p, .lead, .soft, dt, th, footer { color: var(--soft); }
.lead { margin: 2px 0 12px; font-size: 13px; }
footer { margin-top: 16px; font-size: 13px; }
main { display: flex; flex-wrap: wrap; gap: 16px; margin-top: 20px; }
section { flex: 1 1 100%; min-width: 0; padding: 16px 20px; background: var(--card);
  border: 1px solid var(--line); border-radius: 10px; }
#speed-up { flex: 4 1 320px; }
#speed-up + #time { flex: 6 1 440px; }
.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: 14px;
  font-variant-numeric: tabular-nums; }
th, td { padding: 6px 14px 6px 0; text-align: left; white-space: nowrap; }
th { font-size: 13px; font-weight: 500; }
td { border-top: 1px solid var(--line); }
td.bad { color: var(--bad); font-weight: 700; }
svg { display: block; width: 100%; max-height: 420px; }
svg text { fill: var(--soft); font-size: 12px; }
svg .grid { stroke: var(--line); }
svg .ideal { stroke: var(--soft); stroke-dasharray: 5 5; stroke-width: 1.5; }
svg .measured { fill: none; stroke: var(--accent); stroke-width: 2.5; }
svg circle { fill: var(--accent); }
svg .value { fill: var(--ink); font-weight: 600; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin-bottom: 10px; font-size: 13px; }
.legend i { display: inline-block; width: 11px; height: 11px; margin-right: 6px;
  border-radius: 2px; }
.rows { display: grid; grid-template-columns: fit-content(35%) minmax(0, 1fr); gap: 3px 12px;
  align-items: center; font-size: 12px; line-height: 18px; }
.rows h3 { grid-column: 1 / -1; font-size: 13px; }
.rows * + h3 { margin-top: 6px; }
.track { position: relative; display: flex; height: 18px; overflow: hidden; border-radius: 3px;
  background: var(--page); }
.track > div { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; text-indent: 5px; }
#step .track > div { position: absolute; height: 100%; min-width: 2px;
  box-shadow: inset -1px 0 #fff8; }
.axis { display: flex; justify-content: space-between; border-top: 1px solid var(--soft);
  color: var(--soft); }
.kernel { background: #0072b2; color: #fff; }
.copy { background: #e69f00; color: #000; }
.wait { background: #e8bcd5; color: #000; }
.host { background: #b9c1cc; color: #000; }
.network { background: #b84a00; color: #fff; }
.file { background: #009e73; color: #000; }
article { padding: 12px 0; border-top: 1px solid var(--line); }
article:last-child { padding-bottom: 0; }
article h3 { display: flex; justify-content: space-between; gap: 16px; }
article h3 span { font-weight: 400; }
article .track { height: 5px; margin: 5px 0 8px; }
article .track div { background: #d55e00; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 3px 14px; margin: 6px 0 0;
  font-size: 14px; }
dd { margin: 0; }
ul { margin: 6px 0 0; padding-left: 18px; font-size: 14px; }
)css";

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text)) {
    if (std::string_view("&<>\"'").find(letter) == std::string_view::npos) {
      safe += letter;
    } else {
      safe += fmt::format("&#{};", int{letter});
    }
  }
  return safe;
}

std::string html_document(std::string_view verdict, std::string_view command,
                          std::string_view hardware, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="polykos-format-version" content="1">
<title>Polykos: {1}</title>
<style>{4}</style>
</head>
<body>
<header><h1>{0}</h1><p><code>{1}</code></p><p>{2}</p></header>
<main>
{3}</main>
<footer>{5}</footer>
</body>
</html>
)",
                     escaped(verdict), escaped(command), escaped(hardware), body, style,
                     escaped(version_text()));
}

std::string html_section(std::string_view id, std::string_view title, std::string_view lead,
                         std::string_view body) {
  return fmt::format("<section id=\"{}\"><h2>{}</h2><p class=\"lead\">{}</p>\n{}</section>\n",
                     escaped(id), escaped(title), escaped(lead), body);
}

}  // namespace pk::command
