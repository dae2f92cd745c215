# Layouts close to each venue's own, from standard packages. A submission needs the venue's official style file.
# Sizes are in points and millimetres.
arxiv: {name: arXiv preprint, page_limit: null, columns: 1, font_size: 11, margin: 27, paper: a4}
neurips: {name: NeurIPS, page_limit: 9, columns: 1, font_size: 10, margin: 36, paper: letter}
icpp: {name: ICPP, page_limit: 10, columns: 2, font_size: 10, margin: 19, paper: letter}
acm: {name: ACM conference, page_limit: 10, columns: 2, font_size: 10, margin: 19, paper: letter}
sc: {name: SC, page_limit: 12, columns: 2, font_size: 10, margin: 17, paper: letter}
isc: {name: ISC High Performance, page_limit: 12, columns: 2, font_size: 10, margin: 18, paper: a4}
