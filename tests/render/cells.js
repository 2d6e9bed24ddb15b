// What each cell of a table says to the eye: its words, those of them that are bold, and the name that it goes by.
() =>
  [...document.querySelectorAll("main tbody tr")].map((row) => {
    const table = row.closest("table");
    const isFolded = table.tHead !== null && !table.tHead.checkVisibility();
    return [...row.querySelectorAll("td:not([colspan])")].flatMap((cell) => {
      const words = [];
      const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
      while (walker.nextNode()) {
        const { data, parentElement } = walker.currentNode;
        const isBold = getComputedStyle(parentElement).fontWeight > 400;
        if (data.trim() && parentElement.checkVisibility()) words.push(isBold ? `*${data.trim()}*` : data.trim());
      }
      const place = [...row.cells].slice(0, cell.cellIndex).reduce((sum, before) => sum + before.colSpan, 0);
      const heading = table.tHead ? [...table.tHead.rows].at(-1).cells[place] : null;
      const shown = getComputedStyle(cell, "::before").content.replace(/^"|"$|^none$/g, "");
      const name = isFolded ? shown : heading?.textContent.trim() || heading?.dataset.label;
      return words.length ? [{ words, name, isFolded }] : [];
    });
  });
