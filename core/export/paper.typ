// Sets the blocks of blocks.py. They arrive as JSON, so no text of theirs is ever read as Typst.
#let sheet = json(bytes(sys.inputs.sheet))
#let colours = json(bytes(sys.inputs.colours))
#let (faint, wash) = (rgb("d5d2c8"), rgb("f3f2ed"))

#set document(title: sheet.title)
#set page(paper: "a4", margin: (x: 2.3cm, y: 2.4cm), numbering: "1")
#set text(font: json(bytes(sys.inputs.families)), size: 11pt, ligatures: false)
#set par(leading: 0.6em, spacing: 0.95em)
#show heading: set block(above: 1.5em, below: 0.75em)
#show heading.where(level: 1): set text(size: 19pt)
#show heading.where(level: 2): set text(size: 14.5pt)
#show heading.where(level: 3): set text(size: 12pt)
#show raw: set text(size: 1.05em)
#show raw.where(block: true): block.with(width: 100%, fill: wash, inset: 8pt, radius: 3pt)

// Boxes let a word break that would run out of its place, and add no character to it.
#let breaking(longest, body) = {
  show regex("[!-~]{" + str(longest) + ",}"): word => context {
    let letters = word.text.clusters()
    // Boxes would be set from right to left too, which spells the word backwards.
    if text.dir == rtl { letters.join(sym.zws) } else { letters.map(box).join() }
  }
  body
}

#let span(it) = {
  let body = it.text.split("\n").map(if it.code { raw } else { text }).join(linebreak())
  if it.bracketed { body = box(body) }
  if it.bold { body = strong(body) }
  if it.italic { body = emph(body) }
  if it.struck { body = strike(body) }
  if it.highlit { body = highlight(fill: rgb("fbeeb5"), body) }
  if it.tone != "" { body = text(fill: rgb(colours.at(it.tone)), body) }
  if it.url != "" { body = link(it.url, text(fill: rgb(colours.accent), body)) }
  if it.target != "" { body = link(label(it.target), body) }
  body
}

#let words(it) = {
  if it.anchor != "" [#metadata(none)#label(it.anchor)]
  it.spans.map(span).join()
}

#let paragraph(it) = {
  set text(dir: if it.rtl { rtl } else { ltr })
  set text(size: 9.5pt) if it.small
  if it.level > 0 {
    show heading: set block(width: 100%)
    heading(level: it.level, words(it))
  } else {
    block(width: 100%, sticky: it.keep_with_next, par(words(it)))
  }
}

#let grid-of(it) = {
  let size = if it.widths.len() > 6 { 7.5pt } else { 9.5pt }
  set text(size: size)
  set text(dir: rtl) if it.rtl
  let cells(row, in-head) = {
    let column = 0
    for cell in row {
      let share = it.widths.slice(column, column + cell.across).sum()
      column += cell.across
      let letters = (share * 16.4cm - 10pt) / (0.5 * size)
      let body = breaking(calc.max(2, calc.ceil(letters)), paragraph(cell))
      let side = if in-head and cell.across > 1 { center } else if cell.is_figure {
        if it.rtl { left } else { right }
      } else { auto }
      (table.cell(colspan: cell.across, align: side, if in-head { strong(body) } else { body }),)
    }
  }
  let head = it.rows.slice(0, it.head).map(row => cells(row, true)).flatten()
  table(
    columns: it.widths.map(share => share * 1fr),
    inset: 5pt,
    stroke: (_, _) => (bottom: 0.5pt + faint),
    fill: (_, row) => if row < it.head { wash },
    ..if it.head > 0 { (table.header(..head),) },
    ..it.rows.slice(it.head).map(row => cells(row, false)).flatten(),
  )
}

#let flow(blocks) = for it in blocks {
  if it.kind == "line" {
    paragraph(it)
  } else if it.kind == "listing" {
    set par(spacing: 0.7em)
    let items = it.items.map(item => [#flow(item)])
    block(above: 0.95em, below: 0.95em, if it.start == none {
      list(indent: 0.5em, spacing: 0.7em, ..items)
    } else {
      enum(start: it.start, indent: 0.5em, spacing: 0.7em, ..items)
    })
  } else if it.kind == "quote" {
    block(width: 100%, stroke: (left: 2pt + faint), inset: (left: 10pt, y: 3pt), flow(it.blocks))
  } else if it.kind == "code" {
    raw(it.text, block: true)
  } else if it.kind == "table" {
    grid-of(it)
  } else {
    line(length: 100%, stroke: 0.5pt + faint)
  }
}

#breaking(60, flow(sheet.blocks))
