// Making elements. Strings only ever enter the page as text nodes, so no mail's markup is rendered.

export const $ = (id) => document.getElementById(id);

/** `element("p.quiet", "Hello")`. Children that are false, null or "" are left out. */
export function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter(Boolean));
  return made;
}

/** The second half of a double click is ignored, as the first may have changed what lies there. */
export function onPress(button, action) {
  button.addEventListener("click", (event) => {
    if (event.detail <= 1 && button.ariaDisabled !== "true") action();
  });
  button.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
}

export function button(text, action) {
  const made = element("button.small", text);
  made.type = "button";
  onPress(made, action);
  return made;
}

/** Leaves an unchanged text alone, which a screen reader would announce again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Fills a `dl` from an object, less the facts that are empty. */
export function showFacts(list, facts) {
  const rows = Object.entries(facts).filter(([, value]) => value);
  list.replaceChildren(
    ...rows.map(([name, value]) => element("div", element("dt", name), element("dd", value))),
  );
}
