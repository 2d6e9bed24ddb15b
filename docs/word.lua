-- A pandoc filter from a report's HTML to Word:  pandoc report.html --lua-filter word.lua -o report.docx

local function run(text, properties)
  local escaped = text:gsub("[&<>]", {["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;"})
  local xml = '<w:r><w:rPr>%s</w:rPr><w:t xml:space="preserve">%s</w:t></w:r>'
  return pandoc.RawInline("openxml", xml:format(properties, escaped))
end

local function without_what_only_a_screen_uses(blocks)
  return blocks:filter(function(block, at)
    local heading = block.t == "OrderedList" and blocks[at - 1] or block
    local is_contents = heading.t == "Header" and pandoc.utils.stringify(heading) == "Contents"
    return not (is_contents or block.t == "Div" and (block.identifier == "slider" or block.classes:includes("scale")))
  end)
end

-- Pandoc puts the names in an SVG into lower case, and not every word processor draws one.
local function as_png(image)
  local kind, svg = pandoc.mediabag.fetch(image.src)
  if not kind:match("svg") then return nil end
  for _, name in ipairs({"viewBox", "clipPath"}) do svg = svg:gsub(name:lower(), name) end
  image.src = pandoc.sha1(svg) .. ".png"
  image.attributes.width = 1.3 * (tonumber(svg:match('width="([%d.]+)pt"')) or 100) .. "pt"
  pandoc.mediabag.insert(image.src, "image/png", pandoc.pipe("rsvg-convert", {"--zoom=4", "--background-color=white"}, svg))
  return image
end

-- Word knows no stylesheet, so a legend's colours and the place of an interval are spelled out.
local function spelled_out(span)
  local colour = (span.attributes.style or ""):match("#(%x%x%x%x%x%x)")
  if span.classes:includes("swatch") and colour then
    return run("■ ", ('<w:color w:val="%s"/>'):format(colour))
  elseif (span.classes:includes("bounds") or span.classes:includes("bounds-below")) and #span.content > 0 then
    return {pandoc.LineBreak(), span}
  elseif span.classes:includes("choice") then
    return {pandoc.Str("☐ "), span}
  elseif span.classes:includes("tag") then
    return pandoc.Strong(span.content)
  end
end

-- A finding's severity opens its first paragraph, and its advice follows in the same one.
local function run_together(div)
  if div.classes:includes("finding") then
    local severity = pandoc.utils.stringify(div.content[1]):gsub("^%l", string.upper)
    local text = pandoc.utils.blocks_to_inlines(div.content[2].content, {pandoc.Space()})
    return pandoc.Para(pandoc.Inlines({pandoc.Strong(severity .. ":"), pandoc.Space()}) .. text)
  end
end

-- Small type, and smaller in a wide table. Each column gets its longest word, and what is left of the line goes to the long texts.
local LETTERS_IN_A_LINE = 95
local function fitted(grid)
  local words, texts, rows = {}, {}, grid.head.rows:clone()
  for _, body in ipairs(grid.bodies) do rows:extend(body.body) end
  for at in ipairs(grid.colspecs) do words[at], texts[at] = 3, 1 end
  for _, row in ipairs(rows) do
    for at, cell in ipairs(#row.cells == #grid.colspecs and row.cells or {}) do
      local text = pandoc.utils.stringify(cell.contents)
      texts[at] = math.max(texts[at], utf8.len(text))
      for word in text:gmatch("%S+") do words[at] = math.max(words[at], math.min(utf8.len(word), 30) + 3) end
    end
  end
  local needed, wanted = 0, 0
  for at in ipairs(words) do needed, wanted = needed + words[at], wanted + texts[at] end
  local line = math.max(LETTERS_IN_A_LINE, needed)
  grid.colspecs = grid.colspecs:map(function(column, at)
    return {column[1], (words[at] + (line - needed) * texts[at] / wanted) / line}
  end)
  local small = ('<w:sz w:val="%d"/>'):format(math.max(11, 15 * LETTERS_IN_A_LINE // line))  -- in half points
  return grid:walk({
    traverse = "topdown",
    Strong = function(bold) return run(pandoc.utils.stringify(bold), "<w:b/>" .. small), false end,
    Str = function(word) return run(word.text, small) end,
    Code = function(code) return run(code.text, small) end,
    Space = function() return run(" ", small) end,
  })
end

return {{
  Meta = function(meta) meta.title, meta.author = nil, nil return meta end,
  Link = function(link) return link.classes:includes("back") and {} or nil end,
  Blocks = without_what_only_a_screen_uses,
  Figure = function(figure) return figure.content .. figure.caption.long end,
  Image = as_png,
  Span = spelled_out,
  Div = run_together,
}, {Table = fitted}}
