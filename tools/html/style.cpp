// The style sheet. Every selector ends within the view's own element, so nothing leaks into a notebook.
#include "tools/html/markup.hpp"

#include "dsl/support/format.hpp"

namespace dslc::html {
namespace {

/// What `&` stands for below. Named three times, it outweighs a notebook's own rules for tables and headings.
constexpr std::string_view style_scope = ".dslc-view.dslc-view.dslc-view";

constexpr std::string_view light_colours =
    "color-scheme:light;--paper:#fff;--panel:#f6f7f9;--rule:#dfe3e8;--ink:#1c2430;--faint:#5c6775;--link:#"
    "1a5fc4;"
    "--need:#b9d5f5;--waste:#f7b183;--bad:#b23c0b;--bad-wash:#fff3ea;--good:#17703f;--doubt:#7d5c00;"
    "--keyword:#8a2fb5;--type:#0b6e80;--literal:#1a5fc4;--shade:82%";
constexpr std::string_view dark_colours =
    "color-scheme:dark;--paper:#14181e;--panel:#1c222a;--rule:#2e3743;--ink:#e3e8ef;--faint:#97a3b3;--link:#"
    "82b4ff;"
    "--need:#28507f;--waste:#9a4718;--bad:#ffa36b;--bad-wash:#2b1f18;--good:#69d296;--doubt:#e8c55c;"
    "--keyword:#d7a2f5;--type:#6bd0e0;--literal:#82b4ff;--shade:31%";

constexpr std::string_view style_rules = R"css(
&{--mono:ui-monospace,SFMono-Regular,Menlo,Consolas,"DejaVu Sans Mono",monospace;display:block;box-sizing:border-box;
 max-width:1240px;margin:0 auto;padding:20px 24px;background:var(--paper);color:var(--ink);text-align:left;
 font:14px/1.5 system-ui,-apple-system,"Segoe UI",sans-serif;overflow-wrap:anywhere}
& *{all:revert;box-sizing:border-box}
& h1{font-size:22px;line-height:1.3;margin:0}
& .aside{font-size:15px;font-weight:400}
& h2{font-size:16px;margin:28px 0 8px}
& p{margin:6px 0}
& a{color:var(--link);text-decoration:none}
& a:hover{text-decoration:underline}
& code,& pre{font:12.5px/1.6 var(--mono);tab-size:4;unicode-bidi:isolate}
& h1 code{font-size:inherit;font-weight:inherit}
& pre{margin:10px 0;padding:10px 14px;overflow-x:auto;background:var(--panel);border-left:3px solid;border-radius:4px}
& summary{cursor:pointer}
& .faint,& .comment{color:var(--faint)}
& .keyword{color:var(--keyword)}
& .type{color:var(--type)}
& .literal{color:var(--literal)}
& .good{--tone:var(--good)}
& .bad{--tone:var(--bad)}
& .doubt{--tone:var(--doubt)}
& pre{border-color:var(--tone)}
& .toned{color:var(--tone);font-weight:600}
& .tiles{display:flex;flex-wrap:wrap;gap:12px;margin:16px 0}
& .tile{flex:1 1 170px;padding:10px 14px;background:var(--panel);border:1px solid var(--rule);border-radius:8px}
& .tile b{display:block;font-size:24px;line-height:1.3;color:var(--tone)}
& .tile span{color:var(--faint);font-size:13px}
& .scroll{overflow-x:auto}
& table{border-collapse:collapse;width:100%;margin:8px 0;overflow-wrap:break-word}
& th,& td{padding:5px 14px 5px 0;text-align:left;vertical-align:baseline;border-bottom:1px solid var(--rule)}
& th{color:var(--faint);font-size:12px;font-weight:600}
& .figure{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}
& .key{display:inline-block;width:11px;height:11px;margin:0 6px 0 0;border-radius:3px;vertical-align:-1px}
& .legend{display:flex;flex-wrap:wrap;gap:2px 18px;font-size:13px;color:var(--faint)}
& .needed{background:var(--need)}
& .wasted{background:var(--waste)}
& .hue{background:hsl(var(--hue) 50% var(--shade))}
& .map{position:relative;height:36px;margin:4px 0;border-radius:5px;
 background:repeating-linear-gradient(135deg,var(--panel) 0 5px,var(--rule) 5px 6px)}
& .map div{position:absolute;top:0;bottom:0;min-width:3px;overflow:hidden;white-space:nowrap;text-overflow:ellipsis;
 text-indent:8px;font:12.5px/36px var(--mono);border-radius:5px;box-shadow:0 0 0 1px var(--paper)}
& .ends{display:flex;justify-content:space-between;font-size:12px;color:var(--faint)}
& .file{margin:12px 0;border:1px solid var(--rule);border-radius:8px;overflow:hidden}
& .file>summary{padding:8px 14px;background:var(--panel)}
& .listing{min-width:760px;padding-bottom:6px}
& .line{display:grid;grid-template-columns:112px 112px 52px 1fr;font:12.5px/21px var(--mono)}
& .line code{white-space:pre-wrap;line-height:inherit;padding-right:10px}
& .line.titles{font:11px/28px system-ui,sans-serif;color:var(--faint);text-align:right;white-space:nowrap}
& .line.hot{background:var(--bad-wash)}
& .line:target{outline:2px solid var(--link);outline-offset:-2px;scroll-margin-top:80px}
& .number{padding-right:14px;text-align:right;color:var(--faint);user-select:none;white-space:nowrap}
& .cost{position:relative;display:flex;height:17px;margin:2px 0 2px 8px}
& .cost b{position:absolute;right:3px;font-weight:400;line-height:17px;white-space:nowrap}
& .fold>summary{padding:1px 0 1px 262px;font-size:12px;color:var(--faint);background:var(--panel)}
& .finding{margin:0 0 4px;padding:4px 16px 10px 24px;background:var(--bad-wash);font-size:13px}
& .banks{display:grid;grid-template-columns:72px repeat(32,minmax(15px,23px)) minmax(0,1fr);gap:1px;margin:8px 0;
 font:10px/14px var(--mono);text-align:center;white-space:nowrap}
& .banks>div{border-radius:2px;overflow:hidden}
& .banks .track{grid-column:2/34;margin-right:-1px;
 background:linear-gradient(to left,var(--bad-wash) 1px,var(--paper) 1px) 0 0/3.125% 100%}
& .banks .side{grid-column:1;padding-right:6px;text-align:right;color:var(--faint)}
& .banks .elements{grid-column:34;padding-left:8px;text-align:left;text-overflow:ellipsis;color:var(--faint)}
& .finding table{width:auto}
& .finding td{padding-top:1px;padding-bottom:1px}
)css";

/// A notebook's own theme, where it tells it, counts for more than the system's.
std::string style_sheet() {
    const std::string rules =
        formatted("&{{{0}}}@media(prefers-color-scheme:dark){{&{{{1}}}}}"
                  "[data-jp-theme-light=true] &,.vscode-light &,[theme=light] &{{{0}}}"
                  "[data-jp-theme-light=false] &,.vscode-dark &,[theme=dark] &{{{1}}}{2}",
                  light_colours, dark_colours, style_rules);
    std::string sheet;
    for (const char& c : rules) sheet += c == '&' ? style_scope : std::string_view(&c, 1);
    return sheet;
}

} // namespace

/// The last two classes keep MathJax from taking a user's dollars for formulas.
std::string framed(std::string_view body) {
    return formatted("<div class=\"dslc-view tex2jax_ignore mathjax_ignore\"><style>{}</style>\n{}</div>\n",
                     style_sheet(), body);
}

} // namespace dslc::html
