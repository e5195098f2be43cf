/* The style sheet of report.html. */
#include "report/html/parts.h"

static const char *const style[] = {
    ":root{color-scheme:light dark;--page:#f5f6f8;--card:#fff;--ink:#1e2430;--soft:#667085;"
    "--line:#e2e6ec;--train:#1d58be;--validation:#d9730d;--good:#18794e;--bad:#c8302c}",
    "@media(prefers-color-scheme:dark){:root{--page:#12151b;--card:#1b2029;--ink:#e6e9ef;"
    "--soft:#97a1b3;--line:#2e3644;--train:#6ea3ff;--validation:#ffab52;--good:#4cc38a;"
    "--bad:#ff7a73}}",
    "*{box-sizing:border-box}",
    "body{margin:0 auto;max-width:1160px;padding:36px 24px;background:var(--page);"
    "color:var(--ink);font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}",
    "h1{display:inline;margin:0 12px 0 0;font-size:30px}",
    "h2{margin:36px 0 12px;font-size:19px}",
    "h3{margin:0;font-size:15px}",
    "small,dt,footer{color:var(--soft);font-size:13px;font-weight:400}",
    "h2 small{margin-left:10px}footer{margin-top:32px}",
    ".status{padding:2px 11px;border:1.5px solid;border-radius:14px;vertical-align:5px;"
    "color:var(--bad);font-size:13px;font-weight:600}.status.finished{color:var(--good)}",
    "dl{display:flex;flex-wrap:wrap;gap:8px 32px;margin:14px 0 0}dd{margin:0}",
    ".card{min-width:0;padding:16px;border:1px solid var(--line);border-radius:10px;"
    "background:var(--card);overflow-x:auto}",
    ".scores{gap:12px}.scores .card{flex:1 1 "
    "150px;min-width:min-content;max-width:280px;padding:12px 16px}",
    ".scores dd{font-size:26px;font-weight:600;white-space:nowrap}",
    ".scores .trivial{color:var(--soft);font-size:13px;font-weight:400}",
    ".plots{display:grid;gap:12px;margin-top:12px;"
    "grid-template-columns:repeat(auto-fit,minmax(min(300px,100%),1fr))}",
    ".plots h3 small{display:block}.mistakes+.card{margin-top:12px}",
    ".guide{stroke:var(--soft);stroke-width:1.3;stroke-dasharray:5 4}",
    ".bin{fill:var(--train);stroke:var(--card);stroke-width:.6}",
    ".bars{display:grid;grid-template-columns:fit-content(30%) 1fr auto;gap:5px 12px;"
    "align-items:center;font-size:13px}.bars b{text-align:right;font-weight:600}",
    ".bars i{height:14px;border-radius:3px;background:var(--train)}",
    ".charts,.pair{display:grid;gap:12px;align-items:start;"
    "grid-template-columns:repeat(auto-fill,minmax(min(420px,100%),1fr))}",
    ".pair>section{min-width:0}@media(min-width:900px){.pair{grid-template-columns:2fr 3fr}}",
    ".legend{float:right;font-size:13px}.legend b{margin-left:14px}",
    "svg{display:block;margin:auto;max-width:100%;height:auto}",
    "svg text{fill:var(--soft);font-size:12px}",
    ".train{color:var(--train)}.validation{color:var(--validation)}",
    ".rule{stroke:var(--line)}circle{fill:currentColor}",
    ".kept{stroke:var(--good);stroke-width:1.5;stroke-dasharray:4 3}",
    ".curve{fill:none;stroke:currentColor;stroke-width:2;stroke-linejoin:round;"
    "stroke-linecap:round}",
    ".edge{fill:none;stroke:var(--soft);stroke-width:1.3}marker path{fill:var(--soft)}",
    ".box{fill:var(--page);stroke:var(--train);stroke-width:1.3}.box.input{stroke:var(--soft)}",
    "svg .name{fill:var(--ink);font-size:14px;font-weight:600}",
    "pre{margin:0;font:13px/1.5 ui-monospace,monospace;white-space:pre-wrap}",
    "table{margin:auto;border-collapse:collapse;font-size:13px;white-space:nowrap;"
    "font-variant-numeric:tabular-nums}",
    "th,td{padding:6px 9px;text-align:center}th{font-weight:600;vertical-align:bottom}tbody "
    "th{text-align:right;vertical-align:middle}",
    "td{min-width:52px;border:1px solid var(--line)}td.plain{border:0}td.deep{color:#fff}",
    ".sheet{width:100%}.sheet td,.sheet th{min-width:0;padding:4px 9px;border:0;"
    "border-bottom:1px solid var(--line);text-align:right}.sheet .text{text-align:left}",
    ".dense td,.dense th{min-width:26px;padding:3px;font-size:11px}",
    ".upward span{writing-mode:vertical-rl;rotate:180deg}",
    ".mistakes{display:grid;gap:16px;grid-template-columns:repeat(auto-fill,minmax(118px,1fr))}",
    ".strips{display:grid;gap:16px 28px;"
    "grid-template-columns:repeat(auto-fill,minmax(min(440px,100%),1fr))}",
    "figure{margin:0;font-size:13px}.said{color:var(--bad)}",
    "img{display:block;width:100%;margin-bottom:5px;border-radius:6px;image-rendering:pixelated}",
};

void report_add_style(Text *html)
{
    text_add(html, "<style>\n");
    for (size_t i = 0; i < COUNT_OF(style); i++)
        text_printf(html, "%s\n", style[i]);
    text_add(html, "</style>\n");
}
