// Going to another project or library, so that Back returns.

export function go(query, screen) {
  history.pushState(null, "", `?${new URLSearchParams(query)}#${screen}`);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const libraryInAddress = () => new URLSearchParams(location.search).get("library");
