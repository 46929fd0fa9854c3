document.querySelector(".stMain").scrollTo(0, 0);

if (!window.pellucidListens) {
  window.pellucidListens = true;

  // Streamlit follows the browser's history, so a link can change the page without loading it anew.
  document.addEventListener("click", (event) => {
    const link = event.target.closest(".pellucid a[href]");
    if (!link || link.pathname.startsWith("/files/")) return;
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    if (!link.closest(".tabs, .pills")) document.querySelector(".stMain").scrollTo(0, 0);
    history.pushState(null, "", link.href);
    dispatchEvent(new PopStateEvent("popstate"));
  });

  // The server refuses a signed-out tab at once. This also clears what is still on its screen.
  const check = async () => {
    const answer = await fetch("/_stcore/health").catch(() => null);
    if (answer?.status === 401) location.reload();
  };
  setInterval(check, 3000);
  document.addEventListener("visibilitychange", check);
}
