#set document(title: [<< paper.title >>], date: none)
#set page(
  paper: "<< 'us-letter' if layout.paper == 'letter' else layout.paper >>",
  margin: << layout.margin >>mm,
  columns: << layout.columns >>,
  numbering: "1",
<% if mark %>
  foreground: place(top + left, dx: 36pt, dy: 16pt, text(size: 9pt, weight: "bold")[<< mark >>]),
<% endif %>
)
#set text(font: "Libertinus Serif", size: << layout.font_size >>pt)
#set par(justify: true, leading: 0.6em, spacing: 0.95em)
#set heading(numbering: "1.1")
#set table(stroke: none, inset: (x: 6pt, y: 3.5pt))
#set table.hline(stroke: 0.8pt)
#show heading: set block(above: 1.5em, below: 0.9em)
#set figure(placement: auto)
#show figure: set block(above: 1.4em, below: 1.4em)
#show figure: set text(size: 0.9em)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: it => align(left)[*#it.supplement #context it.counter.display():* #it.body]
#show table: set par(justify: false)
#show raw.where(block: true): it => block(
  inset: (left: 8pt), stroke: (left: 0.4pt), par(justify: false, text(size: 6.5pt, it.lines.join(linebreak()))),
)
#let fitted(body) = layout(space => {
  let width = measure(body).width
  if width > space.width { scale(space.width / width * 100%, reflow: true, box(width: width, body)) } else { body }
})

#place(top + center, scope: "parent", float: true, clearance: 2em)[
  #set par(justify: false)
  #v(1.5em)
  #text(size: 1.65em, weight: "bold")[<< paper.title >>]

  #text(size: 1.15em)[<< paper.subtitle >>]

  #v(0.5em)
  << author >>
]
<% if paper.abstract %>
#pad(x: << 2.5 if layout.columns == 1 else 0 >>em)[
  #set text(size: 0.92em)
  #align(center)[*Abstract*]
  << paper.abstract >>
]
<% endif %>

<< paper.body >>

#set heading(numbering: none)
<% if availability %>
= Code Availability
<< availability.sentence(code) >>
#align(center, fitted(box(raw("<< availability.digest >>"))))
<% endif %>
<% if bibliography %>
= References
#text(size: 0.92em, enum(numbering: "[1]", tight: false,
<% for line in bibliography %>
  par(justify: false)[<< line >>],
<% endfor %>
))
<% endif %>
<% if paper.appendix %>
<% if layout.columns == 2 %>
#set page(columns: 1)
<% endif %>
<< paper.appendix >>
<% endif %>
