// Shows HTML that Python has escaped, and handles clicks in it. Files and audio travel inside the
// signed-in connection and are saved from memory: Streamlit's own links need no sign-in.
export default function ({ parentElement, data, setTriggerValue }) {
  const root =
    parentElement.querySelector(":scope > .sl-live") ??
    parentElement.appendChild(Object.assign(document.createElement("div"), { className: "sl-live" }));
  // Redrawing the same content would stop a recording that is playing.
  if (root.shown !== data.html) {
    root.innerHTML = root.shown = data.html;
  }
  root.onclick = (event) => {
    const target = event.target.closest("[data-pick], [data-save], [data-seek], [data-svg]");
    const { pick, save, seek, svg } = target?.dataset ?? {};
    if (pick !== undefined) {
      setTriggerValue("picked", Number(pick));
    } else if (save !== undefined) {
      const href = URL.createObjectURL(new Blob([data.files[save]]));
      Object.assign(document.createElement("a"), { href, download: save }).click();
      setTimeout(() => URL.revokeObjectURL(href), 10000);
    } else if (seek !== undefined) {
      const audio = Object.assign(root.querySelector("audio"), { currentTime: Number(seek) });
      audio.play().catch(() => {}); // it rejects if the reader leaves the page first
    } else if (svg !== undefined) {
      root.closest("[class*=st-key-chart-]").querySelector(".modebar-btn[data-title^=Download]").click();
    }
  };
}
