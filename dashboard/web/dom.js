// Elements, made and updated without ever parsing HTML, so that users' text stays text.

// h("a.button", {href}, "text", child). Null and false children and attributes are left out.
export function h(name, ...rest) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag || "div");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length > 0) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (value != null && value !== false) setAttribute(element, key, value);
  }
  element.append(...rest.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

// The content security policy allows styles only through their object.
function setAttribute(element, key, value) {
  if (key === "style") element.style.cssText = value;
  else element.setAttribute(key, value);
}

// Makes `old` look like `fresh` but keeps its nodes, and with them focus, selection and scrolling.
export function morph(old, fresh) {
  if (old.nodeName !== fresh.nodeName) {
    old.replaceWith(fresh);
  } else if (old.nodeType === Node.TEXT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
  } else if (fresh.drawing) {
    old.drawing = fresh.drawing; // A canvas's attributes are its chart's business.
    old.ariaLabel = fresh.ariaLabel;
  } else if (old !== document.activeElement || !old.form) {
    const value = fresh.value;
    morphAttributes(old, fresh);
    morphChildren(old, fresh);
    if (old.form) old.value = value;
  }
}

function morphAttributes(old, fresh) {
  for (const key of old.getAttributeNames()) {
    if (!fresh.hasAttribute(key)) old.removeAttribute(key);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  }
}

function morphChildren(old, fresh) {
  const present = [...old.childNodes];
  const wanted = [...fresh.childNodes];
  wanted.forEach((child, i) => (i < present.length ? morph(present[i], child) : old.append(child)));
  present.slice(wanted.length).forEach((child) => child.remove());
}
