# Fonts for the scripts that the main font lacks. The first that is installed is used.
cjk: [Noto Serif CJK SC, Noto Sans CJK SC, Droid Sans Fallback, WenQuanYi Zen Hei, Songti SC, Hiragino Sans]
other: [DejaVu Serif, Noto Serif, Times New Roman]
