// All that a page shows follows from the address's fragment, so any view can be shared as a link.

// "#/job/7?task=8" is {page: "job", subject: "7", args: {task: "8"}}.
export function currentRoute() {
  const [path, ...query] = location.hash.replace(/^#\/?/, "").split("?");
  const [page, subject] = path.split("/");
  const args = Object.fromEntries(new URLSearchParams(query.join("?")));
  return { path, page: page || "overview", subject, args };
}

export function href(path, args = {}) {
  const stated = Object.entries(args).filter(([, value]) => value != null && value !== "");
  return `#/${path}${stated.length > 0 ? "?" : ""}${new URLSearchParams(stated)}`;
}

// This page, with some arguments changed. Null removes one.
export function hrefWith(changes) {
  const { path, args } = currentRoute();
  return href(path, { ...args, ...changes });
}
