# Fonts for the scripts that the main font lacks. The first that is installed is used.
# Scripts that are joined or run from right to left are in none of them, and so are left to Typst.
cjk: [Noto Serif CJK SC, Noto Sans CJK SC, Droid Sans Fallback, WenQuanYi Zen Hei, Songti SC, Hiragino Sans]
other: [DejaVu Serif, Noto Serif]
