// xterm.js writes style elements and style attributes, which the content security policy refuses.
// This gives it the same effects through the CSS object model, which only our own scripts can reach.
// It makes those elements from the global document, whatever its option `documentOverride` says.

const createElement = document.createElement.bind(document);

/** Cells are spans, and their true colours are appended to the style attribute. */
function styleableSpan(): HTMLElement {
  const span = createElement('span');
  const setAttribute = span.setAttribute.bind(span);
  span.setAttribute = (name, value) => {
    if (name === 'style') span.style.cssText = value;
    else setAttribute(name, value);
  };
  return span;
}

function standInFor(sheet: CSSStyleSheet): HTMLElement {
  const set = (rules: string) => sheet.replaceSync(rules);
  return Object.defineProperty(createElement('template'), 'textContent', { set });
}

/** Calls `open`, which opens a screen. Call the result before another is opened. */
export function allowStyles(open: () => void): () => void {
  const sheets: CSSStyleSheet[] = [];
  let isOpening = true;

  function value(tag: string, options?: ElementCreationOptions): HTMLElement {
    if (tag === 'span') return styleableSpan();
    if (tag !== 'style' || !isOpening) return createElement(tag, options);
    const sheet = new CSSStyleSheet();
    sheets.push(sheet);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
    return standInFor(sheet);
  }

  Object.defineProperty(document, 'createElement', { value, configurable: true });
  open();
  isOpening = false;
  return () => {
    Reflect.deleteProperty(document, 'createElement');
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((s) => !sheets.includes(s));
  };
}
