"""One Markdown source, set as LaTeX, Typst and HTML."""
